#include "datasets/arrow/metadata.h"

#include <algorithm>
#include <cstring>
#include <map>

#include <nlohmann/json.hpp>

#include "src/base/core/elements.h"
#include "src/base/core/fail.h"
#include "src/base/text/cells.h"

namespace headrace::detail {
namespace {

using Json = nlohmann::json;

/// A count of pairs comes first. Each key and each value has its length before it.
std::map<std::string_view, std::string_view> metadata_pairs(const char* at,
                                                            std::string_view place) {
  const auto take_length = [&] {
    std::int32_t length = 0;
    std::memcpy(&length, at, sizeof length);
    at += sizeof length;
    if (length < 0) fail<DataError>("{}: its Arrow metadata has a negative length", place);
    return static_cast<std::size_t>(length);
  };
  const auto take_text = [&] {
    const std::size_t length = take_length();
    at += length;
    return std::string_view(at - length, length);
  };
  std::map<std::string_view, std::string_view> pairs;
  for (std::size_t left = take_length(); left > 0; --left) {
    const std::string_view key = take_text();
    pairs[key] = take_text();
  }
  return pairs;
}

/// Copying a deeply nested value would overflow the stack.
Json parse_metadata(std::string_view text, std::string_view place) {
  return Json::parse(text, [&](int depth, Json::parse_event_t /*event*/, const Json& /*value*/) {
    if (depth > 256) fail<DataError>("{}: its Arrow metadata nests over 256 deep", place);
    return true;
  });
}

void apply_tensor(const Json& tensor, ArrowField& field, std::string_view place) {
  field.tensor_shape = tensor.at("shape").get<Shape>();
  double elements = 1;
  for (const std::int64_t length : field.tensor_shape) {
    elements *= length < 0 ? no_number : static_cast<double>(length);
  }
  if (!field.format.starts_with("+w:") || elements != static_cast<double>(field.width)) {
    fail<DataError>("{}: the column {} is said to have the shape {}, which its cells do not fit",
                    place, quoted_cell(field.name), shape_text(field.tensor_shape));
  }
  const Json order = tensor.value("permutation", Json());
  if (order.is_array() && !std::ranges::is_sorted(order.get<Shape>())) {
    field.type = ArrowField::Type::unsupported;
  }
}

/// The cells of any other extension type may stand for anything, as pandas's periods do.
bool means_what_is_stored(std::string_view extension) {
  return extension.empty() || extension == "arrow.json" || extension == "arrow.uuid" ||
         extension.starts_with("datasets.features.features.Array");
}

void apply_feature(const Json& feature, ArrowField& field) {
  if (field.type == ArrowField::Type::list) {
    // Older releases wrote a list's feature in brackets.
    if (feature.is_array() && !feature.empty()) apply_feature(feature[0], field.children[0]);
    if (feature.contains("feature")) apply_feature(feature["feature"], field.children[0]);
    return;
  }
  if (!feature.contains("_type") || !feature["_type"].is_string()) return;
  field.feature = feature["_type"];
  if (feature.contains("mode") && feature["mode"].is_string()) field.image_mode = feature["mode"];
  // Metadata outlives a change of the column's type by another library.
  const bool has_integers = field.type == ArrowField::Type::number && !is_floating(field.dtype);
  if (field.feature == "ClassLabel" && has_integers) field.class_names = feature.at("names");
}

void apply_hugging_face(const Json& json, ArrowField& table) {
  const Json features = json.value("/info/features"_json_pointer, Json());
  for (ArrowField& column : table.children) {
    if (features.contains(column.name)) apply_feature(features[column.name], column);
  }
}

void apply_pandas(const Json& json, ArrowField& table) {
  const Json& index = json.at("index_columns");
  for (ArrowField& column : table.children) {
    column.is_from_pandas = true;
    column.is_index = std::find(index.begin(), index.end(), column.name) != index.end();
    // A Categorical's categories are sorted, or else in the order that they were given in.
    column.has_chosen_order = column.type == ArrowField::Type::dictionary;
  }
}

/// Of what pandas wrote, only the index is wanted. The frame's attributes may hold a NaN, which
/// Python writes and JSON does not allow.
std::string without_non_numbers(std::string_view text) {
  std::string json(text);
  for (const std::string_view word : {" NaN", " Infinity", " -Infinity"}) {
    for (std::size_t at = 0; (at = json.find(word, at)) != std::string::npos; ++at) {
      const char after = json[at + word.size()];
      if (after == ',' || after == '}' || after == ']') json.replace(at, word.size(), " 0");
    }
  }
  return json;
}

}  // namespace

void apply_metadata(const char* metadata, ArrowField& field, std::string_view place) {
  if (metadata == nullptr) return;
  auto pairs = metadata_pairs(metadata, place);
  try {
    const std::string_view extension = pairs["ARROW:extension:name"];
    if (extension == "arrow.fixed_shape_tensor") {
      apply_tensor(parse_metadata(pairs["ARROW:extension:metadata"], place), field, place);
    } else if (!means_what_is_stored(extension)) {
      field.type = ArrowField::Type::unsupported;
      field.format = extension;
    }
    if (field.type != ArrowField::Type::structure) return;
    if (pairs.contains("huggingface")) {
      apply_hugging_face(parse_metadata(pairs["huggingface"], place), field);
    }
    if (pairs.contains("pandas")) {
      apply_pandas(parse_metadata(without_non_numbers(pairs["pandas"]), place), field);
    }
  } catch (const Json::exception& error) {
    fail<DataError>("{}: its Arrow metadata is damaged: {}", place, error.what());
  }
}

}  // namespace headrace::detail
