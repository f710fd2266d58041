#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "headrace/tensor.h"

namespace headrace {

/// Stands in a `SourceSpec` for an axis whose length differs between examples.
inline constexpr std::int64_t varying = -1;

/// What a source means, which decides what transformers do to it. `Declare` states the rules.
enum class SourceKind {
  /// Resampled by geometric transformers, and changed by those of color and values.
  image,
  /// Class numbers for each pixel. They move with their image, and are never blended.
  mask,
  /// A quantity for each pixel. It moves with its image, and is resampled as that is.
  depth,
  /// (count, 4), or (4) for a single one.
  boxes,
  /// x and y at the start of the last axis. More numbers there, such as a visibility, are kept.
  points,
  label,
  text,
  other,
  /// Nothing was declared, and its name, type and shape do not tell.
  unknown
};

/// The meaning of a box's four numbers: corners, a corner and the size, or the centre and the size.
/// They are in pixels, or with `relative` in fractions of the image's width and height.
enum class BoxFormat {
  xyxy,
  xywh,
  cxcywh,
  yxyx,
  relative_xyxy,
  relative_xywh,
  relative_cxcywh,
  relative_yxyx
};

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
  /// Where it is not declared, data sets and streams fill it in from the name, type and shape.
  std::optional<SourceKind> kind{};
  /// The image that it annotates, or the boxes for which it has a row each. Data sets and streams
  /// fill this in too.
  std::string belongs_to{};
  BoxFormat box_format = BoxFormat::xyxy;
  /// Whether it annotates its image as that is shown, and not as it is stored before its EXIF
  /// orientation is applied. By default boxes and points do not, and a mask's shape tells.
  std::optional<bool> is_upright{};

  /// Whether no axis is `varying`.
  bool has_fixed_shape() const;

  /// Whether batches hold this source as a `RaggedTensor`.
  bool is_ragged() const { return !is_padded && !has_fixed_shape(); }

  /// `kind` and the members after it count only if both sides have a kind.
  friend bool operator==(const SourceSpec& left, const SourceSpec& right);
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

/// As in "mask".
std::string_view to_string(SourceKind kind);

/// As in "features: uint8 (3, ?, ?)".
std::string to_string(const SourceSpec& source);

}  // namespace headrace
