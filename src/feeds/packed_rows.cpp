#include "src/feeds/packed_rows.h"

#include <algorithm>

#include "src/core/declared.h"
#include "src/core/named.h"

namespace headrace::detail {
namespace {

std::size_t words_for(std::size_t bytes) {
  return (bytes + sizeof(std::int64_t) - 1) / sizeof(std::int64_t);
}

}  // namespace

RowPacker::RowPacker(const Schema& schema, std::string owner)
    : owner_(std::move(owner)), schema_(checked_schema(schema, owner_)) {
  for (const SourceSpec& spec : schema_.sources) {
    fixed_words_ +=
        spec.is_ragged() ? spec.shape.size() : words_for(byte_count(spec.dtype, spec.shape));
  }
}

PackedRow RowPacker::pack(const Example& example) const {
  check_source_count(example.size(), schema_, owner_);
  PackedRow row;
  for (const SourceSpec& spec : schema_.sources) {
    const Tensor& tensor = declared_tensor(example, spec, owner_);
    append(row, record_of(tensor), tensor.dtype(), spec);
  }
  return row;
}

std::vector<PackedRow> RowPacker::pack(const Batch& batch) const {
  check_source_count(batch.sources().size(), schema_, owner_);
  std::vector<PackedRow> rows(batch.size());
  for (const SourceSpec& spec : schema_.sources) {
    const Source& source = source_named(batch.sources(), spec.name, owner_);
    const DType dtype = element_type(source);
    for (std::size_t row = 0; row < rows.size(); ++row) {
      append(rows[row], row_of(source, row), dtype, spec);
    }
  }
  return rows;
}

void RowPacker::append(PackedRow& row, const ArrayRecord& record, DType dtype,
                       const SourceSpec& spec) const {
  check_row(record, dtype, spec, schema_, owner_);
  row.reserve(fixed_words_);
  if (spec.is_ragged()) row.insert(row.end(), record.shape.begin(), record.shape.end());
  const std::size_t bytes = record.elements() * size_of(dtype);
  const std::size_t start = row.size();
  row.resize(start + words_for(bytes));
  std::copy_n(record.data, bytes, reinterpret_cast<std::byte*>(row.data() + start));
}

std::vector<Source> RowPacker::unpack(std::span<const PackedRow> rows) const {
  std::vector<const std::int64_t*> next(rows.size());
  std::ranges::transform(rows, next.begin(), [](const PackedRow& row) { return row.data(); });
  std::vector<ArrayRecord> records(rows.size());
  std::vector<Source> sources;
  sources.reserve(schema_.sources.size());
  for (const SourceSpec& spec : schema_.sources) {
    const std::size_t lengths = spec.is_ragged() ? spec.shape.size() : 0;
    for (std::size_t row = 0; row < rows.size(); ++row) {
      ArrayRecord& record = records[row];
      record.shape = {lengths > 0 ? next[row] : spec.shape.data(), spec.shape.size()};
      record.data = reinterpret_cast<const std::byte*>(next[row] + lengths);
      next[row] += lengths + words_for(record.elements() * size_of(spec.dtype));
    }
    sources.push_back(gather(spec, records));
  }
  return sources;
}

}  // namespace headrace::detail
