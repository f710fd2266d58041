#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <random>
#include <string>
#include <vector>

#include <sys/mman.h>
#include <sys/stat.h>

#include "headrace/disk_cache.h"
#include "tests/support/errors.h"
#include "tests/support/files.h"

namespace headrace::testing {

inline std::string random_text(std::size_t size, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  std::vector<std::uint64_t> words(size / 8 + 1);
  for (std::uint64_t& word : words) word = random();
  return {reinterpret_cast<const char*>(words.data()), size};
}

inline std::string text_at(const ByteSource& file, std::uint64_t offset, std::size_t size) {
  std::string text(size, '?');
  file.read(offset, std::as_writable_bytes(std::span(text)));
  return text;
}

inline std::string all_of(const ByteSource& file) {
  return text_at(file, 0, file.size());
}

/// Objects in memory, with the requests that a real store would get for them.
class ObjectStore final : public Storage {
 public:
  /// Forked children add to them too.
  struct Counts {
    std::atomic<std::size_t> requests = 0;
    std::atomic<std::size_t> bytes = 0;
  };

  ~ObjectStore() override { munmap(counts_, sizeof(Counts)); }

  void put(const std::string& path, std::string bytes, std::string version = "1") {
    const std::lock_guard lock(mutex_);
    objects_[path] = std::make_shared<Object>(Object{std::move(bytes), std::move(version)});
  }

  const std::string& bytes_of(const std::string& path) const { return object(path)->bytes; }

  /// Those since the last call.
  std::size_t take_requests() const { return counts_->requests.exchange(0); }
  std::size_t take_bytes() const { return counts_->bytes.exchange(0); }

  std::unique_ptr<ByteSource> open(const std::filesystem::path& path) const override {
    count(0);
    return std::make_unique<File>(*this, path, false);
  }

  std::unique_ptr<ByteSource> open_whole(const std::filesystem::path& path) const override {
    count(object(path)->bytes.size());
    return std::make_unique<File>(*this, path, true);
  }

  std::vector<FolderEntry> list(const std::filesystem::path& folder) const override {
    const std::lock_guard lock(mutex_);
    std::vector<FolderEntry> entries;
    for (const auto& [name, object] : objects_) {
      const std::filesystem::path path = name;
      if (path.parent_path() == folder)
        entries.push_back({path.filename(), false, object->version});
    }
    return entries;
  }

  /// Called in each request for bytes. It may block or throw.
  std::function<void()> on_download = [] {};

 private:
  struct Object {
    std::string bytes;
    std::string version;
  };

  class File final : public ByteSource {
   public:
    File(const ObjectStore& store, std::string path, bool is_downloaded)
        : store_(&store),
          path_(std::move(path)),
          object_(store.object(path_)),
          is_downloaded_(is_downloaded) {}

    std::uint64_t size() const override { return object_->bytes.size(); }
    std::string version() const override { return object_->version; }

    void read(std::uint64_t offset, std::span<std::byte> buffer) const override {
      if (!is_downloaded_) {
        store_->count(buffer.size());
        if (store_->object(path_) != object_) throw IoError(path_ + ": it was replaced");
      }
      if (offset + buffer.size() > size()) throw IoError(path_ + ": the range is not in it");
      object_->bytes.copy(reinterpret_cast<char*>(buffer.data()), buffer.size(), offset);
    }

   private:
    const ObjectStore* store_;
    std::string path_;
    std::shared_ptr<const Object> object_;
    bool is_downloaded_;
  };

  std::shared_ptr<const Object> object(const std::string& path) const {
    const std::lock_guard lock(mutex_);
    return objects_.at(path);
  }

  void count(std::size_t bytes) const {
    ++counts_->requests;
    counts_->bytes += bytes;
    if (bytes > 0) on_download();
  }

  mutable std::mutex mutex_;
  std::map<std::string, std::shared_ptr<const Object>> objects_;
  Counts* counts_ =
      new (mmap(nullptr, sizeof(Counts), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0))
          Counts;
};

/// A store, and a folder for caches of it.
class DiskCache : public ::testing::Test {
 protected:
  static constexpr std::size_t KiB = 1 << 10;
  static constexpr std::size_t MiB = 1 << 20;
  const std::string pack = "s3://bucket/data.hrp";

  std::shared_ptr<const Storage> new_cache(std::uint64_t cap = 64 * MiB) const {
    return with_disk_cache(store, {cap, folder.path()});
  }

  const std::string& put_pack(std::size_t size) {
    store->put(pack, random_text(size, size));
    return store->bytes_of(pack);
  }

  std::vector<std::string> put_photographs(const std::string& prefix, std::size_t count,
                                           std::size_t size) {
    std::vector<std::string> paths;
    for (std::size_t number = 0; number < count; ++number) {
      paths.push_back(prefix + "/" + std::to_string(number) + ".jpg");
      store->put(paths.back(), random_text(size + number, std::hash<std::string>()(paths.back())));
    }
    return paths;
  }

  /// Reads each file as a loader does, in a new order, and returns the requests that it took.
  std::size_t run_epoch(const Storage& cache, std::vector<std::string> paths) {
    std::ranges::shuffle(paths, random);
    store->take_requests();
    for (const std::string& path : paths) {
      std::unique_ptr<ByteSource> file = cache.try_open(path);
      if (file == nullptr) file = cache.open_whole(path);
      EXPECT_TRUE(all_of(*file) == store->bytes_of(path)) << path;
    }
    return store->take_requests();
  }

  std::filesystem::path root() const {
    return folder / ("disk-cache-1-" + std::to_string(geteuid()));
  }

  std::vector<std::filesystem::path> entries() const {
    std::vector<std::filesystem::path> paths;
    for (const auto& found : std::filesystem::recursive_directory_iterator(root())) {
      const bool is_entry = found.path().parent_path().filename().native().size() == 1;
      if (is_entry) paths.push_back(found.path());
    }
    return paths;
  }

  /// As `du` counts.
  std::uint64_t bytes_on_disk() const {
    std::uint64_t bytes = 0;
    for (const auto& found : std::filesystem::recursive_directory_iterator(folder.path())) {
      struct stat status {};
      if (lstat(found.path().c_str(), &status) == 0) bytes += status.st_blocks * 512;
    }
    return bytes;
  }

  TempFolder folder;
  std::shared_ptr<ObjectStore> store = std::make_shared<ObjectStore>();
  std::mt19937_64 random{1};  // NOLINT(bugprone-random-generator-seed)
};

}  // namespace headrace::testing
