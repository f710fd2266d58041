#pragma once

#include <filesystem>

namespace headrace {

/// A folder that one program writes to at a time. A kill leaves no lock behind.
class OutputFolder {
 public:
  /// Makes it, with the folders above it. It is a `UsageError` if another program has it, where the
  /// file system can tell.
  explicit OutputFolder(std::filesystem::path path);
  OutputFolder(const OutputFolder&) = delete;
  OutputFolder& operator=(const OutputFolder&) = delete;
  ~OutputFolder();

  const std::filesystem::path& path() const { return path_; }

  /// Throws that error, for a caller that has found another program's files.
  [[noreturn]] void fail_as_shared() const;

 private:
  std::filesystem::path path_;
  int descriptor_ = -1;
};

}  // namespace headrace
