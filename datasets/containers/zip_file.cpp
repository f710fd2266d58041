#include "datasets/containers/zip_file.h"

#include <algorithm>
#include <new>

#include <libdeflate.h>
#include <zlib.h>

#include "datasets/common/files.h"
#include "datasets/containers/member_path.h"
#include "src/base/core/fail.h"
#include "src/base/core/little_endian.h"
#include "src/system/files/inflater.h"
#include "src/system/threads/waiting_tasks.h"

namespace headrace::detail {
namespace {

constexpr std::uint32_t local_header_signature = 0x04034B50;

std::string zip_method_name(int method) {
  switch (method) {
    case 9:
      return "Deflate64";
    case 12:
      return "bzip2";
    case 14:
      return "LZMA";
    case 93:
      return "Zstandard";
    default:
      return fmt::format("method {}", method);
  }
}

/// Inflates `data`, and says whether that filled `output` exactly.
bool inflate_whole(Bytes data, std::span<std::uint8_t> output) {
  const std::unique_ptr<libdeflate_decompressor, void (*)(libdeflate_decompressor*)> state(
      libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  if (state == nullptr) throw std::bad_alloc();
  return libdeflate_deflate_decompress(state.get(), data.data(), data.size(), output.data(),
                                       output.size(), nullptr) == LIBDEFLATE_SUCCESS;
}

/// Inflates the first `count` bytes. It uses zlib, since libdeflate cannot stop early.
std::optional<std::string> inflate_start(std::string data, std::size_t count) {
  std::string output(count, '\0');
  z_stream stream{};
  if (inflateInit2(&stream, -MAX_WBITS) != Z_OK) throw std::bad_alloc();
  stream.next_in = reinterpret_cast<Bytef*>(data.data());
  stream.avail_in = data.size();
  stream.next_out = reinterpret_cast<Bytef*>(output.data());
  stream.avail_out = count;
  inflate(&stream, Z_SYNC_FLUSH);
  inflateEnd(&stream);
  return stream.avail_out == 0 ? std::optional(output) : std::nullopt;
}

}  // namespace

ZipFile::ZipFile(const std::filesystem::path& path, const OpenOptions& options)
    : path_(path),
      file_(open_shared(path, options)),
      directory_(read_zip_directory(*file_, path_, options.encoding)) {}

void ZipFile::expect_readable(const ZipEntry& entry) const {
  if (entry.is_encrypted) fail<DataError>("{}: it is encrypted; unpack the archive", place(entry));
  if (entry.method != ZipEntry::stored && entry.method != ZipEntry::deflated) {
    fail<DataError>("{}: it is compressed with {}, and only deflate is read; unpack the archive",
                    place(entry), zip_method_name(entry.method));
  }
  if (entry.method == ZipEntry::stored ? entry.size != entry.packed_size
                                       : entry.size / greatest_deflation > entry.packed_size) {
    fail<DataError>("{}: it is damaged: {} bytes cannot unpack to {}", place(entry),
                    entry.packed_size, entry.size);
  }
}

std::size_t ZipFile::header_length(const ZipEntry& entry, Bytes start) const {
  const std::size_t name_length = load_little_endian<std::uint16_t>(&start[26]);
  const std::size_t length =
      zip_local_header_bytes + name_length + load_little_endian<std::uint16_t>(&start[28]);
  // The directory has no checksum, and a name gives a label, so its two copies must agree.
  if (load_little_endian<std::uint32_t>(start.data()) != local_header_signature ||
      length + entry.packed_size > entry.length ||
      zip_local_header_bytes + name_length > start.size() ||
      libdeflate_crc32(0, start.data() + zip_local_header_bytes, name_length) != entry.name_crc) {
    fail<DataError>("{}: it is damaged: its header and the archive's directory disagree",
                    place(entry));
  }
  return length;
}

void ZipFile::expect_crc(const ZipEntry& entry, std::uint32_t crc) const {
  if (crc != entry.crc) fail<DataError>("{}: it is damaged: its CRC is wrong", place(entry));
}

Bytes ZipFile::unpack(const ZipEntry& entry, Bytes extent, std::span<std::uint8_t> inflated) const {
  Bytes data = extent.subspan(header_length(entry, extent), entry.packed_size);
  if (entry.method == ZipEntry::deflated && entry.size > 0) {
    if (!inflate_whole(data, inflated)) {
      fail<DataError>("{}: it is damaged: its data does not inflate", place(entry));
    }
    data = inflated;
  }
  data = data.first(entry.size);
  expect_crc(entry, libdeflate_crc32(0, data.data(), data.size()));
  return data;
}

std::uint64_t ZipFile::find_data(const ZipEntry& entry) const {
  std::vector<std::uint8_t> start(
      std::min(entry.length, zip_local_header_bytes + longest_member_path));
  file_->read(entry.offset, std::as_writable_bytes(std::span(start)));
  return entry.offset + header_length(entry, start);
}

std::optional<std::string> ZipFile::read_start(const ZipEntry& entry, std::size_t count) const {
  // A deflated block's code tables come first, and take a few hundred bytes at most.
  std::string data = read_text(*file_, find_data(entry), std::min(entry.packed_size, 1_KiB));
  count = std::min(count, entry.size);
  if (entry.is_encrypted) return std::nullopt;
  if (entry.method == ZipEntry::stored) return data.substr(0, count);
  if (entry.method == ZipEntry::deflated) return inflate_start(std::move(data), count);
  return std::nullopt;
}

void ZipFile::verify_stored(const ZipEntry& entry) const {
  const std::uint64_t start = find_data(entry);
  constexpr std::uint64_t piece_bytes = 2_MiB;
  const auto size_of_piece = [&](std::size_t index) {
    return std::min(piece_bytes, entry.size - index * piece_bytes);
  };
  std::vector<std::uint32_t> crcs((entry.size + piece_bytes - 1) / piece_bytes);
  run_waiting_tasks(crcs.size(), [&](std::size_t index) {
    const std::string piece = read_text(*file_, start + index * piece_bytes, size_of_piece(index));
    crcs[index] = libdeflate_crc32(0, piece.data(), piece.size());
  });
  std::uint32_t crc = 0;
  for (std::size_t index = 0; index < crcs.size(); ++index) {
    crc = crc32_combine(crc, crcs[index], static_cast<z_off_t>(size_of_piece(index)));
  }
  expect_crc(entry, crc);
}

}  // namespace headrace::detail
