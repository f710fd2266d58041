#include "src/stream/table/column_stats.h"

#include <algorithm>
#include <cmath>
#include <unordered_map>
#include <unordered_set>

#include "src/base/core/access.h"
#include "src/stream/reader.h"
#include "src/stream/table/batch_columns.h"
#include "src/stream/table/layout.h"

namespace headrace::detail {
namespace {

class ColumnTally {
 public:
  ColumnTally(ColumnReport report, std::size_t most_distinct)
      : stats_{std::move(report)}, most_distinct_(most_distinct) {}

  void add_key(std::uint64_t key) {
    if (key == missing_key) {
      ++stats_.report.missing;
      return;
    }
    ++stats_.present;
    if (stats_.report.has_more) return;
    stats_.report.has_more = keys_.size() == most_distinct_ && !keys_.contains(key);
    if (stats_.report.has_more) return;
    keys_.insert(key);
    stats_.report.distinct = keys_.size();
    ++stats_.counted;
  }

  void add_number(double number) {
    add_key(number_key(number));
    if (std::isnan(number)) return;
    ColumnReport& report = stats_.report;
    stats_.is_rising &= !report.largest || number > *report.largest;
    report.smallest = std::min(report.smallest.value_or(number), number);
    report.largest = std::max(report.largest.value_or(number), number);
    stats_.is_whole &= std::trunc(number) == number;
  }

  void add(const BatchColumn& column, std::size_t rows) {
    for (std::size_t row = 0; row < rows; ++row) {
      stats_.report.is_text ? add_key(column.key(row)) : add_number(column.number(row));
    }
  }

  void add_targets(const Tensor& targets) {
    if (targets.dtype() == DType::float32) {
      for (const float target : targets.values<float>()) add_number(target);
    } else {
      for (const std::int64_t label : targets.values<std::int64_t>()) add_key(label + 1);
    }
  }

  const ColumnStats& stats() const { return stats_; }

 private:
  ColumnStats stats_;
  std::size_t most_distinct_;
  std::unordered_set<std::uint64_t> keys_;
};

void sort_as_in_file(std::vector<ColumnStats>& columns, const TableLayout& layout) {
  std::unordered_map<std::string_view, std::size_t> order;
  for (const TableLayout::Column& column : layout.columns) order.emplace(column.name, order.size());
  // A pack's sources may name columns that its layout lacks.
  std::ranges::stable_sort(columns, {}, [&](const ColumnStats& column) {
    const auto found = order.find(column.report.name);
    return found != order.end() ? found->second : order.size();
  });
}

}  // namespace

std::vector<ColumnStats> measure_columns(const Dataset& dataset, const LoaderOptions& options) {
  const Schema& schema = dataset.schema();
  std::vector<std::string> names;
  for (const bool of_texts : {false, true}) {
    std::ranges::copy(column_names(schema, of_texts), std::back_inserter(names));
  }
  if (names.empty() || dataset.size() == 0) return {};
  const std::vector<ColumnPlace> places = place_columns(schema, names, "inspect");
  const std::size_t most_distinct = std::clamp<std::size_t>(1'000'000 / names.size(), 50, 50'000);
  std::vector<ColumnTally> tallies;
  tallies.reserve(names.size());
  for (std::size_t column = 0; column < names.size(); ++column) {
    tallies.emplace_back(ColumnReport{names[column], places[column].is_text}, most_distinct);
  }
  const TableFacts* facts = Access::impl(dataset)->table(0);
  const bool has_target = facts != nullptr && facts->layout.target && schema.contains("targets");
  if (has_target) {
    const TableLayout::Column& target = facts->layout.columns[*facts->layout.target];
    tallies.emplace_back(ColumnReport{target.name, target.is_text, true}, most_distinct);
  }

  for (const Batch& batch : Loader(stream_of_rows(dataset), options)) {
    for (std::size_t column = 0; column < places.size(); ++column) {
      tallies[column].add({batch.sources(), places[column]}, batch.size());
    }
    if (has_target) tallies.back().add_targets(batch["targets"]);
  }
  std::vector<ColumnStats> columns(tallies.size());
  std::ranges::transform(tallies, columns.begin(), &ColumnTally::stats);
  if (facts != nullptr) sort_as_in_file(columns, facts->layout);
  return columns;
}

}  // namespace headrace::detail
