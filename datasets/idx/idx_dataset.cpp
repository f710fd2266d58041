#include <algorithm>
#include <map>

#include "datasets/common/arrays.h"
#include "datasets/common/choose_split.h"
#include "datasets/common/files.h"
#include "datasets/common/files_beside.h"
#include "datasets/common/labels.h"
#include "datasets/common/passed_over.h"
#include "datasets/common/split_names.h"
#include "datasets/common/task.h"
#include "datasets/idx/idx_file.h"
#include "src/base/core/access.h"
#include "src/base/core/elements.h"
#include "src/base/core/fail.h"

namespace headrace {
namespace detail {
namespace {

namespace fs = std::filesystem;

Tensor read_features(const fs::path& path, const OpenOptions& options) {
  const Tensor features = read_idx_file(path, options);
  Shape shape = features.shape();
  if (shape.size() == 3) shape.insert(shape.begin() + 1, 1);
  return features.reshape(shape);
}

/// Whole numbers become int64, and have classes if they can be class numbers.
Labels read_targets(const fs::path& path, const OpenOptions& options) {
  const Tensor stored = read_idx_file(path, options);
  if (is_floating(stored.dtype()) || stored.shape().size() != 1) return {stored};
  std::vector<std::int64_t> labels;
  visit_dtype(stored.dtype(), [&]<typename T>(T) {
    labels.assign(stored.values<T>().begin(), stored.values<T>().end());
  });
  const auto place = [&](std::size_t /*row*/) { return path.native(); };
  return labels_from_numbers(std::move(labels), options, place);
}

std::shared_ptr<const Reader> read_pair(const fs::path& features_path, const fs::path& targets_path,
                                        const OpenOptions& options, Account account) {
  const Tensor features = read_features(features_path, options);
  account.format = "idx";
  if (targets_path.empty()) {
    return make_array_reader({{"features", features}}, {}, features_path, std::move(account));
  }
  Labels targets = read_targets(targets_path, options);
  if (targets.values.shape()[0] != features.shape()[0]) {
    fail<DataError>("{}: it has {} labels for the {} examples of {}", targets_path.native(),
                    targets.values.shape()[0], features.shape()[0], features_path.native());
  }
  account.target = targets_path.filename();
  account.first_label = targets.first_label;
  return make_array_reader({{"features", features}, {"targets", targets.values}},
                           std::move(targets.classes), features_path, std::move(account));
}

struct Pair {
  fs::path images;
  fs::path labels;
};

/// Whether a name ends as "idx3-ubyte" or "idx2-int.gz" does. A checksum or a photograph whose name
/// only has "idx" in it does not.
bool has_idx_ending(std::string_view name) {
  if (name.ends_with(".gz")) name.remove_suffix(3);
  const std::size_t ending = name.rfind("idx");
  return ending != std::string::npos && name.find('.', ending) == std::string::npos;
}

/// A folder's files named as MNIST's are, such as "t10k-images-idx3-ubyte.gz", by what comes before
/// "images" or "labels".
std::map<std::string, Pair> find_pairs(const fs::path& folder,
                                       const std::vector<std::string>& files) {
  std::map<std::string, Pair> pairs;
  for (const std::string& name : files) {
    const std::size_t images = name.find("images");
    const std::size_t kind = std::min(images, name.find("labels"));
    if (kind == std::string::npos || !has_idx_ending(name.substr(kind))) continue;
    Pair& pair = pairs[name.substr(0, kind)];
    // Names are sorted, so a plain file wins over its gzipped twin.
    fs::path& slot = kind == images ? pair.images : pair.labels;
    if (slot.empty()) slot = folder / name;
  }
  std::erase_if(pairs, [](const auto& entry) { return entry.second.images.empty(); });
  return pairs;
}

std::optional<Pair> find_in_folder(const fs::path& folder, const OpenOptions& options,
                                   Account& account) {
  const std::map<std::string, Pair> pairs = find_pairs(folder, list_folder(folder, options)->files);
  if (pairs.empty()) return std::nullopt;
  std::vector<std::string_view> splits;
  std::map<std::string_view, Pair> by_split;
  for (const auto& [prefix, pair] : pairs) {
    splits.push_back(split_in_name(prefix).value_or("train"));
    if (by_split.emplace(splits.back(), pair).second) continue;
    fail<DataError>("{}: it holds several IDX data sets; open one file, such as {}",
                    folder.native(), pair.images.filename().native());
  }
  const std::string split = choose_split(folder, options, splits);
  account = account_of_split({}, split, {splits.begin(), splits.end()});
  std::vector<std::string> used;
  for (const auto& [prefix, pair] : pairs) {
    for (const std::string name : {pair.images.filename(), pair.labels.filename()}) {
      used.insert(used.end(), {name, name + ".gz"});
    }
  }
  pass_over_rest_of(folder, used, options, account);
  return by_split.at(split);
}

/// A file of images finds the labels beside it.
std::optional<Pair> find_for_file(const fs::path& file, const OpenOptions& options) {
  if (!is_idx_file(file, options)) return std::nullopt;
  expect_no_split(file, options);
  const std::string name = file.filename();
  const std::size_t images = name.find("images");
  if (images == std::string::npos) return Pair{file, {}};
  const std::string prefix = name.substr(0, images);
  const std::vector<std::string> files =
      files_beside(file, {prefix + "labels-idx1-ubyte", prefix + "labels-idx1-ubyte.gz"}, options);
  const fs::path folder = file.has_parent_path() ? file.parent_path() : ".";
  return Pair{file, find_pairs(folder, files)[prefix].labels};
}

Dataset read_given_pair(const Opening& opening) {
  const auto reader = read_pair(opening.paths()[0], opening.paths()[1], opening.options(), {});
  return with_task(Access::make<Dataset>(reader), opening.path(), opening.options());
}

}  // namespace

std::optional<Dataset> try_open_idx(const fs::path& path, const OpenOptions& options) {
  Account account;
  const auto pair = is_folder(path, options) ? find_in_folder(path, options, account)
                                             : find_for_file(path, options);
  if (!pair) return std::nullopt;
  return Access::make<Dataset>(read_pair(pair->images, pair->labels, options, std::move(account)));
}

}  // namespace detail

IdxDataset::IdxDataset(const std::filesystem::path& features, const std::filesystem::path& targets,
                       const OpenOptions& options)
    : Dataset(detail::read_given_pair(detail::Opening(std::vector{features, targets}, options))) {}

}  // namespace headrace
