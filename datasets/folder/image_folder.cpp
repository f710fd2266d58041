#include <algorithm>

#include "datasets/folder/listing.h"
#include "datasets/folder/walk.h"
#include "datasets/formats.h"
#include "src/core/fail.h"
#include "src/image/formats.h"
#include "src/io/folder.h"
#include "src/random/permutation.h"
#include "src/stream/reader.h"

namespace headrace {
namespace detail {
namespace {

namespace fs = std::filesystem;

Schema schema_of(const Listing& listing) {
  Schema schema{{{"features", DType::uint8, {3, varying, varying}}}, listing.classes};
  if (!listing.classes.empty()) schema.sources.push_back({"targets", DType::int64, {}});
  return schema;
}

class FolderReader final : public Reader {
 public:
  FolderReader(const Listing& listing, const OpenOptions& options)
      : Reader(listing.entries.size(), schema_of(listing)),
        storage_(options.storage ? options.storage : local_storage()),
        root_(fs::absolute(listing.root) / "") {
    path_starts_.reserve(size() + 1);
    labels_.reserve(size());
    for (const Listing::Entry& entry : listing.entries) {
      path_starts_.push_back(paths_.size());
      paths_ += entry.path;
      labels_.push_back(entry.label);
    }
    path_starts_.push_back(paths_.size());
    paths_.shrink_to_fit();
  }

  std::string key(std::size_t index) const override {
    return paths_.substr(path_starts_[index], path_starts_[index + 1] - path_starts_[index]);
  }

  std::string origin(std::size_t index) const override { return root_ + key(index); }

  Record fetch(std::size_t index, std::size_t source, const Fetch& fetch) const override {
    if (source == 1) return ArrayRecord{reinterpret_cast<const std::byte*>(&labels_[index]), {}};
    const std::unique_ptr<ByteSource> file = fetch.open(*storage_, origin(index));
    check_image_file_size(file->size());
    const auto bytes = fetch.scratch().allocate<std::uint8_t>(file->size());
    fetch.read(*file, 0, bytes);
    return EncodedImage{bytes};
  }

  bool is_in_memory(std::size_t source) const override { return source == 1; }

 private:
  std::shared_ptr<const Storage> storage_;
  /// Absolute, so that a change of working folder does no harm.
  std::string root_;
  /// End to end, which takes a third of the memory of separate strings.
  std::string paths_;
  std::vector<std::size_t> path_starts_;
  std::vector<std::int64_t> labels_;
};

std::shared_ptr<const Reader> open_folder(const fs::path& folder, const OpenOptions& options) {
  Listing listing = list_images(folder, options);
  if (listing.is_flat) mix_classes(listing);
  return std::make_shared<FolderReader>(listing, options);
}

std::shared_ptr<const Reader> open_dogs_vs_cats(const fs::path& folder, OpenOptions options) {
  if (options.classes.empty()) options.classes = {"cat", "dog"};
  Listing listing = list_images(folder, options);
  if (!listing.classes.empty()) {
    mix_classes(listing);
  } else if (options.split == "test") {
    // The names are numbers, so the shorter comes first.
    std::ranges::stable_sort(listing.entries, {},
                             [](const auto& entry) { return entry.path.size(); });
  } else {
    fail<DataError>("{}: expected names such as cat.0.jpg and dog.0.jpg, got {}",
                    listing.root.native(), listing.entries[0].path);
  }
  return std::make_shared<FolderReader>(listing, options);
}

}  // namespace

void mix_classes(Listing& listing) {
  const Permutation order(listing.entries.size(), Random(0, "image_folder", {}));
  std::vector<Listing::Entry> mixed(listing.entries.size());
  for (std::size_t i = 0; i < mixed.size(); ++i) mixed[i] = std::move(listing.entries[order(i)]);
  listing.entries = std::move(mixed);
}

std::optional<Dataset> try_open_image_folder(const fs::path& path, const OpenOptions& options) {
  // A lone picture may only illustrate other data; `open` comes back to it if there is none.
  int images = 0;
  const auto count = [&](const std::string& /*path*/) { return ++images < 2; };
  if (!is_folder(path) || walk_images(path, count)) return std::nullopt;
  return ImageFolder(path, options);
}

}  // namespace detail

ImageFolder::ImageFolder(const std::filesystem::path& folder, const OpenOptions& options)
    : Dataset(detail::open_folder(folder, options)) {}

DogsVsCats::DogsVsCats(const std::filesystem::path& folder, const OpenOptions& options)
    : Dataset(detail::open_dogs_vs_cats(folder, options)) {}

}  // namespace headrace
