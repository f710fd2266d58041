#include "datasets/numpy/array_names.h"

#include <algorithm>
#include <array>

#include "datasets/common/choose_split.h"
#include "datasets/common/passed_over.h"
#include "datasets/common/split_names.h"
#include "src/base/core/fail.h"
#include "src/base/core/strings.h"
#include "src/base/core/suggest.h"

namespace headrace::detail {
namespace {

constexpr std::array<std::string_view, 9> feature_words = {
    "features", "x", "images", "image", "imgs", "img", "inputs", "input", "data"};
constexpr std::array<std::string_view, 5> target_words = {"targets", "y", "labels", "label",
                                                          "target"};

/// The words, with "xtrain" and "trainx" taken apart.
std::vector<std::string_view> array_words(std::string_view name) {
  std::vector<std::string_view> words;
  for (const std::string_view word : words_in_name(name)) {
    const auto is_letter = [&](std::size_t at) { return word[at] == 'x' || word[at] == 'y'; };
    const std::size_t last = word.size() - 1;
    if (is_letter(0) && !usual_split_name(word.substr(1)).empty()) {
      words.insert(words.end(), {word.substr(0, 1), word.substr(1)});
    } else if (is_letter(last) && !usual_split_name(word.substr(0, last)).empty()) {
      words.insert(words.end(), {word.substr(last), word.substr(0, last)});
    } else {
      words.push_back(word);
    }
  }
  return words;
}

}  // namespace

std::optional<ArrayName> parse_array_name(std::string_view name) {
  const std::string lower = lower_case(name);
  const std::vector<std::string_view> words = array_words(lower);
  const auto find = [&](std::string_view source, std::span<const std::string_view> known) {
    const auto found = std::ranges::find_first_of(known, words);
    if (found == known.end()) return std::optional<ArrayName>();
    ArrayName parsed{source, static_cast<std::size_t>(found - known.begin())};
    for (const std::string_view word : words) {
      if (!usual_split_name(word).empty()) {
        parsed.split = usual_split_name(word);
      } else if (word != *found) {
        parsed.rest.append(word).append(" ");
      }
    }
    return std::optional(parsed);
  };
  // Targets first, as "image_labels" are labels.
  std::optional<ArrayName> parsed = find("targets", target_words);
  return parsed ? parsed : find("features", feature_words);
}

std::vector<std::string> likely_label_files(const std::string& name, const std::string& target) {
  std::vector<std::string> words = {target};
  std::vector<std::string> files = {target + ".npy"};
  if (target.empty()) {
    words.assign(target_words.begin(), target_words.end());
    words.insert(words.end(), {"Y", "Labels"});
    files.clear();
  }
  const std::string stem = lower_case(name.substr(0, name.rfind('.')));
  const std::optional<ArrayName> ours = parse_array_name(stem);
  if (!ours || ours->source != "features") return files;
  const std::string_view word = feature_words[ours->rank];
  for (std::size_t at = stem.find(word); at != std::string::npos; at = stem.find(word, at + 1)) {
    for (const std::string& other : words) {
      files.push_back(std::string(name).replace(at, word.size(), other));
    }
  }
  return files;
}

std::vector<ChosenArray> best_arrays(const std::vector<std::string>& names,
                                     std::string_view split) {
  std::vector<ChosenArray> chosen;
  for (const std::string_view source : {"features", "targets"}) {
    std::vector<std::pair<std::size_t, std::size_t>> ranked;
    for (std::size_t array = 0; array < names.size(); ++array) {
      const std::optional<ArrayName> name = parse_array_name(names[array]);
      if (!name || !name->rest.empty() || name->source != source) continue;
      if (name->split == split) ranked.emplace_back(name->rank, array);
      // "x_train" wins over an "x" beside it, which may hold the test rows too.
      if (name->split.empty() && split == "train") {
        ranked.emplace_back(feature_words.size() + name->rank, array);
      }
    }
    if (!ranked.empty()) chosen.push_back({std::ranges::min(ranked).second, std::string(source)});
  }
  return chosen;
}

std::vector<ChosenArray> choose_arrays(const std::filesystem::path& path,
                                       const std::vector<std::string>& names,
                                       const OpenOptions& options, Account& account) {
  std::set<std::string_view> splits;
  for (const std::string_view split : {"train", "valid", "test"}) {
    const std::vector<ChosenArray> best = best_arrays(names, split);
    if (!best.empty() && best[0].source == "features") splits.insert(split);
  }
  if (splits.empty()) return {};
  account = account_of_split({}, choose_usual_split(path, options, splits), splits);
  return best_arrays(names, account.split.empty() ? "train" : account.split);
}

void choose_target(const std::filesystem::path& path, const std::vector<std::string>& names,
                   const OpenOptions& options, std::string_view split,
                   std::vector<ChosenArray>& chosen) {
  const std::string& target = options.table.target;
  if (target.empty() || options.table.task == TableTask::none) return;
  if (split.empty()) split = "train";
  const auto is_target = [&](const std::string& name) {
    const NamedSplit named = parse_split_name(name);
    return named.split == split && words_in_name(named.rest) == words_in_name(lower_case(target));
  };
  auto found = std::ranges::find_if(names, is_target);
  if (found == names.end()) found = std::ranges::find(names, target);
  if (found == names.end()) {
    const std::vector<std::string_view> known(names.begin(), names.end());
    fail<UsageError>("{}: --target: {}", path.native(), unknown_name("array", target, known));
  }
  if (split_in_name(*found).value_or(split) != split) {
    fail<UsageError>("{}: --target: '{}' is not of the split '{}'; leave the split out of its name",
                     path.native(), target, split);
  }
  const std::size_t array = found - names.begin();
  std::erase_if(chosen, [&](const ChosenArray& one) {
    return one.array == array || one.source == "targets";
  });
  if (chosen.empty()) {
    fail<UsageError>("{}: --target: '{}' is the only array of features", path.native(), target);
  }
  if (chosen.size() == 1) chosen[0].source = "features";
  chosen.push_back({array, "targets"});
}

void pass_over_arrays(const std::vector<std::string>& names, const std::vector<ChosenArray>& chosen,
                      Account& account) {
  std::vector<bool> has_use(names.size());
  for (const ChosenArray& one : chosen) has_use[one.array] = true;
  for (const std::string& split : account.splits) {
    if (split == account.split) continue;
    for (const ChosenArray& one : best_arrays(names, split)) has_use[one.array] = true;
  }
  std::vector<std::string> unread;
  for (std::size_t array = 0; array < names.size(); ++array) {
    if (!has_use[array]) unread.push_back(names[array]);
  }
  pass_over(account, "array", unread, "--target reads one as the targets");
}

}  // namespace headrace::detail
