#include "tests/support/archives.h"

#include <numeric>

#include <fmt/format.h>
#include <zlib.h>

namespace headrace::testing {
namespace {

std::string low_bytes(std::size_t number, int count) {
  std::string bytes;
  for (int i = 0; i < count; ++i) bytes += static_cast<char>(number >> (8 * i));
  return bytes;
}

std::string raw_deflate(const std::string& plain) {
  std::string packed(compressBound(plain.size()), '\0');
  uLongf length = packed.size();
  compress(reinterpret_cast<Bytef*>(packed.data()), &length,
           reinterpret_cast<const Bytef*>(plain.data()), plain.size());
  return packed.substr(2, length - 6);  // Without zlib's header and checksum.
}

}  // namespace

std::string zip_bytes(const ArchivedFiles& files) {
  std::string entries;
  std::string directory;
  bool is_deflated = false;
  for (const auto& [name, contents] : files) {
    const std::string data = is_deflated ? raw_deflate(contents) : contents;
    const uLong crc = crc32(0, reinterpret_cast<const Bytef*>(contents.data()), contents.size());
    const std::string facts = low_bytes(20, 4) + low_bytes(is_deflated ? 8 : 0, 6) +
                              low_bytes(crc, 4) + low_bytes(data.size(), 4) +
                              low_bytes(contents.size(), 4) + low_bytes(name.size(), 4);
    directory += fmt::format("PK\1\2{}{}{}{}{}", low_bytes(20, 2), facts, std::string(10, '\0'),
                             low_bytes(entries.size(), 4), name);
    entries += fmt::format("PK\3\4{}{}{}", facts, name, data);
    is_deflated = !is_deflated;
  }
  const std::string count = low_bytes(files.size(), 2);
  return entries + directory + "PK\5\6" + low_bytes(0, 4) + count + count +
         low_bytes(directory.size(), 4) + low_bytes(entries.size(), 6);
}

std::string tar_bytes(const ArchivedFiles& files) {
  std::string archive;
  for (const auto& [name, contents] : files) {
    std::string header(512, '\0');
    header.replace(0, name.size(), name);
    header.replace(124, 11, fmt::format("{:011o}", contents.size()));
    header.replace(148, 9, "        0");
    header.replace(257, 5, "ustar");
    const auto add = [](int sum, unsigned char byte) { return sum + byte; };
    const int checksum = std::accumulate(header.begin(), header.end(), 0, add);
    header.replace(148, 7, fmt::format("{:07o}", checksum));
    archive += header;
    archive += contents;
    archive.resize((archive.size() + 511) / 512 * 512);
  }
  return archive + std::string(1024, '\0');
}

std::string npy_bytes(std::string_view type, std::string_view shape, std::string_view elements) {
  const std::string header =
      fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': {}}}\n", type, shape);
  return fmt::format("\x93NUMPY{}{}{}{}", low_bytes(1, 2), low_bytes(header.size(), 2), header,
                     elements);
}

}  // namespace headrace::testing
