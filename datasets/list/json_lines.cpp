#include "datasets/list/json_lines.h"

#include <algorithm>
#include <map>
#include <utility>

#include <nlohmann/json.hpp>

#include "datasets/list/list_columns.h"
#include "src/base/core/strings.h"

namespace headrace::detail {
namespace {

using JsonRow = nlohmann::json;

constexpr std::size_t most_json_keys = 1024;

JsonRow parse_json_row(std::string_view line, const std::string& path, std::size_t number) {
  JsonRow row = JsonRow::parse(line, nullptr, /*allow_exceptions=*/false);
  if (!row.is_object()) fail_at_line(path, number, "expected one whole JSON object on each line");
  return row;
}

bool is_nested(const JsonRow& value) {
  const auto is_structured = [](const JsonRow& item) { return item.is_structured(); };
  return value.is_object() || (value.is_array() && std::ranges::any_of(value, is_structured));
}

std::string scalar_text(const JsonRow& value) {
  if (value.is_string()) return std::string(without_spaces(value.get_ref<const std::string&>()));
  return value.is_null() ? "" : value.dump();
}

std::string cell_text(const JsonRow& value) {
  if (!value.is_array()) return scalar_text(value);
  std::string cell = "[";
  for (const JsonRow& item : value) cell += scalar_text(item) + '|';
  return cell + ']';
}

}  // namespace

std::optional<std::string_view> JsonLines::Lines::next(bool is_probe) {
  while (true) {
    std::size_t end = text.find_first_of("\r\n", taken);
    // A CR at the very end may yet be followed by an LF.
    while (end >= text.size() - std::min<std::size_t>(text.size(), 1) &&
           text.size() - taken <= longest_row) {
      text.erase(0, std::exchange(taken, 0));
      const std::size_t searched = text.size() - std::min<std::size_t>(text.size(), 1);
      const bool has_more = file.read(text);
      end = text.find_first_of("\r\n", searched);
      if (!has_more) break;
    }
    end = std::min(end, text.size());
    if (taken == text.size() || (is_probe && end - taken > longest_row)) return std::nullopt;
    if (end - taken > longest_row)
      fail_at_line(file.path(), number + 1, "a line may have up to 16 MiB");
    const std::string_view line = without_spaces(std::string_view(text).substr(taken, end - taken));
    taken = std::min(end + (text.compare(end, 2, "\r\n") == 0 ? 2 : 1), text.size());
    ++number;
    if (!line.empty()) return line;
  }
}

bool JsonLines::lists_images(const std::filesystem::path& path, const OpenOptions& options) {
  Lines lines{{path, options}};
  std::string_view first = lines.next(true).value_or("");
  // After a comment or a title, it is still no table. Reading it names that line.
  if (!first.starts_with('{')) first = lines.next(true).value_or("");
  if (!first.starts_with('{')) return false;
  const JsonRow row = JsonRow::parse(first, nullptr, /*allow_exceptions=*/false);
  return row.is_object() && std::ranges::any_of(row, [](const JsonRow& value) {
           return value.is_string() && names_image(scalar_text(value));
         });
}

JsonLines::JsonLines(const std::filesystem::path& path, const OpenOptions& options)
    : lines_{{path, options}} {
  std::map<std::string, bool> holds_nested;
  Lines survey{{path, options}};
  while (const std::optional<std::string_view> line = survey.next()) {
    const JsonRow row = parse_json_row(*line, survey.file.path(), survey.number);
    for (auto item = row.begin(); item != row.end(); ++item)
      holds_nested[item.key()] |= is_nested(*item);
    if (holds_nested.size() > most_json_keys) {
      fail_at_line(survey.file.path(), survey.number,
                   "the rows may have up to 1,024 different keys");
    }
  }
  for (const auto& [key, is_structured] : holds_nested)
    (is_structured ? nested_ : columns_).push_back(key);
}

bool JsonLines::read(TableRow& row) {
  const std::optional<std::string_view> line = lines_.next();
  if (!line) return false;
  const JsonRow object = parse_json_row(*line, path(), lines_.number);
  row = {.first_line = lines_.number, .last_line = lines_.number};
  for (const std::string& column : columns_) {
    const auto value = object.find(column);
    row.cells.push_back(value == object.end() || is_nested(*value) ? "" : cell_text(*value));
  }
  return true;
}

TableHeading JsonLines::read_heading() {
  TableHeading heading;
  read(heading.first_row);
  if (std::ranges::none_of(heading.first_row.cells, names_image)) {
    fail_at(lines_.number, "the key of its image's path holds an object on another line");
  }
  heading.header = {columns_, heading.first_row.first_line};
  return heading;
}

}  // namespace headrace::detail
