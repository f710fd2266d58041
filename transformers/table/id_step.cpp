#include "transformers/table/id_step.h"

#include <algorithm>
#include <set>

#include "src/base/core/named.h"

namespace headrace::detail {

IdStep::IdStep(std::string name, std::vector<std::string> columns, std::vector<std::string> into)
    : TableStep(std::move(name), std::move(columns)), into_(std::move(into)) {
  if (into_.empty() || std::set(into_.begin(), into_.end()).size() < into_.size()) {
    fail<UsageError>("{}: into must name one or more different sources", this->name());
  }
}

void IdStep::add_id_column(std::string_view of, std::size_t id_count) {
  id_columns_.push_back({fmt::format("{}({})", name(), of), static_cast<std::int64_t>(id_count)});
}

Schema IdStep::output(Schema input) const {
  expect_fitted();
  check(input);
  std::vector<std::string> names;
  std::int64_t id_count = 0;
  for (const IdColumn& column : id_columns_) {
    names.push_back(column.name);
    id_count += column.id_count;
  }
  for (const std::string& source : into_) {
    widen(input, source, DType::int64, names).id_count += id_count;
  }
  return input;
}

void IdStep::apply(std::vector<Source>& sources, BatchCall& call) const {
  const std::size_t width = id_columns_.size();
  Tensor added = new_rows(DType::int64, width, call);
  std::vector<IdWriter> writers;
  writers.reserve(width);
  std::int64_t offset = 0;
  for (const IdColumn& column : id_columns_) {
    writers.emplace_back(added.values<std::int64_t>(), writers.size(), width, offset);
    offset += column.id_count;
  }
  write(sources, call, writers);

  std::vector<Tensor> results;
  for (const std::string& source : into_) {
    Tensor& result = results.emplace_back(widened(sources, source, added, call));
    const SourceSpec* before = find_named(call.input.sources, source);
    if (before == nullptr) continue;
    const std::span<std::int64_t> ids = result.values<std::int64_t>();
    const std::size_t row_width = before->shape[0] + width;
    for (std::size_t end = row_width; end <= ids.size(); end += row_width) {
      for (std::int64_t& id : ids.subspan(end - width, width)) id += before->id_count;
    }
  }
  for (std::size_t result = 0; result < results.size(); ++result) {
    set_source(sources, into_[result], std::move(results[result]));
  }
}

}  // namespace headrace::detail
