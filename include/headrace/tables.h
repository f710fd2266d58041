#pragma once

#include <cstddef>
#include <filesystem>
#include <iosfwd>
#include <string>
#include <vector>

#include "headrace/datasets.h"
#include "headrace/pipeline.h"

namespace headrace {

/// A CSV or TSV file, gzipped or not, read as `options.table` says. Its sources, where it has such
/// columns, are:
///
/// - `numbers`: float64, with NaN for a missing cell, and dates as days since 1970;
/// - `texts`: int64, with each cell's XXH64, or 0 for a missing one;
/// - `targets`: an int64 class number, or a float32 quantity.
///
/// `table_transformers.h` makes a model's inputs of them. A row without a label is a bad example.
class TableDataset : public Dataset {
 public:
  explicit TableDataset(const std::filesystem::path& file, const OpenOptions& options = {});
};

/// LIBSVM's text, gzipped or not. A line's indices are the ragged int64 `wide`, and its values the
/// float32 `wide_weights`. Indices past those of `options.table.layout` are left out.
class LibsvmDataset : public Dataset {
 public:
  explicit LibsvmDataset(const std::filesystem::path& file, const OpenOptions& options = {});
};

/// How a table or a LIBSVM file was read, as versioned JSON for `TableOptions::layout`: its
/// columns, their types, the target and the classes. It serves for a part or a pack of one too, and
/// is empty for any other data.
std::string table_layout(const Dataset& dataset);

struct ColumnChoice {
  std::string name{};
  /// What is made of the column, as in "standardized" or "left out: constant".
  std::string use{};
};

struct Preprocessing {
  /// The transformers, which are still to be given to `fit`.
  Pipeline pipeline{};
  /// Every column, in the file's order and with the target.
  std::vector<ColumnChoice> columns{};
};

/// Looks through a table's training data, and chooses what to make of each column. The pipeline
/// gives `features`, `categories` and `wide`, as far as there are columns for them, and ends in
/// `StandardizeTargets` if the targets are quantities. No usable column is a `DataError`.
Preprocessing choose_preprocessing(const Dataset& train);

/// Writes a line for each use, with its columns, and with names made safe for a terminal.
std::ostream& operator<<(std::ostream& out, const Preprocessing& preprocessing);

}  // namespace headrace
