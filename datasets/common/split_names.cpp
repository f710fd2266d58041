#include "datasets/common/split_names.h"

#include <algorithm>
#include <string>

#include "src/base/core/strings.h"

namespace headrace::detail {
namespace {

/// Whether a capital letter follows a small one at the end, as in "trainA".
bool ends_in_lone_capital(std::string_view word) {
  if (word.size() < 2) return false;
  const char before = word[word.size() - 2];
  return before >= 'a' && before <= 'z' && word.back() >= 'A' && word.back() <= 'Z';
}

}  // namespace

std::string_view usual_split_name(std::string_view name) {
  std::string word = lower_case(name);
  std::erase_if(word, [](char letter) { return letter == '_' || letter == '-' || letter == ' '; });
  for (const std::string_view ending : {"set", "data", "images"}) {
    if (word.ends_with(ending)) word.resize(word.size() - ending.size());
  }
  if (word == "train" || word == "training") return "train";
  if (word == "val" || word == "valid" || word == "validation") return "valid";
  if (word == "test" || word == "testing" || word == "test1" || word == "t10k") return "test";
  return {};
}

std::vector<std::string_view> words_in_name(std::string_view name) {
  std::vector<std::string_view> words;
  while (!name.empty()) {
    const std::string_view word = name.substr(0, name.find_first_of("-_. "));
    if (!word.empty()) words.push_back(word);
    name.remove_prefix(std::min(word.size() + 1, name.size()));
  }
  return words;
}

NamedSplit parse_split_name(std::string_view name) {
  if (const std::string_view split = usual_split_name(name); !split.empty()) return {split};
  std::vector<std::string_view> words = words_in_name(name);
  std::ranges::reverse(words);
  for (std::string_view start : words) {
    if (usual_split_name(start).empty()) {
      start = start.substr(0, start.find_last_not_of("0123456789") + 1);
    }
    if (usual_split_name(start).empty() && ends_in_lone_capital(start)) start.remove_suffix(1);
    if (usual_split_name(start).empty()) continue;
    const std::size_t at = start.data() - name.data();
    return {usual_split_name(start), lower_case(std::string(name).erase(at, start.size()))};
  }
  return {};
}

std::optional<std::string_view> split_in_name(std::string_view name) {
  const std::string_view split = parse_split_name(name).split;
  return split.empty() ? std::nullopt : std::optional(split);
}

}  // namespace headrace::detail
