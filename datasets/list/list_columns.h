#pragma once

#include <cstddef>
#include <optional>
#include <utility>
#include <vector>

#include "datasets/text/table_reader.h"
#include "headrace/datasets.h"

namespace headrace::detail {

/// Whether a cell is an image's path or URL, by its extension.
bool names_image(std::string_view cell);

/// What each column of a list of images is for.
struct ListColumns {
  std::size_t path = 0;
  std::optional<std::size_t> label{};
  std::optional<std::size_t> split{};
  std::optional<std::size_t> caption{};
  /// More columns of image files, such as masks, with what they are.
  std::vector<std::pair<std::size_t, SourceKind>> pictures{};
  /// For tags that have a column each, of 0 or -1 and 1. There is then no `label`.
  std::vector<std::size_t> flags{};
  /// Whether the header calls `label` what labels are usually called.
  bool is_label_named = false;
  /// The columns that are not read, but for row numbers and empty ones.
  std::vector<std::size_t> unread{};
};

/// In a list with spaces between its cells, a header that has a name too few lacks that of the
/// paths at the start. This moves the names over their columns.
void align_header(const RowReader& table, TableHeading& heading);

/// By `names`, else by the usual names, else by what is left. The first row must have an image's
/// path, unless `ids` is the column of their bare names. Throws if the labels could be in any of
/// several columns. Beside labels, masks and captions are read only if they are the format.
ListColumns find_columns(const RowReader& table, const TableHeading& heading,
                         const ImageListOptions& names, const OpenOptions& options,
                         std::optional<std::size_t> ids = {});

}  // namespace headrace::detail
