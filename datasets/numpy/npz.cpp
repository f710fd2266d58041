#include "datasets/numpy/npz.h"

#include <algorithm>

#include "datasets/common/choose_split.h"
#include "datasets/common/files.h"
#include "datasets/common/passed_over.h"
#include "datasets/containers/member_path.h"
#include "datasets/containers/zip_file.h"
#include "datasets/numpy/array_names.h"
#include "datasets/numpy/stored_arrays.h"
#include "src/base/core/elements.h"
#include "src/base/core/fail.h"

namespace headrace::detail {
namespace {

/// A CRC covers a whole array, so checking a larger one would hold up opening for seconds.
constexpr std::uint64_t largest_checked_array = 1_GiB;

constexpr std::size_t most_zipped_arrays = 64;

StoredArray open_zipped_array(const ZipFile& zip, const ZipEntry& entry, std::string source) {
  zip.expect_readable(entry);
  StoredArray array{.source = std::move(source), .place = zip.place(entry), .size = entry.size};
  if (entry.method == ZipEntry::stored) {
    if (entry.size <= largest_checked_array) zip.verify_stored(entry);
    array.file = zip.file();
    array.offset = zip.find_data(entry);
    return array;
  }
  expect_memory(array.place, entry.length + entry.size, "a compressed array is loaded whole");
  Tensor packed = uninitialised_tensor(DType::uint8, {static_cast<std::int64_t>(entry.length)});
  zip.file()->read(entry.offset, packed.bytes());
  array.held = uninitialised_tensor(DType::uint8, {static_cast<std::int64_t>(entry.size)});
  zip.unpack(entry, packed.values<std::uint8_t>(), array.held->values<std::uint8_t>());
  return array;
}

/// Where the usual names do not give both features and targets: each array is a source.
std::vector<ChosenArray> choose_all(const std::vector<std::string>& names) {
  if (names.size() == 1) return {{0, "features"}};
  if (names == std::vector<std::string>{"arr_0", "arr_1"}) return {{0, "features"}, {1, "targets"}};
  std::vector<ChosenArray> all;
  all.reserve(names.size());
  for (const std::string& name : names) all.push_back({all.size(), name});
  for (const ChosenArray& named : best_arrays(names, "train")) all[named.array] = named;
  // Of two arrays, what is not the labels is the features.
  if (all.size() == 2 && all[0].source == "targets") std::swap(all[0], all[1]);
  if (all.size() == 2 && all[1].source == "targets") all[0].source = "features";
  return all;
}

}  // namespace

std::optional<Dataset> try_open_npz(const ZipFile& zip, const OpenOptions& options) {
  std::vector<const ZipEntry*> entries;
  std::vector<std::string> names;
  UnreadFiles unread;
  for (const ZipEntry& entry : zip.entries()) {
    if (is_hidden_member(entry.name)) continue;
    if (!has_extension(entry.name, ".npy")) {
      unread.add(entry.name);
      continue;
    }
    entries.push_back(&entry);
    names.push_back(std::filesystem::path(entry.name).stem());
  }
  if (entries.empty()) return std::nullopt;
  const auto folder_of = [](const ZipEntry* entry) {
    return entry->name.substr(0, entry->name.rfind('/') + 1);
  };
  const auto lies_elsewhere = [&](const ZipEntry* entry) {
    return folder_of(entry) != folder_of(entries[0]);
  };
  if (entries.size() > most_zipped_arrays || std::ranges::any_of(entries, lies_elsewhere) ||
      std::set<std::string_view>(names.begin(), names.end()).size() < names.size()) {
    fail<DataError>(
        "{}: expected up to {} arrays side by side, each with its own name and a row for each "
        "example; a file for each example belongs in a tar shard",
        zip.path(), most_zipped_arrays);
  }

  Account account;
  std::vector<ChosenArray> chosen = choose_arrays(zip.path(), names, options, account);
  const bool is_divided = std::ranges::any_of(names, [](const std::string& name) {
    const std::optional<ArrayName> parsed = parse_array_name(name);
    return parsed && !parsed->split.empty();
  });
  if (chosen.empty() || (chosen.size() == 1 && !is_divided)) {
    expect_no_split(zip.path(), options);
    chosen = choose_all(names);
  }
  choose_target(zip.path(), names, options, account.split, chosen);
  pass_over_arrays(names, chosen, account);
  unread.report(account);
  std::vector<StoredArray> arrays;
  arrays.reserve(chosen.size());
  for (const auto& [array, source] : chosen) {
    arrays.push_back(open_zipped_array(zip, *entries[array], source));
  }
  return open_stored_arrays(std::move(arrays), options, std::move(account));
}

}  // namespace headrace::detail
