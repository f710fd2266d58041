#pragma once

// Arrow's types, and what the libraries that write them say about a column in their metadata.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "headrace/arrow.h"

namespace headrace::detail {

/// A column's type, or that of its parts. It is a copy, so the `ArrowSchema` may be released.
struct ArrowField {
  /// A `date` may have a time of day.
  enum class Type {
    null,
    boolean,
    number,
    decimal,
    date,
    text,
    bytes,
    list,
    structure,
    dictionary,
    unsupported
  };

  /// How the cells of text, bytes and lists are delimited.
  enum class Bounds { offsets, large_offsets, views, fixed };

  std::string name{};
  /// As Arrow writes it, such as "+l"; or the name of an extension type that is not read.
  std::string format{};
  Type type = Type::unsupported;
  /// The type of a number, of a date's ticks, or of a dictionary's indices.
  DType dtype = DType::uint8;
  Bounds bounds = Bounds::fixed;
  /// With fixed bounds, a cell's bytes or a list's elements. For a decimal, its bytes.
  std::int64_t width = 0;
  std::int64_t ticks_per_day = 1;
  /// A decimal's digits after the point.
  int scale = 0;
  /// A list's elements, a structure's members or a dictionary's values.
  std::vector<ArrowField> children{};

  /// For a list of fixed width that is one of Arrow's tensors.
  Shape tensor_shape{};
  /// The name of Hugging Face's feature, such as "Image", and an image's mode, such as "L".
  std::string feature{};
  std::string image_mode{};
  /// Of Hugging Face's `ClassLabel`, whose cells are places in this list, or -1 for no label.
  std::vector<std::string> class_names{};
  /// Whether someone chose a dictionary's values and their order. Otherwise they came by chance.
  bool has_chosen_order = false;
  /// Whether it is a column of a pandas frame, and whether it is that frame's index.
  bool is_from_pandas = false;
  bool is_index = false;

  /// The type of what the cells stand for.
  const ArrowField& values() const { return type == Type::dictionary ? children[0] : *this; }

  /// The type of the innermost elements of lists.
  const ArrowField& leaf() const { return type == Type::list ? children[0].leaf() : *this; }
};

/// Throws `DataError` for `place` if the schema is malformed. A type that is merely not read, even
/// an unknown one, is `unsupported`.
ArrowField parse_field(const ArrowSchema& schema, std::string_view place);

/// As in "list of float32". Types that differ only in how they are stored have the same text.
std::string type_text(const ArrowField& field);

}  // namespace headrace::detail
