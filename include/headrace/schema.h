#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "headrace/tensor.h"

namespace headrace {

/// Stands in a `SourceSpec` for an axis whose length differs between examples.
inline constexpr std::int64_t varying = -1;

/// What one example holds under one name.
struct SourceSpec {
  std::string name{};
  DType dtype = DType::float32;
  /// One example's shape, without the batch axis.
  Shape shape{};
  /// Whether the `varying` axes differ only from batch to batch, as after `Padding`.
  bool is_padded = false;
  /// For int64 ids, such as an embedding looks up: they are from 0 to below this. Otherwise 0.
  std::int64_t id_count = 0;
  /// Whether the channels are on the last axis, as after `ChannelsLast`.
  bool is_channels_last = false;
  /// For a vector of a table's columns, or of what was made of them: each element's name.
  std::vector<std::string> columns{};

  /// Whether no axis is `varying`.
  bool has_fixed_shape() const;

  /// Whether batches hold this source as a `RaggedTensor`.
  bool is_ragged() const { return !is_padded && !has_fixed_shape(); }

  friend bool operator==(const SourceSpec& left, const SourceSpec& right) = default;
};

/// What the examples of a data set or a stream hold.
struct Schema {
  std::vector<SourceSpec> sources{};
  /// The class names in label order; empty where `targets` are not class numbers.
  std::vector<std::string> classes{};

  bool contains(std::string_view name) const;

  /// The source called `name`; an unknown one is a `UsageError`.
  const SourceSpec& operator[](std::string_view name) const;

  friend bool operator==(const Schema& left, const Schema& right) = default;
};

/// As in "features: uint8 (3, ?, ?)".
std::string to_string(const SourceSpec& source);

}  // namespace headrace
