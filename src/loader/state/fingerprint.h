#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "src/stream/reader.h"

namespace headrace::detail {

/// Tells data sets apart. Saved states hold it, so neither part may ever change.
struct Fingerprint {
  /// A hash of the size and schema, the keys of up to 4,096 examples, the labels of 64, and all of
  /// 3. It is the same for a folder and its pack, wherever they are.
  std::uint64_t sample = 0;
  /// For each source, a hash of all of its values, if those are in memory or are a table's targets.
  std::vector<std::optional<std::uint64_t>> sources{};
};

Fingerprint fingerprint(const Reader& reader);

}  // namespace headrace::detail
