#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace headrace::detail {

/// What a batch gives one layer, or the loss, with the examples end to end. The ids are in range.
struct SourceView {
  /// Features, the weights of the ids, or float targets.
  std::span<const float> values{};
  /// Ids, or class numbers.
  std::span<const std::int64_t> ids{};
  /// Where each example's ids start, and where the last one's end; empty if all have equally many.
  std::span<const std::int64_t> offsets{};
};

/// A checked batch, in the host's memory or in a back end's. It owns nothing.
struct BatchView {
  std::size_t examples = 0;
  /// In the order of `NetworkPlan::inputs`.
  std::vector<SourceView> inputs{};
  SourceView targets{};
};

}  // namespace headrace::detail
