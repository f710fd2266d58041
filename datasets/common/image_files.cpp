#include "datasets/common/image_files.h"

#include "datasets/common/columns.h"
#include "datasets/common/files.h"
#include "headrace/paths.h"
#include "src/base/core/current.h"
#include "src/codecs/formats.h"
#include "src/image/bad_image.h"
#include "src/stream/declarations.h"
#include "src/system/files/file_watch.h"
#include "src/system/remote/location.h"
#include "src/system/remote/url.h"

namespace headrace::detail {
namespace {

bool is_web_address(const std::filesystem::path& path) {
  return is_url(path) && split_url(path.native()).is_http();
}

void expect_size(const ImageHeader& header, Size annotated) {
  const auto [height, width] = header.size;
  const Size upright = header.orientation >= 5 ? Size{width, height} : header.size;
  if (annotated.area() == 0 || annotated == upright) return;
  fail<BadImage>(
      "it is {}x{}, and its annotations were made on a picture of {}x{}{}", upright.height,
      upright.width, annotated.height, annotated.width,
      annotated == header.size ? "; remove its EXIF orientation, which they ignore" : "");
}

class FileColumn final : public Column {
 public:
  FileColumn(SourceSpec spec, const std::filesystem::path& root, Strings paths,
             const OpenOptions& options, ImageCheck check = {}, std::vector<Size> sizes = {})
      : Column(std::move(spec)),
        files_(root, options),
        paths_(std::move(paths)),
        check_(std::move(check)),
        sizes_(std::move(sizes)) {}

  std::size_t count() const { return paths_.size(); }
  std::string key(std::size_t index) const { return without_secrets(paths_[index]); }

  std::string origin(std::size_t index) const {
    return is_whole_path(paths_[index]) ? key(index) : path(index);
  }

  Record fetch(std::size_t index, const Fetch& fetch) const override {
    const std::string whole = path(index);
    const UnwrittenSince unwritten{whole, check_.labelled_at};
    const Current<const UnwrittenSince> refusing_later_writes(unwritten);
    const std::unique_ptr<ByteSource> file = files_.open(whole, fetch);
    if (file == nullptr) return Pending{};
    if (check_.on_open) check_.on_open(index, *file, [&] { return origin(index); });
    check_image_file_size(file->size());
    const std::optional<Bytes> bytes = fetch.read({file.get(), 0, file->size()});
    if (!bytes) return Pending{};
    if (check_.on_read) check_.on_read(*bytes, fetch.scratch());
    if (!sizes_.empty()) expect_size(read_image_header(*bytes, fetch.scratch()), sizes_[index]);
    return EncodedImage{*bytes};
  }

 private:
  std::string path(std::size_t index) const { return files_.whole_path(paths_[index]); }

  ListedFiles files_;
  Strings paths_;
  ImageCheck check_;
  std::vector<Size> sizes_;
};

}  // namespace

bool is_listed_url(std::string_view path) {
  // Making a `path` of it allocates.
  return path.find("://") != std::string_view::npos && is_url(path);
}

bool is_whole_path(std::string_view path) {
  return path.starts_with('/') || is_listed_url(path);
}

std::string path_within(const std::filesystem::path& folder, std::string_view path) {
  return folder / (is_web_address(folder) ? percent_encoded(path, "/") : std::string(path));
}

std::string without_secrets(std::string_view path) {
  return is_listed_url(path) ? shown_path(path) : std::string(path);
}

ListedFiles::ListedFiles(const std::filesystem::path& root, const OpenOptions& options)
    : storage_(storage_of(options)),
      root_(absolute_path(root) / ""),
      is_on_web_(is_web_address(root_)) {}

std::string ListedFiles::whole_path(std::string_view listed) const {
  if (is_whole_path(listed)) return std::string(listed);
  return is_on_web_ ? path_within(root_, listed) : root_ + std::string(listed);
}

std::unique_ptr<ByteSource> ListedFiles::open(const std::string& path, const Fetch& fetch) const {
  if (!is_listed_url(path)) return fetch.open_whole(*storage_, path);
  const Location location = locate(path, storage_);
  return fetch.open_whole(*location.storage, location.path);
}

std::shared_ptr<const Column> picture_files(std::string name, SourceKind kind,
                                            const std::filesystem::path& root, Strings paths,
                                            const OpenOptions& options) {
  SourceSpec spec = image_spec(std::move(name));
  spec.kind = kind;
  return std::make_shared<FileColumn>(std::move(spec), root, std::move(paths), options);
}

Dataset open_image_files(const std::filesystem::path& root, Strings paths,
                         std::optional<Labels> labels, Account account, const OpenOptions& options,
                         ImageCheck check, Annotations annotations) {
  const auto images =
      std::make_shared<FileColumn>(image_spec("features"), root, std::move(paths), options,
                                   std::move(check), std::move(annotations.sizes));
  annotations.sources.insert(annotations.sources.begin(), images);
  return with_kinds_of_files(
      make_dataset({.rows = images->count(),
                    .origin = [images](std::size_t index) { return images->origin(index); },
                    .key = [images](std::size_t index) { return images->key(index); },
                    .sources = std::move(annotations.sources),
                    .labels = std::move(labels),
                    .account = std::move(account),
                    .classes = std::move(annotations.classes)}));
}

}  // namespace headrace::detail
