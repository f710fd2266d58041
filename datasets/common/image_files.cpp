#include "datasets/common/image_files.h"

#include "datasets/common/columns.h"
#include "datasets/common/files.h"
#include "src/codecs/formats.h"

namespace headrace::detail {
namespace {

class ImageFiles final : public Column {
 public:
  ImageFiles(const std::filesystem::path& root, Strings paths, const OpenOptions& options)
      : Column(image_spec("features")),
        storage_(storage_of(options)),
        root_(std::filesystem::absolute(root) / ""),
        paths_(std::move(paths)) {}

  std::size_t count() const { return paths_.size(); }
  std::string key(std::size_t index) const { return std::string(paths_[index]); }

  std::string path(std::size_t index) const {
    return paths_[index].starts_with('/') ? key(index) : root_ + key(index);
  }

  Record fetch(std::size_t index, const Fetch& fetch) const override {
    const std::unique_ptr<ByteSource> file = fetch.open_whole(*storage_, path(index));
    if (file == nullptr) return Pending{};
    check_image_file_size(file->size());
    const std::optional<Bytes> bytes = fetch.read({file.get(), 0, file->size()});
    return bytes ? Record(EncodedImage{*bytes}) : Pending{};
  }

 private:
  std::shared_ptr<const Storage> storage_;
  /// Absolute, so that a change of working folder does no harm.
  std::string root_;
  Strings paths_;
};

}  // namespace

Dataset open_image_files(const std::filesystem::path& root, Strings paths,
                         std::optional<Labels> labels, Account account,
                         const OpenOptions& options) {
  const auto images = std::make_shared<ImageFiles>(root, std::move(paths), options);
  return make_dataset({.rows = images->count(),
                       .origin = [images](std::size_t index) { return images->path(index); },
                       .key = [images](std::size_t index) { return images->key(index); },
                       .sources = {images},
                       .labels = std::move(labels),
                       .account = std::move(account)});
}

}  // namespace headrace::detail
