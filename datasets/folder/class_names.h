#pragma once

// What an image's path from the root says of its class.

#include <string_view>

namespace headrace::detail {

/// "cat" for "cat.0.jpg"; empty for a name of any other form.
inline std::string_view class_in_name(std::string_view path) {
  const std::string_view name = path.substr(path.rfind('/') + 1);
  const std::size_t first = name.find('.');
  const std::size_t last = name.rfind('.');
  const bool numbered = first + 1 < last && name.find_first_not_of("0123456789", first + 1) == last;
  return numbered ? name.substr(0, first) : std::string_view();
}

/// The first folder on the path; empty if there is none.
inline std::string_view class_in_path(std::string_view path) {
  const std::size_t slash = path.find('/');
  return slash == std::string_view::npos ? std::string_view() : path.substr(0, slash);
}

}  // namespace headrace::detail
