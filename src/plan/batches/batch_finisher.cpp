#include "src/plan/batches/batch_finisher.h"

#include <algorithm>
#include <iterator>

namespace headrace::detail {

std::size_t BatchFinisher::waiting_rows() const {
  std::size_t rows = 0;
  for (const Waiting& waiting : waiting_) rows += waiting.rows;
  return rows;
}

std::optional<WorkingBatch> BatchFinisher::pull(std::size_t zone, Request& request) {
  std::optional<WorkingBatch> batch = zone == 0 ? request.source() : regroup(zone - 1, request);
  if (!batch) return batch;
  if (tail_.has_work(zone, *batch)) {
    Scratch memory(unlimited_, Use::scratch);
    request.costs += tail_.run(zone, *batch, {workspace_, memory, request.stop});
  }
  std::ranges::move(std::exchange(batch->bad, {}), std::back_inserter(bad_));
  return batch;
}

std::optional<WorkingBatch> BatchFinisher::regroup(std::size_t border, Request& request) {
  const auto& [batch_size_before, grouping, schema] = tail_.borders()[border];
  Waiting& waiting = waiting_[border];
  while (waiting.rows < grouping.batch_size) {
    std::optional<WorkingBatch> batch = pull(border, request);
    if (!batch) break;
    const std::size_t rows = batch->contents.size;
    if (rows == 0) continue;
    waiting.rows += rows;
    // A few rows must not each keep a whole batch's buffer while they wait for the rest.
    if (waiting.rows < grouping.batch_size && rows < batch_size_before / 2) {
      Waiting sparse{.rows = rows};
      sparse.batches.push_back(std::move(*batch));
      batch = take(sparse, rows, schema);
    }
    waiting.batches.push_back(std::move(*batch));
  }
  const std::size_t count = std::min(waiting.rows, grouping.batch_size);
  if (count == 0 || (grouping.drop_last && count < grouping.batch_size)) return std::nullopt;
  return take(waiting, count, schema);
}

WorkingBatch BatchFinisher::take(Waiting& waiting, std::size_t count, const Schema& schema) {
  const WorkingBatch& first = waiting.batches.front();
  WorkingBatch result{{.keys = first.contents.keys}, first.epoch};
  std::vector<std::vector<ArrayRecord>> rows(schema.sources.size());
  auto batch = waiting.batches.begin();
  std::size_t row = waiting.taken;
  while (result.contents.size < count) {
    for (std::size_t source = 0; source < rows.size(); ++source) {
      rows[source].push_back(row_of(batch->contents.sources[source], row));
    }
    result.add_identity(*batch, row);
    if (++row < batch->contents.size) continue;
    ++batch;
    row = 0;
  }
  for (std::size_t source = 0; source < rows.size(); ++source) {
    result.contents.sources.push_back(gather(schema.sources[source], rows[source]));
  }
  waiting.batches.erase(waiting.batches.begin(), batch);
  waiting.taken = row;
  waiting.rows -= count;
  return result;
}

}  // namespace headrace::detail
