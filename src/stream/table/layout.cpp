#include "src/stream/table/layout.h"

#include <algorithm>

#include <nlohmann/json.hpp>

#include "src/base/core/fail.h"
#include "src/base/text/cells.h"

namespace headrace::detail {
namespace {

/// A plain conversion would also take a fraction, a sign, or a number past the type's range.
std::int64_t whole_number_in(const nlohmann::json& json, const char* field) {
  const nlohmann::json& value = json.at(field);
  if (value.is_number_unsigned() && value.get<std::int64_t>() >= 0) return value;
  fail<DataError>("table layout: it is damaged: its {} is no whole number", field);
}

TableLayout::Column column_from(const nlohmann::json& json) {
  TableLayout::Column column{.name = json.at("name"),
                             .is_text = json.at("is_text"),
                             .is_date = json.value("is_date", false),
                             .has_na_word = json.value("has_na_word", false),
                             .currency = json.value("currency", "")};
  if (json.contains("day_first")) column.day_first = json.at("day_first").get<bool>();
  return column;
}

nlohmann::json column_json(const TableLayout::Column& column) {
  nlohmann::json json = {{"name", column.name}, {"is_text", column.is_text}};
  if (column.is_date) json["is_date"] = true;
  if (column.day_first) json["day_first"] = *column.day_first;
  if (column.has_na_word) json["has_na_word"] = true;
  if (!column.currency.empty()) json["currency"] = column.currency;
  return json;
}

TableLayout layout_from(const nlohmann::json& json) {
  const std::int64_t version = whole_number_in(json, "version");
  if (version != 1 && version != 2) {
    fail<DataError>("table layout: it has version {}, and this release reads versions 1 and 2",
                    version);
  }
  TableLayout layout{.classes = json.at("classes"),
                     .missing = json.at("missing"),
                     .has_header = json.at("has_header"),
                     .separator = json.at("separator").get<std::string>()[0],
                     .id_count = whole_number_in(json, "id_count"),
                     .usual_missing = json.value("usual_missing", true),
                     .version = static_cast<int>(version)};
  if (const std::string mark = json.at("decimal_mark"); !mark.empty())
    layout.decimal_mark = mark[0];
  if (json.contains("has_quotes")) layout.has_quotes = json.at("has_quotes").get<bool>();
  for (const nlohmann::json& column : json.at("columns")) {
    if (column.value("is_target", false)) layout.target = layout.columns.size();
    layout.columns.push_back(column_from(column));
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

bool TableLayout::is_missing(std::string_view cell, bool has_na_word) const {
  if (usual_missing && !(has_na_word && cell == "NA")) return detail::is_missing(cell, missing);
  return cell.empty() || std::ranges::find(missing, cell) != missing.end();
}

std::string layout_text(const TableLayout& layout) {
  nlohmann::json columns = nlohmann::json::array();
  for (const TableLayout::Column& column : layout.columns) columns.push_back(column_json(column));
  if (layout.target) columns[*layout.target]["is_target"] = true;
  nlohmann::json json = {
      {"version", layout.version},
      {"columns", columns},
      {"classes", layout.classes},
      {"missing", layout.missing},
      {"has_header", layout.has_header},
      {"separator", std::string(1, layout.separator)},
      {"decimal_mark", layout.decimal_mark ? std::string(1, *layout.decimal_mark) : ""},
      {"id_count", layout.id_count}};
  if (!layout.usual_missing) json["usual_missing"] = false;
  if (layout.has_quotes) json["has_quotes"] = *layout.has_quotes;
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
