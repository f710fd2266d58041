#pragma once

// What becomes of each column. The docstring of Python's `ArrowDataset` states the rules.

#include <optional>
#include <string>
#include <vector>

#include "datasets/arrow/input.h"
#include "headrace/account.h"

namespace headrace::detail {

struct ArrowColumn {
  /// A `scalar` is one number, date, flag or text, and an `array` is lists of numbers. The two
  /// kinds of image are files' bytes, which may be given by a path instead, and paths alone.
  enum class Role { scalar, array, bytes, image, image_path, unsupported };

  /// Its place in the batches.
  std::size_t number = 0;
  std::string name{};
  Role role = Role::scalar;
  /// The name of its source, unless it is part of a table.
  std::string source{};

  bool holds_images() const { return role == Role::image || role == Role::image_path; }
};

struct ArrowPlan {
  bool is_table = false;
  /// The columns that are read, with the target.
  std::vector<ArrowColumn> columns{};
  /// Its place among `columns`. It is not chosen here for a table that has a layout.
  std::optional<std::size_t> target{};
  /// The account so far: the format, the split and what is passed over.
  Account account{};
};

/// A column's name as a table's header would give it.
std::string column_name(const ArrowInput& input, std::size_t column);

/// Whether a column of images is named as masks or depth maps are.
bool is_named_as_annotation(std::string_view name);

/// Throws `DataError` for a type that is not read or for a question, and `UsageError` for options
/// that name no column.
ArrowPlan plan_columns(const ArrowInput& input, const OpenOptions& options,
                       const ArrowOptions& arrow, Account account);

}  // namespace headrace::detail
