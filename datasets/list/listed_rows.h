#pragma once

#include <optional>

#include "datasets/list/bare_ids.h"
#include "datasets/text/table_reader.h"

namespace headrace::detail {

/// What is known of a list beyond its rows.
struct ListReading {
  ImageListOptions options{};
  /// For a list whose images are named without their extensions.
  std::optional<BareIds> ids{};
  /// Whether a path's first folder may name its split, as in Hugging Face's `metadata.csv`.
  bool has_split_folders = false;
  /// What the caller has found out, which the list's own account starts from.
  Account account{};
};

/// Reads the rest of a list of images, whose first row has been found.
Dataset open_rows(RowReader& table, TableHeading heading, const OpenOptions& options,
                  const ListReading& reading);

}  // namespace headrace::detail
