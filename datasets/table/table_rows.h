#pragma once

// A table's rows, whatever they were read from. They have one width: eight bytes for each number,
// then for each text's key, and then for the target.

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "datasets/table/reading.h"
#include "datasets/table/row_store.h"

namespace headrace::detail {

std::size_t row_bytes(const TableReading& reading);

/// A text column's distinct cells, until they outgrow its share of the memory for all of them.
class KeptWords {
 public:
  explicit KeptWords(std::size_t text_columns);

  bool has_room() const { return bytes_ <= limit_; }
  bool wants(std::uint64_t key) const { return has_room() && !words_.contains(key); }
  void add(std::uint64_t key, std::string_view word);
  Words take() { return std::move(words_); }

 private:
  std::size_t limit_;
  std::size_t bytes_ = 0;
  Words words_;
};

/// `words` has those of each of the reading's texts, and is emptied.
TableFacts table_facts(const TableReading& reading, std::span<KeptWords> words,
                       const TableOptions& options);

/// Names the target in errors. Without a target, it has only the path.
ColumnOrigin target_origin(const TableReading& reading, const std::string& path);

Dataset stored_table(const TableReading& reading, const std::string& path, TableFacts facts,
                     RowStore rows);

}  // namespace headrace::detail
