#include "datasets/split_names.h"

#include <cctype>
#include <string>

namespace headrace::detail {

std::string_view usual_split_name(std::string_view name) {
  std::string word;
  for (const unsigned char letter : name) {
    if (letter != '_' && letter != '-' && letter != ' ') word += std::tolower(letter);
  }
  for (const std::string_view ending : {"set", "data", "images"}) {
    if (word.ends_with(ending)) word.resize(word.size() - ending.size());
  }
  if (word == "train" || word == "training") return "train";
  if (word == "val" || word == "valid" || word == "validation") return "valid";
  if (word == "test" || word == "testing" || word == "test1" || word == "t10k") return "test";
  return {};
}

}  // namespace headrace::detail
