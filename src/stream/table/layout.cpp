#include "src/stream/table/layout.h"

#include <nlohmann/json.hpp>

#include "src/base/core/fail.h"

namespace headrace::detail {
namespace {

constexpr int layout_version = 1;

/// A plain conversion would also take a fraction, a sign, or a number past the type's range.
std::int64_t whole_number_in(const nlohmann::json& json, const char* field) {
  const nlohmann::json& value = json.at(field);
  if (value.is_number_unsigned() && value.get<std::int64_t>() >= 0) return value;
  fail<DataError>("table layout: it is damaged: its {} is no whole number", field);
}

TableLayout layout_from(const nlohmann::json& json) {
  if (const auto version = whole_number_in(json, "version"); version != layout_version) {
    fail<DataError>("table layout: it has version {}, and this release reads version {}", version,
                    layout_version);
  }
  TableLayout layout{.classes = json.at("classes"),
                     .missing = json.at("missing"),
                     .has_header = json.at("has_header"),
                     .separator = json.at("separator").get<std::string>()[0],
                     .id_count = whole_number_in(json, "id_count")};
  if (const std::string mark = json.at("decimal_mark"); !mark.empty())
    layout.decimal_mark = mark[0];
  for (const nlohmann::json& column : json.at("columns")) {
    if (column.value("is_target", false)) layout.target = layout.columns.size();
    layout.columns.push_back({column.at("name"), column.at("is_text")});
  }
  if (layout.is_libsvm() != layout.columns.empty()) {
    fail<DataError>("table layout: it is damaged: expected either columns or an id_count");
  }
  if (layout.target && layout.columns.size() == 1) {
    fail<DataError>("table layout: it is damaged: it has no column but its target");
  }
  return layout;
}

}  // namespace

std::string layout_text(const TableLayout& layout) {
  nlohmann::json columns = nlohmann::json::array();
  for (const TableLayout::Column& column : layout.columns) {
    columns.push_back({{"name", column.name}, {"is_text", column.is_text}});
  }
  if (layout.target) columns[*layout.target]["is_target"] = true;
  const nlohmann::json json = {
      {"version", layout_version},
      {"columns", columns},
      {"classes", layout.classes},
      {"missing", layout.missing},
      {"has_header", layout.has_header},
      {"separator", std::string(1, layout.separator)},
      {"decimal_mark", layout.decimal_mark ? std::string(1, *layout.decimal_mark) : ""},
      {"id_count", layout.id_count}};
  return json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

TableLayout parse_layout(std::string_view text) {
  try {
    return layout_from(nlohmann::json::parse(text));
  } catch (const nlohmann::json::exception& error) {
    fail<DataError>("table layout: it is damaged: {}", error.what());
  }
}

}  // namespace headrace::detail
