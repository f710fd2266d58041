#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "headrace/datasets.h"

namespace headrace::detail {

/// What another file must share with a table to give the same sources.
struct TableLayout {
  struct Column {
    std::string name{};
    bool is_text = false;
    /// Its numbers are days. `day_first` settles "01/02/2024" in a file that does not tell.
    bool is_date = false;
    std::optional<bool> day_first{};
    /// Whether "NA" is a word in it, and no mark of a missing cell.
    bool has_na_word = false;
    /// The sign that its numbers have, if any.
    std::string currency{};

    /// Whether their cells go to the same source, and mean the same there.
    friend bool operator==(const Column& left, const Column& right) {
      return left.name == right.name && left.is_text == right.is_text &&
             left.is_date == right.is_date;
    }
  };

  /// In the file's order, with the target. LIBSVM's text has none.
  std::vector<Column> columns{};
  std::optional<std::size_t> target{};
  /// Empty if the targets are quantities.
  std::vector<std::string> classes{};
  std::vector<std::string> missing{};
  bool has_header = false;
  /// These two settle what "1.234" is, in a file with the same separator that does not tell.
  char separator = ',';
  std::optional<char> decimal_mark{};
  /// For LIBSVM's text, the highest index and one. Otherwise 0.
  std::int64_t id_count = 0;
  bool usual_missing = true;
  /// As the options gave it, for files whose options do not.
  std::optional<bool> has_quotes{};
  /// Version 1 keeps no-break spaces and totals, and rounds long labels, as its models expect.
  int version = 2;

  bool is_libsvm() const { return id_count > 0; }
  bool is_missing(std::string_view cell, bool has_na_word) const;
};

/// JSON, which checkpoints and packs keep, so every release must read what an earlier one wrote.
std::string layout_text(const TableLayout& layout);

/// Throws `DataError`.
TableLayout parse_layout(std::string_view text);

/// A text column's distinct cells, by their keys.
using Words = std::unordered_map<std::uint64_t, std::string>;

/// What a table knows beyond its schema.
struct TableFacts {
  TableLayout layout{};
  /// By the column's name. One with too many to keep is absent.
  std::unordered_map<std::string, Words> words{};
  /// Whether it was opened for a model that was fitted to other data, and must know its words.
  bool expects_known_words = false;
};

inline bool expects_known_words(const TableOptions& options) {
  return !options.layout.empty() && !options.allow_unknown_words;
}

}  // namespace headrace::detail
