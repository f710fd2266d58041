#include "src/loader/feeds/packed_rows.h"

#include <algorithm>

#include "src/base/core/declared.h"
#include "src/base/core/named.h"

namespace headrace::detail {
namespace {

std::size_t words_for(std::size_t bytes) {
  return (bytes + sizeof(std::int64_t) - 1) / sizeof(std::int64_t);
}

std::size_t stored_lengths(const SourceSpec& spec) {
  return spec.is_ragged() ? spec.shape.size() : 0;
}

std::size_t bytes_in(const ArrayRecord& record, const SourceSpec& spec) {
  return record.elements() * size_of(spec.dtype);
}

}  // namespace

RowPacker::RowPacker(const Schema& schema, std::string owner)
    : owner_(std::move(owner)), schema_(checked_schema(schema, owner_)) {}

PackedRow RowPacker::pack(const Example& example) const {
  check_source_count(example.size(), schema_, owner_);
  std::vector<ArrayRecord> records;
  records.reserve(schema_.sources.size());
  for (const SourceSpec& spec : schema_.sources) {
    const Tensor& tensor = declared_tensor(example, spec, owner_);
    check_row(records.emplace_back(record_of(tensor)), tensor.dtype(), spec, schema_, owner_);
  }
  return pack(records);
}

std::vector<PackedRow> RowPacker::pack(const Batch& batch) const {
  check_source_count(batch.sources().size(), schema_, owner_);
  std::vector<const Source*> sources;
  sources.reserve(schema_.sources.size());
  for (const SourceSpec& spec : schema_.sources) {
    sources.push_back(&source_named(batch.sources(), spec.name, owner_));
  }
  std::vector<ArrayRecord> records(sources.size());
  std::vector<PackedRow> rows(batch.size());
  for (std::size_t row = 0; row < rows.size(); ++row) {
    for (std::size_t index = 0; index < sources.size(); ++index) {
      const Source& source = *sources[index];
      records[index] = row_of(source, row);
      check_row(records[index], element_type(source), schema_.sources[index], schema_, owner_);
    }
    rows[row] = pack(records);
  }
  return rows;
}

PackedRow RowPacker::pack(std::span<const ArrayRecord> records) const {
  std::size_t words = 0;
  for (std::size_t index = 0; index < records.size(); ++index) {
    const SourceSpec& spec = schema_.sources[index];
    words += stored_lengths(spec) + words_for(bytes_in(records[index], spec));
  }
  PackedRow row(words);
  std::int64_t* next = row.words();
  for (std::size_t index = 0; index < records.size(); ++index) {
    const SourceSpec& spec = schema_.sources[index];
    const std::size_t bytes = bytes_in(records[index], spec);
    next = std::copy_n(records[index].shape.begin(), stored_lengths(spec), next);
    std::copy_n(records[index].data, bytes, reinterpret_cast<std::byte*>(next));
    next += words_for(bytes);
  }
  return row;
}

std::vector<Source> RowPacker::unpack(std::span<const PackedRow> rows) const {
  std::vector<const std::int64_t*> next(rows.size());
  std::ranges::transform(rows, next.begin(), [](const PackedRow& row) { return row.words(); });
  std::vector<ArrayRecord> records(rows.size());
  std::vector<Source> sources;
  sources.reserve(schema_.sources.size());
  for (const SourceSpec& spec : schema_.sources) {
    const std::size_t lengths = stored_lengths(spec);
    for (std::size_t row = 0; row < rows.size(); ++row) {
      ArrayRecord& record = records[row];
      record.shape = {lengths > 0 ? next[row] : spec.shape.data(), spec.shape.size()};
      record.data = reinterpret_cast<const std::byte*>(next[row] + lengths);
      next[row] += lengths + words_for(bytes_in(record, spec));
    }
    sources.push_back(gather(spec, records));
  }
  return sources;
}

}  // namespace headrace::detail
