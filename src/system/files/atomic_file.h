#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <vector>

#include "src/system/files/descriptor.h"

namespace headrace::detail {

/// A file that appears under its name whole or not at all, even across a kill or a power cut.
/// Every failure is an `IoError`.
class AtomicFile {
 public:
  explicit AtomicFile(const std::filesystem::path& path);
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  ~AtomicFile();

  /// Writes that follow one another are gathered into large ones.
  void write(std::uint64_t offset, std::span<const std::uint8_t> bytes);

  /// Makes the file durable, and puts it in the place of any earlier one, with its permissions.
  void commit();

 private:
  Descriptor create();
  void flush();
  void write_now(std::uint64_t offset, std::span<const std::uint8_t> bytes);
  void check(bool succeeded) const;

  /// As the caller gave it, for errors.
  std::string name_;
  std::filesystem::path path_;
  std::filesystem::path partial_;
  /// Whether `partial_` exists. Where it can, the file has no name until `commit`, so that a kill
  /// leaves nothing behind.
  bool is_named_ = false;
  Descriptor file_;
  std::uint64_t gathered_offset_ = 0;
  std::vector<std::uint8_t> gathered_;
};

}  // namespace headrace::detail
