#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace headrace::detail {

/// Features that are still bytes, with the floats that they stand for.
struct ByteFeatures {
  /// The examples end to end.
  std::span<const std::uint8_t> bytes{};
  /// 256 floats for each channel. It stays in the host's memory.
  std::span<const float> tables{};
  /// The byte at `place` belongs to the channel `place / channel_run % channels`.
  std::size_t channel_run = 1;
};

/// What a batch gives one layer, or the loss, with the examples end to end. The ids are in range.
struct SourceView {
  /// Features, the weights of the ids, or float targets.
  std::span<const float> values{};
  /// Ids, or class numbers.
  std::span<const std::int64_t> ids{};
  /// Where each example's ids start, and where the last one's end; empty if all have equally many.
  std::span<const std::int64_t> offsets{};
  /// In place of `values`, only for a back end that `prefers_bytes`.
  ByteFeatures as_bytes{};
};

/// A checked batch, in the host's memory or in a back end's. It owns nothing.
struct BatchView {
  std::size_t examples = 0;
  /// In the order of `NetworkPlan::inputs`.
  std::vector<SourceView> inputs{};
  SourceView targets{};
};

}  // namespace headrace::detail
