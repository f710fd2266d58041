#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "headrace/storage.h"

namespace headrace::testing {

/// An object store in memory, for paths such as "mem://bucket/key". It notes each request.
class MemoryStorage final : public Storage {
 public:
  /// Each write gives a new version.
  void put(const std::string& path, std::string contents);

  /// Copies a file to `path`, or a folder's files to paths under it, and returns `path`.
  std::string upload(const std::filesystem::path& local, const std::string& path);

  /// Those since the last call, each as in "read mem://bucket/key".
  std::vector<std::string> take_requests();
  std::uint64_t bytes_read() const;

  std::unique_ptr<ByteSource> open(const std::filesystem::path& path) const override;
  std::optional<FileInfo> describe(const std::filesystem::path& path) const override;
  std::vector<FolderEntry> list(const std::filesystem::path& folder) const override;

  /// May block or throw. `kind` is "open", "read", "describe" or "list".
  std::function<void(std::string_view kind, const std::string& path)> before_request;

 private:
  class File;

  struct Object {
    std::shared_ptr<const std::string> contents;
    std::string version;
  };

  /// Returns the path without its query.
  std::string note(std::string_view kind, const std::string& path, std::size_t bytes = 0) const;

  mutable std::mutex mutex_;
  std::map<std::string, Object> objects_;
  std::size_t writes_ = 0;
  mutable std::vector<std::string> requests_;
  mutable std::uint64_t bytes_read_ = 0;
};

}  // namespace headrace::testing
