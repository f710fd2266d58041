#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "headrace/batch.h"

namespace headrace::detail {

/// What a `Batch` holds.
struct BatchContents {
  std::vector<Source> sources;
  std::size_t size = 0;
  /// The keys are made only when asked for. Without this, they are the row numbers.
  std::function<std::vector<std::string>()> keys;
};

/// The number of rows that all `sources` have. No sources, a repeated name or differing numbers are
/// a `UsageError` from `operation`.
std::size_t common_rows(const std::vector<Source>& sources, std::string_view operation);

}  // namespace headrace::detail
