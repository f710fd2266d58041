#include "datasets/common/split_names.h"

#include <algorithm>
#include <string>

#include "src/base/core/strings.h"

namespace headrace::detail {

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

std::optional<std::string_view> split_in_name(std::string_view name) {
  std::optional<std::string_view> split;
  for (const std::string_view word : words_in_name(name)) {
    if (!usual_split_name(word).empty()) split = usual_split_name(word);
  }
  return split;
}

}  // namespace headrace::detail
