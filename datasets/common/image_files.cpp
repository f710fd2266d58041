#include "datasets/common/image_files.h"

#include "datasets/common/columns.h"
#include "datasets/common/files.h"
#include "headrace/paths.h"
#include "src/codecs/formats.h"
#include "src/system/remote/location.h"

namespace headrace::detail {
namespace {

class ImageFiles final : public Column {
 public:
  ImageFiles(const std::filesystem::path& root, Strings paths, const OpenOptions& options,
             ImageCheck check)
      : Column(image_spec("features")),
        storage_(storage_of(options)),
        root_(absolute_path(root) / ""),
        paths_(std::move(paths)),
        check_(std::move(check)) {}

  std::size_t count() const { return paths_.size(); }
  std::string key(std::size_t index) const { return without_secrets(paths_[index]); }

  std::string origin(std::size_t index) const {
    return is_whole_path(paths_[index]) ? key(index) : path(index);
  }

  Record fetch(std::size_t index, const Fetch& fetch) const override {
    const std::unique_ptr<ByteSource> file = fetch.open_whole(*storage_, path(index));
    if (file == nullptr) return Pending{};
    if (check_) check_(index, *file, [&] { return origin(index); });
    check_image_file_size(file->size());
    const std::optional<Bytes> bytes = fetch.read({file.get(), 0, file->size()});
    return bytes ? Record(EncodedImage{*bytes}) : Pending{};
  }

 private:
  std::string path(std::size_t index) const {
    std::string whole = is_whole_path(paths_[index]) ? std::string() : root_;
    whole += paths_[index];
    return whole;
  }

  std::shared_ptr<const Storage> storage_;
  /// Absolute, so that a change of working folder does no harm.
  std::string root_;
  Strings paths_;
  ImageCheck check_;
};

}  // namespace

bool is_listed_url(std::string_view path) {
  // Making a `path` of it allocates.
  return path.find("://") != std::string_view::npos && is_url(path);
}

bool is_whole_path(std::string_view path) {
  return path.starts_with('/') || is_listed_url(path);
}

std::string without_secrets(std::string_view path) {
  return is_listed_url(path) ? shown_path(path) : std::string(path);
}

Dataset open_image_files(const std::filesystem::path& root, Strings paths,
                         std::optional<Labels> labels, Account account, const OpenOptions& options,
                         ImageCheck check) {
  const auto images =
      std::make_shared<ImageFiles>(root, std::move(paths), options, std::move(check));
  return make_dataset({.rows = images->count(),
                       .origin = [images](std::size_t index) { return images->origin(index); },
                       .key = [images](std::size_t index) { return images->key(index); },
                       .sources = {images},
                       .labels = std::move(labels),
                       .account = std::move(account)});
}

}  // namespace headrace::detail
