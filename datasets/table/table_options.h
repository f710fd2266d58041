#pragma once

#include <filesystem>
#include <optional>

#include "headrace/datasets.h"
#include "src/stream/table/layout.h"

namespace headrace::detail {

/// Checks the options, and gives the layout among them if there is one. Throws `UsageError`, or
/// `DataError` for a layout of the other format.
std::optional<TableLayout> known_layout(const std::filesystem::path& path,
                                        const OpenOptions& options, bool is_libsvm);

/// Adds to `options` the training data's marks of missing cells, and its rule for quotes.
void read_cells_alike(const TableLayout& layout, TableOptions& options);

/// For data that was not parsed as a table, such as a pack: throws unless it is as `options` ask.
void expect_table_options_met(const Dataset& dataset, const std::filesystem::path& path,
                              const TableOptions& options);

}  // namespace headrace::detail
