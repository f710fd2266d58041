#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "headrace/batch.h"
#include "src/base/core/keys.h"

namespace headrace::detail {

/// What a `Batch` holds.
struct BatchContents {
  std::vector<Source> sources{};
  std::size_t size = 0;
  /// Makes the keys from `indices` when they are asked for. Without it, they are the row numbers.
  std::shared_ptr<const Keys> keys{};
  std::vector<std::size_t> indices{};
};

/// The number of rows that all `sources` have. No sources, a repeated name or differing numbers are
/// a `UsageError` from `operation`.
std::size_t common_rows(const std::vector<Source>& sources, std::string_view operation);

}  // namespace headrace::detail
