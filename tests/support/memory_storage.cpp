#include "tests/support/memory_storage.h"

#include <algorithm>
#include <utility>

#include "src/base/core/faults.h"
#include "tests/support/files.h"

namespace headrace::testing {

class MemoryStorage::File final : public ByteSource {
 public:
  File(const MemoryStorage& storage, std::string path, Object object)
      : storage_(storage), path_(std::move(path)), object_(std::move(object)) {}

  std::uint64_t size() const override { return object_.contents->size(); }
  std::string version() const override { return object_.version; }

  void read(std::uint64_t offset, std::span<std::byte> buffer) const override {
    storage_.note("read", path_, buffer.size());
    if (offset + buffer.size() > size()) throw IoError(path_ + ": a read goes past its end");
    const auto bytes = std::as_bytes(std::span(*object_.contents));
    std::ranges::copy(bytes.subspan(offset, buffer.size()), buffer.begin());
  }

 private:
  const MemoryStorage& storage_;
  std::string path_;
  Object object_;
};

void MemoryStorage::put(const std::string& path, std::string contents) {
  const std::lock_guard lock(mutex_);
  objects_[path] = {std::make_shared<std::string>(std::move(contents)), std::to_string(++writes_)};
}

std::string MemoryStorage::upload(const std::filesystem::path& local, const std::string& path) {
  if (is_directory(local)) {
    for (const std::filesystem::path& entry : std::filesystem::directory_iterator(local)) {
      upload(entry, path + '/' + entry.filename().native());
    }
  } else {
    const std::vector<std::uint8_t> bytes = read_file(local);
    put(path, {bytes.begin(), bytes.end()});
  }
  return path;
}

std::vector<std::string> MemoryStorage::take_requests() {
  const std::lock_guard lock(mutex_);
  return std::exchange(requests_, {});
}

std::uint64_t MemoryStorage::bytes_read() const {
  const std::lock_guard lock(mutex_);
  return bytes_read_;
}

std::string MemoryStorage::note(std::string_view kind, const std::string& path,
                                std::size_t bytes) const {
  if (before_request) before_request(kind, path);
  const std::lock_guard lock(mutex_);
  requests_.push_back(std::string(kind) + ' ' + path);
  bytes_read_ += bytes;
  return path.substr(0, path.find('?'));
}

std::unique_ptr<ByteSource> MemoryStorage::open(const std::filesystem::path& path) const {
  const std::string key = note("open", path);
  const std::lock_guard lock(mutex_);
  const auto found = objects_.find(key);
  if (found == objects_.end()) throw detail::LastingIoError(key + ": there is no such object");
  return std::make_unique<File>(*this, path, found->second);
}

std::optional<FileInfo> MemoryStorage::describe(const std::filesystem::path& path) const {
  const std::filesystem::path key = note("describe", path);
  const std::lock_guard lock(mutex_);
  if (const auto found = objects_.find(key); found != objects_.end()) {
    return FileInfo{FileInfo::Kind::file, found->second.contents->size(), found->second.version};
  }
  const std::string prefix = key / "";
  const auto next = objects_.lower_bound(prefix);
  if (next == objects_.end() || !next->first.starts_with(prefix)) return std::nullopt;
  return FileInfo{FileInfo::Kind::folder};
}

std::vector<FolderEntry> MemoryStorage::list(const std::filesystem::path& folder) const {
  const std::string prefix = std::filesystem::path(note("list", folder)) / "";
  const std::lock_guard lock(mutex_);
  std::vector<FolderEntry> entries;
  for (auto object = objects_.lower_bound(prefix);
       object != objects_.end() && object->first.starts_with(prefix); ++object) {
    const std::string rest = object->first.substr(prefix.size());
    const std::string name = rest.substr(0, rest.find('/'));
    if (!entries.empty() && entries.back().name == name) continue;
    entries.push_back({name, name != rest, name != rest ? "" : object->second.version});
  }
  // A listing may come in any order.
  std::ranges::reverse(entries);
  return entries;
}

}  // namespace headrace::testing
