#pragma once

#include <cstddef>
#include <map>
#include <string>

#include "headrace/tensor.h"

namespace headrace::detail {

/// The last lookup of a fused pass, for a consumer that takes the bytes and does it elsewhere.
struct ByteTable {
  /// 256 float32 for each channel.
  Tensor values{};
  /// In a batch, the byte at `place` belongs to the channel `place / channel_run % channels`.
  std::size_t channel_run = 1;

  bool operator==(const ByteTable& other) const = default;
};

/// By the names of their sources.
using ByteTables = std::map<std::string, ByteTable>;

}  // namespace headrace::detail
