#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "datasets/containers/zip_directory.h"
#include "headrace/datasets.h"
#include "src/stream/reader.h"

namespace headrace::detail {

/// An open ZIP archive, read in place. Any threads may use it. Damage is a `DataError`.
class ZipFile {
 public:
  ZipFile(const std::filesystem::path& path, const OpenOptions& options);

  const std::string& path() const { return path_; }
  const std::shared_ptr<const ByteSource>& file() const { return file_; }
  const std::vector<ZipEntry>& entries() const { return directory_.entries; }

  /// Of the names that are neither ASCII nor declared as UTF-8; empty if there are none.
  const std::string& encoding() const { return directory_.encoding; }

  /// As in "train.zip/train/cat.0.jpg".
  std::string place(const ZipEntry& entry) const { return path_ + '/' + entry.name; }

  /// Throws unless the entry is stored or deflated, and not encrypted.
  void expect_readable(const ZipEntry& entry) const;

  /// An entry's own header and its data.
  Extent extent(const ZipEntry& entry) const { return {file_.get(), entry.offset, entry.length}; }

  /// The checked contents, from the bytes of `extent`. If they are deflated, `inflated` must have
  /// the entry's size, and then holds them.
  Bytes unpack(const ZipEntry& entry, Bytes extent, std::span<std::uint8_t> inflated) const;

  /// Reads and checks an entry's own header, and returns where its data starts in the file.
  std::uint64_t find_data(const ZipEntry& entry) const;

  /// Up to `count` bytes, a few dozen at most, from the start of the contents, unchecked. Nothing
  /// if they cannot be had.
  std::optional<std::string> read_start(const ZipEntry& entry, std::size_t count) const;

  /// Reads through a stored entry, to compare its CRC.
  void verify_stored(const ZipEntry& entry) const;

 private:
  std::size_t header_length(const ZipEntry& entry, Bytes start) const;
  void expect_crc(const ZipEntry& entry, std::uint32_t crc) const;

  std::string path_;
  std::shared_ptr<const ByteSource> file_;
  ZipDirectory directory_;
};

}  // namespace headrace::detail
