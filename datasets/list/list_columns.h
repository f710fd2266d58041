#pragma once

#include <cstddef>
#include <optional>

#include "datasets/text/table_reader.h"
#include "headrace/datasets.h"

namespace headrace::detail {

/// What each column of a list of images is for.
struct ListColumns {
  std::size_t path = 0;
  std::optional<std::size_t> label{};
  std::optional<std::size_t> split{};
  /// Whether the header calls that column what labels are usually called.
  bool is_label_named = false;
};

/// By `options`, else by the usual names, else by what is left. The first row must have an image's
/// path. Throws if the labels could be in any of several columns.
ListColumns find_columns(const TableReader& table, const TableHeading& heading,
                         const ImageListOptions& options);

}  // namespace headrace::detail
