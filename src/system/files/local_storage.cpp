#include "headrace/storage.h"
#include "src/system/files/local_file.h"

namespace headrace {
namespace {

using detail::CallTimer;
using detail::LocalFile;

class LocalStorage final : public Storage {
 public:
  std::unique_ptr<ByteSource> open(const std::filesystem::path& path) const override {
    const CallTimer timer;
    auto file = std::make_unique<LocalFile>(detail::open_to_read(path), reads_);
    opens_.note(timer.stop());
    return file;
  }

  // A name in the kernel's memory is not enough: a network file system still asks its server.
  std::unique_ptr<ByteSource> try_open(const std::filesystem::path& path) const override {
    if (!opens_.is_proven()) return nullptr;
    const CallTimer timer;
    auto opened = detail::open_if_name_is_cached(path.native());
    if (opened == nullptr) return nullptr;
    auto file = std::make_unique<LocalFile>(std::move(opened), reads_);
    opens_.note(timer.stop());
    return file;
  }

 private:
  mutable detail::Promptness opens_;
  std::shared_ptr<detail::ReadHistory> reads_ = std::make_shared<detail::ReadHistory>();
};

}  // namespace

std::optional<detail::FileStamp> detail::stamp_of(const ByteSource& file) {
  const auto* local = dynamic_cast<const LocalFile*>(&file);
  return local != nullptr ? std::optional(local->stamp()) : std::nullopt;
}

std::shared_ptr<const Storage> local_storage() {
  return std::make_shared<LocalStorage>();
}

}  // namespace headrace
