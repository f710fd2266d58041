#include <chrono>

#include "headrace/storage.h"
#include "src/system/files/local_file.h"

namespace headrace {
namespace {

using detail::CallTimer;
using detail::Descriptor;
using detail::LocalFile;

class LocalStorage final : public Storage {
 public:
  std::unique_ptr<ByteSource> open(const std::filesystem::path& path) const override {
    const CallTimer timer;
    auto file = std::make_unique<LocalFile>(detail::open_to_read(path), path, reads_);
    opens_.note(timer.stop());
    return file;
  }

  // A name in the kernel's memory is not enough: a network file system still asks its server.
  std::unique_ptr<ByteSource> try_open(const std::filesystem::path& path) const override {
    if (!opens_.is_proven()) return nullptr;
    const CallTimer timer;
    Descriptor opened = detail::open_if_name_is_cached(path.native());
    if (opened.get() < 0) return nullptr;
    auto file = std::make_unique<LocalFile>(std::move(opened), path, reads_);
    opens_.note(timer.stop());
    return file;
  }

 private:
  mutable detail::Promptness opens_;
  std::shared_ptr<detail::ReadHistory> reads_ = std::make_shared<detail::ReadHistory>();
};

class StorageWithoutLaterWrites final : public Storage {
 public:
  explicit StorageWithoutLaterWrites(std::shared_ptr<const Storage> storage)
      : storage_(std::move(storage)) {}

  std::unique_ptr<ByteSource> open(const std::filesystem::path& path) const override {
    return checked(storage_->open(path));
  }

  std::unique_ptr<ByteSource> try_open(const std::filesystem::path& path) const override {
    return checked(storage_->try_open(path));
  }

  std::unique_ptr<ByteSource> open_whole(const std::filesystem::path& path) const override {
    return checked(storage_->open_whole(path));
  }

  std::optional<FileInfo> describe(const std::filesystem::path& path) const override {
    return storage_->describe(path);
  }

  std::vector<FolderEntry> list(const std::filesystem::path& folder) const override {
    return storage_->list(folder);
  }

 private:
  std::unique_ptr<ByteSource> checked(std::unique_ptr<ByteSource> file) const {
    const auto* local = dynamic_cast<const LocalFile*>(file.get());
    if (local != nullptr && local->opened().written_at > made_at_) {
      detail::fail_as_changed(local->opened().path);
    }
    return file;
  }

  std::shared_ptr<const Storage> storage_;
  std::chrono::system_clock::time_point made_at_ = std::chrono::system_clock::now();
};

}  // namespace

std::shared_ptr<const Storage> detail::refusing_later_writes(
    std::shared_ptr<const Storage> storage) {
  return std::make_shared<StorageWithoutLaterWrites>(std::move(storage));
}

std::optional<detail::FileStamp> detail::stamp_of(const ByteSource& file) {
  const auto* local = dynamic_cast<const LocalFile*>(&file);
  return local != nullptr ? std::optional(local->opened().stamp) : std::nullopt;
}

std::shared_ptr<const Storage> local_storage() {
  return std::make_shared<LocalStorage>();
}

}  // namespace headrace
