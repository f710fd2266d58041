#include "datasets/table/libsvm_line.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>

#include "src/base/text/cells.h"

namespace headrace::detail {
namespace {

/// Takes the next field between spaces; empty at the end of the line.
std::string_view take_field(std::string_view& text) {
  const auto is_space = [](char unit) { return unit == ' ' || unit == '\t'; };
  const auto* start = std::ranges::find_if_not(text, is_space);
  const auto* end = std::find_if(start, text.end(), is_space);
  text = {end, text.end()};
  return {start, end};
}

std::string add_pair(std::string_view field, LibsvmLine& line) {
  std::int32_t index = 0;
  const auto [colon, error] = std::from_chars(field.begin(), field.end(), index);
  if (colon == field.begin() || colon == field.end() || *colon != ':') {
    return "expected INDEX:VALUE, got " + quoted_cell(field);
  }
  if (error != std::errc() || index < 0) {
    return "expected an index from 0 to 2,147,483,647, got " + quoted_cell(field);
  }
  const std::string_view text(colon + 1, field.end());
  const double value = read_number(text).by_point;
  if (!(std::abs(value) <= std::numeric_limits<float>::max()) ||
      text.find(',') != std::string_view::npos) {
    return "expected a value that float32 can hold, with a decimal point, got " +
           quoted_cell(field);
  }
  line.indices.push_back(index);
  line.values.push_back(static_cast<float>(value));
  return {};
}

}  // namespace

std::string take_libsvm_line(std::string_view& text, LibsvmLine& line) {
  const auto* end =
      std::ranges::find_if(text, [](char unit) { return unit == '\n' || unit == '\r'; });
  std::string_view rest(text.begin(), end);
  text.remove_prefix(rest.size());
  text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<std::size_t>(text.size(), 1));
  rest = rest.substr(0, rest.find('#'));

  line.label.clear();
  line.indices.clear();
  line.values.clear();
  std::string_view field = take_field(rest);
  if (!field.empty() && field.find(':') == std::string_view::npos) {
    if (field.find(',') != std::string_view::npos) {
      return "expected one label, got " + quoted_cell(field);
    }
    line.label = field;
    field = take_field(rest);
  }
  line.has_query = field.starts_with("qid:");
  if (line.has_query) field = take_field(rest);
  for (; !field.empty(); field = take_field(rest)) {
    if (std::string fault = add_pair(field, line); !fault.empty()) return fault;
  }
  return {};
}

}  // namespace headrace::detail
