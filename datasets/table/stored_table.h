#pragma once

#include <optional>
#include <string>

#include <fmt/format.h>

#include "datasets/table/row_store.h"
#include "datasets/table/survey.h"
#include "src/stream/table/layout.h"

namespace headrace::detail {

/// What the readers of tables and of LIBSVM's text share.
class StoredTable : public Reader {
 public:
  StoredTable(std::size_t size, Schema schema, Account account, ColumnOrigin target,
              TableFacts facts, RowStore rows)
      : Reader(size, std::move(schema), std::move(account)),
        target_(std::move(target)),
        facts_(std::move(facts)),
        rows_(std::move(rows)) {}

  std::string key(std::size_t index) const final { return std::to_string(index); }
  std::string origin(std::size_t index) const final {
    return fmt::format("{}, row {}", target_.path, index);
  }
  bool is_in_memory(std::size_t /*source*/) const final { return rows_.memory() != nullptr; }
  const TableFacts* table(std::size_t /*index*/) const final { return &facts_; }

 protected:
  const ColumnOrigin& target() const { return target_; }
  const RowStore& rows() const { return rows_; }

 private:
  /// Names the target column in errors. Without targets, it has only the path.
  ColumnOrigin target_;
  TableFacts facts_;
  RowStore rows_;
};

}  // namespace headrace::detail
