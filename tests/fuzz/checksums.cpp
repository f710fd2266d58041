#include "tests/fuzz/checksums.h"

#include <algorithm>

#include <fmt/format.h>
#include <zlib.h>

#include "datasets/pack/catalog.h"
#include "src/stream/kinds.h"
#include "tests/fuzz/targets.h"
#include "training/run/checkpoint/checksum.h"

namespace headrace::fuzz {
namespace {

using namespace detail;

/// As much of it as the file has.
Bytes part_of(std::string_view file, std::uint64_t offset, std::uint64_t size) {
  return bytes_of(file.substr(std::min(offset, file.size()), size));
}

/// Zero past the end.
template <typename T>
T number_at(std::string_view file, std::uint64_t offset) {
  const Bytes bytes = part_of(file, offset, sizeof(T));
  return bytes.size() == sizeof(T) ? load_little_endian<T>(bytes.data()) : 0;
}

template <typename T>
void put_at(std::string& file, std::uint64_t offset, std::type_identity_t<T> value) {
  if (part_of(file, offset, sizeof(T)).size() < sizeof(T)) return;
  store_little_endian(value, reinterpret_cast<std::uint8_t*>(&file[offset]));
}

std::uint32_t crc_of(Bytes bytes) {
  return crc32(0, bytes.data(), bytes.size());
}

// The offsets are those of docs/pack-format.md.
void repair_tiles(std::string& pack, const RecordPlace& place, const SourceSpec& spec) {
  const std::uint64_t body = std::min(place.offset + place.head_bytes, pack.size());
  const auto kind = static_cast<RecordKind>(number_at<std::uint8_t>(pack, place.offset));
  std::uint64_t line = body;
  if (kind == RecordKind::pixel_tiles) line = place.offset + 5 + 8 * spec.shape.size();
  if (kind == RecordKind::indexed_jpeg) {
    line = place.offset + 10 + 128 * number_at<std::uint8_t>(pack, place.offset + 7);
  }
  for (std::uint32_t begin = 0; line + tile_line_bytes <= body; line += tile_line_bytes) {
    const auto end = number_at<std::uint32_t>(pack, line);
    put_at<std::uint32_t>(pack, line + 4, checksum(part_of(pack, body + begin, end - begin)));
    begin = end;
  }
}

}  // namespace

std::string with_pack_checksums(std::string file) {
  const auto catalog_bytes = number_at<std::uint64_t>(file, 12);
  put_at<std::uint64_t>(file, 20, checksum(part_of(file, 28, catalog_bytes)));
  Catalog catalog;
  try {
    catalog = Catalog::read(*local_storage()->open(write_file("repaired.hrp", file)), "");
  } catch (const PackDamage&) {
    return file;
  }
  for (std::size_t source = 0; source < catalog.columns.size(); ++source) {
    for (RecordPlace& place : catalog.columns[source].places) {
      repair_tiles(file, place, catalog.schema.sources[source]);
      place.head_checksum = checksum(part_of(file, place.offset, place.head_bytes));
    }
  }
  catalog.schema = with_kinds(std::move(catalog.schema));  // An old version stores none.
  const std::vector<std::uint8_t> front = catalog.serialise();
  if (front.size() == 28 + catalog_bytes) std::ranges::copy(front, file.begin());
  return file;
}

std::string with_png_checksums(std::string file) {
  for (std::uint64_t chunk = 8; chunk < file.size();) {
    const std::uint64_t size = __builtin_bswap32(number_at<std::uint32_t>(file, chunk));
    const std::uint32_t crc = crc_of(part_of(file, chunk + 4, size + 4));
    put_at<std::uint32_t>(file, chunk + 8 + size, __builtin_bswap32(crc));
    chunk += size + 12;
  }
  return file;
}

std::string with_tar_checksums(std::string file) {
  for (std::size_t block = 0; block + 512 <= file.size(); block += 512) {
    if (file.compare(block + 257, 5, "ustar") != 0) continue;
    file.replace(block + 148, 8, 8, ' ');
    unsigned sum = 0;
    for (const std::uint8_t byte : part_of(file, block, 512)) sum += byte;
    file.replace(block + 148, 7, fmt::format("{:07o}", sum));
  }
  return file;
}

std::string with_index_checksum(std::string file) {
  put_at<std::uint64_t>(file, 12, checksum(part_of(file, 20, file.size())));
  return file;
}

std::string with_zip_checksums(std::string file) {
  constexpr std::string_view signature = "PK\1\2";
  for (auto entry = file.find(signature); entry < file.size();
       entry = file.find(signature, entry + 1)) {
    const std::uint64_t header = number_at<std::uint32_t>(file, entry + 42);
    const std::uint64_t data = header + 30 + number_at<std::uint16_t>(file, header + 26) +
                               number_at<std::uint16_t>(file, header + 28);
    const auto size = number_at<std::uint32_t>(file, entry + 20);
    const bool is_compressed = number_at<std::uint16_t>(file, entry + 10) != 0;
    if (is_compressed || data + size > file.size()) continue;  // As in ZIP64.
    put_at<std::uint32_t>(file, entry + 16, crc_of(part_of(file, data, size)));
  }
  return file;
}

std::string with_checkpoint_checksum(std::string file) {
  const std::string right = checksum_of(read_safetensors(write_file("repaired", file)));
  const std::string before = fmt::format(R"("{}":")", checksum_key);
  const std::size_t found = file.find(before);
  if (found < file.size()) file.replace(found + before.size(), right.size(), right);
  return file;
}

}  // namespace headrace::fuzz
