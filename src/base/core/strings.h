#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace headrace::detail {

/// Changes only ASCII's letters, whatever the locale.
inline std::string lower_case(std::string_view name) {
  std::string lower(name);
  for (char& letter : lower) letter += letter >= 'A' && letter <= 'Z' ? 'a' - 'A' : 0;
  return lower;
}

/// Without the spaces, tabs and line ends at its start and end.
inline std::string_view without_spaces(std::string_view text) {
  constexpr std::string_view spaces = " \t\r\n";
  text = text.substr(0, text.find_last_not_of(spaces) + 1);
  return text.empty() ? text : text.substr(text.find_first_not_of(spaces));
}

/// Many short texts end to end, which takes a third of the memory of separate strings.
class Strings {
 public:
  void push_back(std::string_view text) {
    letters_ += text;
    starts_.push_back(letters_.size());
  }

  std::size_t size() const { return starts_.size() - 1; }

  std::string_view operator[](std::size_t index) const {
    return std::string_view(letters_).substr(starts_[index], starts_[index + 1] - starts_[index]);
  }

 private:
  std::string letters_;
  std::vector<std::size_t> starts_ = {0};
};

}  // namespace headrace::detail
