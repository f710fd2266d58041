#pragma once

#include <string>
#include <vector>

namespace headrace::detail {

/// The key `names` of Ultralytics' `data.yaml`: a list, or a map from the numbers 0, 1 and so on,
/// in brackets or with a line for each. Empty if there is no such key. Throws `DataError`.
std::vector<std::string> yaml_names(const std::string& text, const std::string& path);

}  // namespace headrace::detail
