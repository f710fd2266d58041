#include "headrace/batch.h"

#include "src/base/core/batch_contents.h"
#include "src/base/core/named.h"

namespace headrace {

using detail::fail;

namespace {

std::size_t rows_of(const Source& source, std::string_view operation) {
  if (const auto* ragged = std::get_if<RaggedTensor>(&source.data)) return ragged->rows();
  const Shape& shape = std::get<Tensor>(source.data).shape();
  if (shape.empty()) {
    fail<UsageError>("{}: '{}' is a scalar; it needs a row an example", operation, source.name);
  }
  return shape[0];
}

}  // namespace

std::size_t detail::common_rows(const std::vector<Source>& sources, std::string_view operation) {
  if (sources.empty()) fail<UsageError>("{}: it needs at least one source", operation);
  const std::size_t rows = rows_of(sources[0], operation);
  for (const Source& source : sources) {
    if (find_named(sources, source.name) != &source) {
      fail<UsageError>("{}: two sources are called '{}'", operation, source.name);
    }
    if (rows_of(source, operation) != rows) {
      fail<UsageError>("{}: '{}' has {} rows, but '{}' has {}", operation, sources[0].name, rows,
                       source.name, rows_of(source, operation));
    }
  }
  return rows;
}

Batch::Batch(std::vector<Source> sources) {
  auto contents = std::make_shared<detail::BatchContents>();
  contents->size = detail::common_rows(sources, "batch");
  contents->sources = std::move(sources);
  impl_ = std::move(contents);
}

Batch::Batch(std::shared_ptr<const detail::BatchContents> impl) : impl_(std::move(impl)) {}

std::size_t Batch::size() const {
  return impl_->size;
}

const std::vector<Source>& Batch::sources() const {
  return impl_->sources;
}

bool Batch::contains(std::string_view name) const {
  return detail::find_named(sources(), name) != nullptr;
}

const Tensor& Batch::operator[](std::string_view name) const {
  const Source& source = detail::source_named(sources(), name, "batch");
  if (const auto* dense = std::get_if<Tensor>(&source.data)) return *dense;
  fail<UsageError>(
      "batch: '{0}' varies in shape; ask for ragged(\"{0}\"), or crop or resize it to one size",
      name);
}

const RaggedTensor& Batch::ragged(std::string_view name) const {
  const Source& source = detail::source_named(sources(), name, "batch");
  if (const auto* ragged = std::get_if<RaggedTensor>(&source.data)) return *ragged;
  fail<UsageError>("batch: '{0}' is dense; ask for batch[\"{0}\"]", name);
}

std::vector<std::string> Batch::keys() const {
  std::vector<std::string> keys(size());
  for (std::size_t row = 0; row < keys.size(); ++row) {
    keys[row] = impl_->keys ? impl_->keys->key(impl_->indices[row]) : std::to_string(row);
  }
  return keys;
}

}  // namespace headrace
