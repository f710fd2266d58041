#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace headrace::detail {

/// A line such as "+1 qid:3 7:0.5 12:1 # a comment".
struct LibsvmLine {
  /// Empty if it has none.
  std::string label{};
  std::vector<std::int64_t> indices{};
  std::vector<float> values{};
  bool has_query = false;

  bool is_blank() const { return label.empty() && indices.empty(); }
};

/// Moves `text` past its first line. Returns why that is no line of LIBSVM's, or nothing.
std::string take_libsvm_line(std::string_view& text, LibsvmLine& line);

}  // namespace headrace::detail
