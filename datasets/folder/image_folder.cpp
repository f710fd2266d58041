#include <algorithm>

#include "datasets/common/image_files.h"
#include "datasets/common/split_names.h"
#include "datasets/common/task.h"
#include "datasets/folder/listing.h"
#include "datasets/folder/walk.h"
#include "headrace/datasets.h"
#include "src/base/core/fail.h"
#include "src/base/random/permutation.h"

namespace headrace {
namespace detail {
namespace {

namespace fs = std::filesystem;

Dataset open_listing(Listing listing, const OpenOptions& options) {
  Strings paths;
  for (const Listing::Entry& entry : listing.entries) paths.push_back(entry.path);
  listing.account.format = "image_folder";
  const Dataset dataset =
      open_image_files(listing.root, std::move(paths), listing.labels(), listing.account, options);
  return with_task(dataset, listing.root, options);
}

Dataset open_folder(const fs::path& folder, const OpenOptions& options) {
  Listing listing = list_images(StorageTree(options), folder, options);
  if (listing.is_flat) mix_classes(listing);
  return open_listing(std::move(listing), options);
}

Dataset open_dogs_vs_cats(const fs::path& folder, OpenOptions options) {
  if (options.classes.empty()) options.classes = {"cat", "dog"};
  Listing listing = list_images(StorageTree(options), folder, options);
  if (listing.is_flat || !listing.classes.empty()) {
    mix_classes(listing);
  } else if (usual_split_name(options.split) == "test") {
    // The names are numbers, so the shorter comes first.
    std::ranges::stable_sort(listing.entries, {},
                             [](const auto& entry) { return entry.path.size(); });
  } else {
    fail<DataError>("{}: expected names such as cat.0.jpg and dog.0.jpg, got {}",
                    listing.root.native(), listing.entries[0].path);
  }
  return open_listing(std::move(listing), options);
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
  const auto count = [&](const std::string& /*path*/, bool is_image) {
    return !is_image || ++images < 2;
  };
  if (!is_folder(path, options) || StorageTree(options).walk(path, count)) return std::nullopt;
  return ImageFolder(path, options);
}

}  // namespace detail

ImageFolder::ImageFolder(const std::filesystem::path& folder, const OpenOptions& options)
    : Dataset(detail::open_located(folder, options, detail::open_folder)) {}

DogsVsCats::DogsVsCats(const std::filesystem::path& folder, const OpenOptions& options)
    : Dataset(detail::open_located(folder, options, detail::open_dogs_vs_cats)) {}

}  // namespace headrace
