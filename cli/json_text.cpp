#include "json_text.h"

#include "headrace/printable.h"

namespace headrace::cli {
namespace {

nlohmann::ordered_json as_unicode(const nlohmann::ordered_json& json) {
  if (json.is_string()) return unicode_text(json.get<std::string>());
  if (!json.is_structured()) return json;
  nlohmann::ordered_json result(json.type());
  for (const auto& [key, value] : json.items()) {
    if (json.is_array()) {
      result.push_back(as_unicode(value));
    } else {
      result[unicode_text(key)] = as_unicode(value);
    }
  }
  return result;
}

}  // namespace

std::string report_text(const nlohmann::ordered_json& json) {
  constexpr bool only_ascii = true;
  return as_unicode(json).dump(2, ' ', only_ascii) + '\n';
}

}  // namespace headrace::cli
