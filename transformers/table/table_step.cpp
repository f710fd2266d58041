#include "transformers/table/table_step.h"

#include <algorithm>
#include <limits>

#include "src/base/core/named.h"

namespace headrace::detail {

TableStep::TableStep(std::string name, std::vector<std::string> columns)
    : BatchStep(std::move(name), {}), columns_(std::move(columns)) {}

std::unique_ptr<Learner> TableStep::learner(const Schema& /*input*/, const Reader& /*data*/) const {
  return nullptr;
}

std::vector<std::string> TableStep::columns_or_all(const Schema& input, bool of_texts) const {
  if (!columns_.empty()) return columns_;
  const std::span<const std::string> all = column_names(input, of_texts);
  if (all.empty()) {
    fail<UsageError>("{}: the data has no columns of {}", name(), of_texts ? "text" : "numbers");
  }
  return {all.begin(), all.end()};
}

std::vector<BatchColumn> TableStep::cells_of(const std::vector<Source>& sources,
                                             const BatchCall& call) const {
  std::vector<BatchColumn> cells;
  cells.reserve(columns_.size());
  for (const ColumnPlace& place : place_columns(call.input, columns_, name()))
    cells.emplace_back(sources, place);
  return cells;
}

void TableStep::expect_fitted() const {
  if (is_fitted()) return;
  fail<UsageError>("{}: it is not fitted; use the result of fit(pipeline, training_data)", name());
}

std::vector<ColumnPlace> TableStep::place_numbers(const Schema& input,
                                                  const std::vector<std::string>& names) const {
  std::vector<ColumnPlace> places = place_columns(input, names, name());
  const auto text = std::ranges::find_if(places, &ColumnPlace::is_text);
  if (text == places.end()) return places;
  fail<UsageError>("{}: the column '{}' holds text; use vocabulary or hash_buckets for it", name(),
                   names[text - places.begin()]);
}

void TableStep::expect_one_for_each_column(std::size_t count, std::string_view what) const {
  if (count == 0 || count == columns_.size()) return;
  fail<UsageError>("{}: expected {} for each of the {} columns named, got {}", name(), what,
                   columns_.size(), count);
}

void TableStep::expect_count(std::size_t count, std::string_view what, std::size_t least) const {
  constexpr std::size_t most = std::numeric_limits<int>::max();
  if (count >= least && count <= most) return;
  fail<UsageError>("{}: {} must be from {} to {}, got {}", name(), what, least, most, count);
}

SourceSpec& TableStep::widen(Schema& schema, const std::string& source, DType dtype,
                             const std::vector<std::string>& names) const {
  const bool is_new = !schema.contains(source);
  if (is_new) schema.sources.push_back({source, dtype, {0}});
  SourceSpec& spec = *std::ranges::find(schema.sources, source, &SourceSpec::name);
  const bool is_vector = spec.shape.size() == 1 && spec.has_fixed_shape();
  const bool lacks_ids = dtype == DType::int64 && !is_new && spec.id_count == 0;
  if (spec.dtype != dtype || !is_vector || lacks_ids) {
    fail<UsageError>("{}: it cannot add to '{}', which is no vector of {}", name(), to_string(spec),
                     dtype == DType::int64 ? "ids" : "float32");
  }
  spec.columns.resize(spec.shape[0]);
  spec.columns.insert(spec.columns.end(), names.begin(), names.end());
  spec.shape[0] = std::ssize(spec.columns);
  return spec;
}

Tensor widened(const std::vector<Source>& sources, std::string_view source, const Tensor& added,
               BatchCall& call) {
  const Source* found = find_named(sources, source);
  const Tensor* before = found != nullptr ? &std::get<Tensor>(found->data) : nullptr;
  const std::size_t old_width = before != nullptr ? before->shape()[1] : 0;
  Tensor result = new_rows(added.dtype(), old_width + added.shape()[1], call);
  const std::size_t old_bytes = old_width * size_of(added.dtype());
  const std::size_t new_bytes = added.shape()[1] * size_of(added.dtype());
  const std::byte* old_rows = before != nullptr ? before->bytes().data() : nullptr;
  const std::byte* added_rows = added.bytes().data();
  std::byte* next = result.bytes().data();
  for (std::size_t row = 0; row < call.rows; ++row) {
    next = std::copy_n(old_rows + row * old_bytes, old_bytes, next);
    next = std::copy_n(added_rows + row * new_bytes, new_bytes, next);
  }
  return result;
}

std::string table_path(const Reader& data) {
  const std::string first_row = data.origin(0);  // As in "a.csv, row 0".
  return first_row.substr(0, first_row.rfind(", "));
}

void set_source(std::vector<Source>& sources, const std::string& source, Tensor tensor) {
  const auto found = std::ranges::find(sources, source, &Source::name);
  (found != sources.end() ? *found : sources.emplace_back(Source{source})).data = std::move(tensor);
}

Tensor new_rows(DType dtype, std::size_t width, BatchCall& call) {
  Shape shape = with_rows(call.rows, {static_cast<std::int64_t>(width)});
  call.memory.charge(byte_count(dtype, shape));
  return uninitialised_tensor(dtype, std::move(shape));
}

}  // namespace headrace::detail
