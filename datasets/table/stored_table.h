#pragma once

#include <optional>
#include <string>

#include <fmt/core.h>

#include "datasets/table/row_store.h"
#include "src/stream/table/layout.h"

namespace headrace::detail {

/// What the readers of tables and of LIBSVM's text share.
class StoredTable : public Reader {
 public:
  StoredTable(std::size_t size, Schema schema, std::string path, TableFacts facts, RowStore rows)
      : Reader(size, std::move(schema)),
        path_(std::move(path)),
        facts_(std::move(facts)),
        rows_(std::move(rows)) {}

  std::string key(std::size_t index) const final { return std::to_string(index); }
  std::string origin(std::size_t index) const final {
    return fmt::format("{}, row {}", path_, index);
  }
  bool is_in_memory(std::size_t /*source*/) const final { return rows_.is_in_memory(); }
  const TableFacts* table(std::size_t /*index*/) const final { return &facts_; }

 protected:
  const std::string& path() const { return path_; }
  const RowStore& rows() const { return rows_; }

 private:
  std::string path_;
  TableFacts facts_;
  RowStore rows_;
};

}  // namespace headrace::detail
