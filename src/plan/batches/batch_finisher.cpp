#include "src/plan/batches/outlet.h"

#include <algorithm>
#include <iterator>

namespace headrace::detail {

std::size_t Outlet::waiting_rows() const {
  std::size_t rows = 0;
  for (const Waiting& waiting : waiting_) rows += waiting.rows;
  return rows;
}

std::optional<Parcel> Outlet::pull(std::size_t zone, Request& request) {
  std::optional<Parcel> parcel = zone == 0 ? request.source() : regroup(zone - 1, request);
  if (!parcel) return parcel;
  if (tail_.has_work(zone, *parcel)) {
    Scratch memory(unlimited_, Use::scratch);
    request.costs += tail_.run(zone, *parcel, {workspace_, memory, request.stop});
  }
  std::ranges::move(std::exchange(parcel->bad, {}), std::back_inserter(bad_));
  return parcel;
}

std::optional<Parcel> Outlet::regroup(std::size_t border, Request& request) {
  const auto& [batch_size_before, grouping, schema] = tail_.borders()[border];
  Waiting& waiting = waiting_[border];
  while (waiting.rows < grouping.batch_size) {
    std::optional<Parcel> parcel = pull(border, request);
    if (!parcel) break;
    const std::size_t rows = parcel->contents.size;
    if (rows == 0) continue;
    waiting.rows += rows;
    // A few rows must not each keep a whole batch's buffer while they wait for the rest.
    if (waiting.rows < grouping.batch_size && rows < batch_size_before / 2) {
      Waiting sparse{.rows = rows};
      sparse.parcels.push_back(std::move(*parcel));
      parcel = take(sparse, rows, schema);
    }
    waiting.parcels.push_back(std::move(*parcel));
  }
  const std::size_t count = std::min(waiting.rows, grouping.batch_size);
  if (count == 0 || (grouping.drop_last && count < grouping.batch_size)) return std::nullopt;
  return take(waiting, count, schema);
}

Parcel Outlet::take(Waiting& waiting, std::size_t count, const Schema& schema) {
  const Parcel& first = waiting.parcels.front();
  Parcel result{{.keys = first.contents.keys}, first.epoch};
  std::vector<std::vector<ArrayRecord>> rows(schema.sources.size());
  auto parcel = waiting.parcels.begin();
  std::size_t row = waiting.taken;
  while (result.contents.size < count) {
    for (std::size_t source = 0; source < rows.size(); ++source) {
      rows[source].push_back(row_of(parcel->contents.sources[source], row));
    }
    result.add_identity(*parcel, row);
    if (++row < parcel->contents.size) continue;
    ++parcel;
    row = 0;
  }
  for (std::size_t source = 0; source < rows.size(); ++source) {
    result.contents.sources.push_back(gather(schema.sources[source], rows[source]));
  }
  waiting.parcels.erase(waiting.parcels.begin(), parcel);
  waiting.taken = row;
  waiting.rows -= count;
  return result;
}

}  // namespace headrace::detail
