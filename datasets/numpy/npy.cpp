// One .npy file with the labels beside it, or a folder of them.

#include "datasets/common/choose_split.h"
#include "datasets/common/files.h"
#include "datasets/common/files_beside.h"
#include "datasets/common/passed_over.h"
#include "datasets/common/task.h"
#include "datasets/containers/npy_header.h"
#include "datasets/numpy/array_names.h"
#include "datasets/numpy/stored_arrays.h"

namespace headrace {
namespace detail {
namespace {

namespace fs = std::filesystem;

StoredArray open_npy_file(const fs::path& path, std::string source, const OpenOptions& options) {
  StoredArray array{.source = std::move(source), .place = path, .file = open_shared(path, options)};
  array.size = array.file->size();
  return array;
}

std::vector<std::string> npy_files_among(std::vector<std::string> files) {
  std::erase_if(files, [](const std::string& name) { return !has_extension(name, ".npy"); });
  return files;
}

std::vector<std::string> npy_files_beside(const fs::path& features, const OpenOptions& options) {
  const std::vector<std::string> likely =
      likely_label_files(features.filename(), options.table.target);
  return npy_files_among(files_beside(features, likely, options));
}

std::vector<std::string> stems_of(std::vector<std::string> files) {
  for (std::string& file : files) file = fs::path(file).stem();
  return files;
}

/// The file that differs from `features` only in the word that says what it holds; empty if
/// there is none.
fs::path find_labels_beside(const fs::path& features, const OpenOptions& options) {
  const std::optional<ArrayName> ours = parse_array_name(features.stem().native());
  if (!ours || ours->source != "features") return {};
  fs::path best;
  std::size_t best_rank = 0;
  for (const fs::path file : npy_files_beside(features, options)) {
    const std::optional<ArrayName> name = parse_array_name(file.stem().native());
    if (!name || name->source != "targets" || name->split != ours->split) continue;
    if (name->rest != ours->rest || (!best.empty() && best_rank <= name->rank)) continue;
    best = features.parent_path() / file;
    best_rank = name->rank;
  }
  return best;
}

/// The file beside `features` that the options name as the target.
fs::path find_target_beside(const fs::path& features, const OpenOptions& options) {
  const fs::path folder = features.parent_path();
  const std::vector<std::string> files = npy_files_beside(features, options);
  std::vector<ChosenArray> chosen = {{files.size(), "features"}};
  const std::optional<ArrayName> ours = parse_array_name(features.stem().native());
  choose_target(features, stems_of(files), options, ours ? ours->split : "", chosen);
  return chosen.size() == 1 ? fs::path() : folder / files[chosen[1].array];
}

std::optional<Dataset> try_npy_folder(const fs::path& folder, const OpenOptions& options) {
  const std::vector<std::string> files = npy_files_among(list_folder(folder, options)->files);
  const std::vector<std::string> names = stems_of(files);
  Account account;
  std::vector<ChosenArray> chosen = choose_arrays(folder, names, options, account);
  if (chosen.empty()) return std::nullopt;
  choose_target(folder, names, options, account.split, chosen);
  pass_over_arrays(names, chosen, account);
  pass_over_rest_of(folder, files, options, account);
  std::vector<StoredArray> arrays;
  arrays.reserve(chosen.size());
  for (const auto& [array, source] : chosen) {
    arrays.push_back(open_npy_file(folder / files[array], source, options));
  }
  return open_stored_arrays(std::move(arrays), options, std::move(account));
}

Dataset open_npy_pair(const fs::path& features, const fs::path& targets,
                      const OpenOptions& options) {
  expect_no_split(features, options);
  std::vector<StoredArray> arrays;
  arrays.reserve(2);
  arrays.push_back(open_npy_file(features, "features", options));
  if (!targets.empty()) arrays.push_back(open_npy_file(targets, "targets", options));
  return open_stored_arrays(std::move(arrays), options, {});
}

Dataset open_given_pair(const Opening& opening) {
  const Dataset dataset = open_npy_pair(opening.paths()[0], opening.paths()[1], opening.options());
  return with_task(dataset, opening.path(), opening.options());
}

}  // namespace

std::optional<Dataset> try_open_npy(const fs::path& path, const OpenOptions& options) {
  if (is_folder(path, options)) return try_npy_folder(path, options);
  if (first_bytes(path, npy_magic.size(), options) != npy_magic) return std::nullopt;
  const std::string& target = options.table.target;
  if (target.empty()) return open_npy_pair(path, find_labels_beside(path, options), options);
  return open_npy_pair(path, find_target_beside(path, options), options);
}

}  // namespace detail

NpyDataset::NpyDataset(const std::filesystem::path& features, const std::filesystem::path& targets,
                       const OpenOptions& options)
    : Dataset(detail::open_given_pair(detail::Opening(std::vector{features, targets}, options))) {}

}  // namespace headrace
