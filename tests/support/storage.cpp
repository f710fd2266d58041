#include "tests/support/storage.h"

namespace headrace::testing {
namespace {

class WatchedFile final : public ByteSource {
 public:
  WatchedFile(const WatchedStorage& storage, const std::filesystem::path& path)
      : storage_(storage), path_(path), file_(local_storage()->open(path)) {}

  std::uint64_t size() const override { return file_->size(); }

  void read(std::uint64_t offset, std::span<std::byte> buffer) const override {
    if (storage_.before_read) storage_.before_read(path_, offset, buffer.size());
    ++storage_.reads;
    storage_.bytes += buffer.size();
    file_->read(offset, buffer);
  }

 private:
  const WatchedStorage& storage_;
  std::filesystem::path path_;
  std::unique_ptr<ByteSource> file_;
};

}  // namespace

std::unique_ptr<ByteSource> WatchedStorage::open(const std::filesystem::path& path) const {
  return std::make_unique<WatchedFile>(*this, path);
}

}  // namespace headrace::testing
