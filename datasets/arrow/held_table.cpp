#include "datasets/arrow/held_table.h"

#include <bit>

#include "datasets/arrow/table_cells.h"
#include "src/base/core/access.h"

namespace headrace::detail {
namespace {

class HeldTable final : public Reader {
 public:
  HeldTable(const ArrowInput& input, const ArrowPlan& plan, TableReading reading, TableFacts facts,
            std::vector<StoredTarget> targets)
      : Reader(reading.rows, reading.schema(), reading.account),
        batches_(input.held()),
        columns_(plan.columns),
        target_(target_origin(reading, input.name())),
        reading_(std::move(reading)),
        facts_(std::move(facts)),
        cells_(reading_.layout),
        targets_(std::move(targets)) {}

  std::string key(std::size_t index) const override { return std::to_string(index); }
  std::string origin(std::size_t index) const override {
    return fmt::format("{}, row {}", target_.path, index);
  }
  bool is_in_memory(std::size_t /*source*/) const override { return true; }
  const TableFacts* table(std::size_t /*index*/) const override { return &facts_; }

  Record fetch(std::size_t index, std::size_t source, const Fetch& fetch) const override {
    const SourceSpec& spec = schema().sources[source];
    if (spec.shape.empty()) {
      return target_record(reinterpret_cast<const std::byte*>(&targets_[index]), target_);
    }
    const bool are_numbers = spec.dtype == DType::float64;
    const auto& wanted = are_numbers ? reading_.numbers : reading_.texts;
    const auto values = fetch.scratch().allocate<std::uint64_t>(wanted.size());
    const ArrowRow row = (*batches_)[index];
    const auto cells = fetch.scratch().allocate<ArrowCell>(wanted.size());
    std::string text;
    std::size_t place = 0;
    try {
      // Each column is far from the others in memory, so all the words are sent for first.
      for (; place < wanted.size(); ++place) {
        const ArrowCell& cell = cells[place] = row[columns_[wanted[place].cell].number];
        if (cell.type() == ArrowField::Type::text && !cell.is_null()) {
          __builtin_prefetch(cell.bytes().data());
        }
      }
      for (place = 0; place < wanted.size(); ++place) {
        const ArrowCell& cell = cells[place];
        values[place] = are_numbers
                            ? std::bit_cast<std::uint64_t>(cells_.number(cell, wanted[place], text))
                            : cells_.key(cell, wanted[place].number, text);
      }
    } catch (const BadCell& fault) {
      fault.refuse(target_.path, index, columns_[wanted[place].cell].name);
    }
    return ArrayRecord{std::as_bytes(values).data(), spec.shape};
  }

  void prefetch(std::size_t index, std::size_t source) const override {
    const SourceSpec& spec = schema().sources[source];
    if (spec.shape.empty()) return __builtin_prefetch(&targets_[index]);
    const ArrowRow row = (*batches_)[index];
    for (const auto& column : spec.dtype == DType::float64 ? reading_.numbers : reading_.texts) {
      (row.batch->columns[columns_[column.cell].number] + row.index).prefetch();
    }
  }

 private:
  std::shared_ptr<const HeldBatches> batches_;
  std::vector<ArrowColumn> columns_;
  ColumnOrigin target_;
  TableReading reading_;
  TableFacts facts_;
  TableCells cells_;
  std::vector<StoredTarget> targets_;
};

}  // namespace

Dataset held_table(const ArrowInput& input, const ArrowPlan& plan, TableReading reading,
                   TableFacts facts, std::vector<StoredTarget> targets) {
  return Access::make<Dataset>(std::make_shared<const HeldTable>(
      input, plan, std::move(reading), std::move(facts), std::move(targets)));
}

}  // namespace headrace::detail
