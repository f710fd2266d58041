#include "datasets/common/arrays.h"

#include "headrace/datasets.h"
#include "src/base/core/batch_contents.h"
#include "src/base/core/elements.h"
#include "src/base/core/named.h"
#include "src/image/shape.h"

namespace headrace {
namespace detail {
namespace {

/// Outer axes vary only if the rows differ on them, so that images keep their known channels.
SourceSpec ragged_spec(const std::string& name, const RaggedTensor& ragged) {
  const auto lengths = ragged.shapes().values<std::int64_t>();
  const auto rank = static_cast<std::size_t>(ragged.shapes().shape()[1]);
  Shape shape(rank, varying);
  // The last two axes always vary: a ragged source stays ragged whatever rows it happens to hold.
  for (std::size_t axis = 0; axis + 2 < rank && !lengths.empty(); ++axis) {
    shape[axis] = lengths[axis];
    for (std::size_t i = axis; i < lengths.size(); i += rank) {
      if (lengths[i] != lengths[axis]) shape[axis] = varying;
    }
  }
  // But pictures whose rows differ in number and whose last axis is short have their channels last.
  if (rank == 3 && shape[0] == varying && !lengths.empty()) {
    Shape interleaved{varying, varying, lengths[2]};
    for (std::size_t i = 2; i < lengths.size(); i += rank) {
      if (lengths[i] != lengths[2]) interleaved[2] = varying;
    }
    if (ends_in_channels(interleaved)) shape = interleaved;
  }
  return {name, ragged.dtype(), std::move(shape)};
}

Schema schema_of(const std::vector<Source>& sources, std::vector<std::string> classes) {
  Schema schema{.classes = std::move(classes)};
  for (const auto& [name, data] : sources) {
    if (const auto* dense = std::get_if<Tensor>(&data)) {
      const Shape& shape = dense->shape();
      schema.sources.push_back({name, dense->dtype(), Shape(shape.begin() + 1, shape.end())});
    } else {
      schema.sources.push_back(ragged_spec(name, std::get<RaggedTensor>(data)));
    }
  }
  return schema;
}

class ArrayReader final : public Reader {
 public:
  ArrayReader(std::size_t rows, Schema schema, std::vector<Source> sources, std::string place,
              Account account)
      : Reader(rows, std::move(schema), std::move(account)),
        sources_(std::move(sources)),
        place_(std::move(place)) {}

  std::string key(std::size_t index) const override { return std::to_string(index); }

  std::string origin(std::size_t index) const override {
    return fmt::format("row {}{}{}", index, place_.empty() ? "" : " of ", place_);
  }

  Record fetch(std::size_t index, std::size_t source, const Fetch& /*fetch*/) const override {
    return row_of(sources_[source], index);
  }

  bool is_in_memory(std::size_t /*source*/) const override { return true; }

 private:
  std::vector<Source> sources_;
  std::string place_;
};

void check_labels(const std::vector<Source>& sources, std::size_t classes) {
  const auto* targets =
      std::get_if<Tensor>(&source_named(sources, "targets", "array data set").data);
  if (targets == nullptr || targets->dtype() != DType::int64) {
    fail<UsageError>("array data set: with classes, 'targets' must be a dense int64 tensor");
  }
  for (const std::int64_t label : targets->values<std::int64_t>()) {
    if (label >= 0 && static_cast<std::size_t>(label) < classes) continue;
    fail<DataError>("array data set: the label {} is not among the {} classes", label, classes);
  }
}

}  // namespace

std::shared_ptr<const Reader> make_array_reader(std::vector<Source> sources,
                                                std::vector<std::string> classes, std::string place,
                                                Account account) {
  const std::size_t rows = common_rows(sources, "array data set");
  if (!classes.empty()) check_labels(sources, classes.size());
  Schema schema = schema_of(sources, std::move(classes));
  return std::make_shared<ArrayReader>(rows, std::move(schema), std::move(sources),
                                       std::move(place), std::move(account));
}

}  // namespace detail

ArrayDataset::ArrayDataset(std::vector<Source> sources, const ArrayDatasetOptions& options)
    : Dataset(detail::make_array_reader(std::move(sources), options.classes, "", {})) {}

}  // namespace headrace
