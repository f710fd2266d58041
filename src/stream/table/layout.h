#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace headrace::detail {

/// What another file must share with a table to give the same sources.
struct TableLayout {
  struct Column {
    std::string name{};
    bool is_text = false;

    friend bool operator==(const Column& left, const Column& right) = default;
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

  bool is_libsvm() const { return id_count > 0; }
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
};

}  // namespace headrace::detail
