#pragma once

#include <string>

#include <nlohmann/json.hpp>

namespace headrace::cli {

/// A report as it is printed. Names of any bytes stay different, and cannot steer a terminal.
std::string report_text(const nlohmann::ordered_json& json);

}  // namespace headrace::cli
