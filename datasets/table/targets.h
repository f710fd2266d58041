#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "datasets/table/survey.h"
#include "headrace/datasets.h"
#include "src/base/core/rows.h"
#include "src/stream/table/layout.h"

namespace headrace::detail {

/// Whether a column's name says that it is the target, as "label" does.
bool is_target_name(std::string_view name);

/// The column that has such a name, or else the last. Throws `DataError` if another is as likely.
std::size_t choose_target(std::span<const std::string> names, std::string_view path);

/// Throws the `DataError` for two columns that could each be the target.
[[noreturn]] void refuse_rival_targets(std::string_view path, std::string_view first,
                                       std::string_view second);

/// The ways in which a target column's cells are spelt, until there are too many for classes.
class LabelSurvey {
 public:
  struct Use {
    std::size_t count = 0;
    std::size_t first_line = 0;
  };

  /// The cell must not be missing, and lines must rise.
  void add(const std::string& cell, std::size_t line);
  void merge(const LabelSurvey& other);

  std::size_t size() const { return uses_.size(); }
  bool has_too_many() const;

  /// The different spellings, in the order in which they first come.
  std::vector<std::pair<std::string, Use>> spellings() const;

 private:
  std::unordered_map<std::string, Use> uses_;
  std::size_t bytes_ = 0;
};

/// A row's target as it is stored: a class number, a float32 in the low half, or minus the line
/// that lacks one.
using StoredTarget = std::int64_t;

/// Throws `DataError` if the label is missing.
ArrayRecord target_record(const std::byte* stored, const ColumnOrigin& origin);

/// Turns a target column's cells into class numbers or quantities.
class TargetReader {
 public:
  struct Setting {
    std::string path;
    /// The target column's name; empty for LIBSVM's text.
    std::string name;
    const OpenOptions& options;
    /// The training data's layout, or null.
    const TableLayout* known;
    bool is_forced_text = false;
    DecimalMarks marks{};
    /// Whether errors give rows from 0 in place of lines, for a table that is no text.
    bool counts_rows = false;
  };

  /// Chooses the task and the classes. Throws `DataError` for a cell that does not suit them.
  TargetReader(const ColumnSurvey& column, const LabelSurvey& labels, const Setting& setting);

  /// The class names; none for quantities.
  const std::vector<std::string>& classes() const { return classes_; }
  const ColumnOrigin& origin() const { return origin_; }
  bool is_text() const { return is_text_; }
  SourceSpec spec() const { return {"targets", classes_.empty() ? DType::float32 : DType::int64}; }

  /// An empty cell is a missing one. Throws `DataError`. Any threads may call it.
  StoredTarget read(const std::string& cell, std::size_t line) const;

 private:
  void find_number_classes(const ColumnSurvey& column, const LabelSurvey& labels, bool is_asked);
  void find_word_classes(const ColumnSurvey& column, const LabelSurvey& labels, bool is_forced);
  void number_labels(const LabelSurvey& labels, bool rounds_ids);

  ColumnOrigin origin_;
  bool is_text_ = false;
  char mark_ = '.';
  std::vector<std::string> classes_;
  std::unordered_map<std::string, std::int64_t> label_of_;
};

/// For a file that gave other rows in its second pass than in its first.
[[noreturn]] void fail_changed(std::string_view path);

}  // namespace headrace::detail
