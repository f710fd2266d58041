#include "datasets/common/task.h"

#include <algorithm>
#include <cmath>

#include "datasets/common/labels.h"
#include "src/base/core/access.h"
#include "src/base/core/convert.h"
#include "src/base/core/elements.h"
#include "src/base/core/fail.h"
#include "src/base/text/cells.h"
#include "src/stream/reader.h"

namespace headrace::detail {
namespace {

std::size_t place_of_targets(const Schema& schema) {
  return &schema["targets"] - schema.sources.data();
}

Schema schema_with(Schema schema, const std::optional<Labels>& labels) {
  const auto targets = schema.sources.begin() + place_of_targets(schema);
  if (!labels) {
    schema.sources.erase(targets);
    for (SourceSpec& source : schema.sources) {
      if (source.belongs_to == "targets") source.belongs_to.clear();
    }
    return {std::move(schema.sources)};
  }
  const Shape& shape = labels->values.shape();
  targets->dtype = labels->values.dtype();
  targets->shape.assign(shape.begin() + 1, shape.end());
  return {std::move(schema.sources), labels->classes};
}

Account account_with(Account account, const std::optional<Labels>& labels) {
  account.first_label = labels ? labels->first_label : std::nullopt;
  if (!labels) account.target.clear();
  return account;
}

/// Another reader's examples, with other targets or none.
class Relabelled final : public Reader {
 public:
  Relabelled(std::shared_ptr<const Reader> reader, std::optional<Labels> labels)
      : Reader(reader->size(), schema_with(reader->schema(), labels),
               account_with(reader->account(), labels)),
        reader_(std::move(reader)),
        labels_(std::move(labels)),
        targets_(place_of_targets(reader_->schema())) {}

  std::string key(std::size_t index) const override { return reader_->key(index); }
  std::string origin(std::size_t index) const override { return reader_->origin(index); }

  Record fetch(std::size_t index, std::size_t source, const Fetch& fetch) const override {
    if (!is_held(source)) return reader_->fetch(index, stored(source), fetch);
    const SourceSpec& spec = schema().sources[source];
    const std::size_t offset = index * byte_count(spec.dtype, spec.shape);
    return ArrayRecord{labels_->values.bytes().data() + offset, spec.shape};
  }

  void prefetch(std::size_t index, std::size_t source) const override {
    reader_->prefetch(index, stored(source));
  }

  bool is_in_memory(std::size_t source) const override {
    return is_held(source) || reader_->is_in_memory(stored(source));
  }

  bool is_packed() const override { return reader_->is_packed(); }
  std::optional<Extent> extent(std::size_t index) const override { return reader_->extent(index); }

 private:
  bool is_held(std::size_t source) const { return labels_ && source == targets_; }

  /// A source's place among those of `reader_`.
  std::size_t stored(std::size_t source) const {
    return labels_ || source < targets_ ? source : source + 1;
  }

  std::shared_ptr<const Reader> reader_;
  std::optional<Labels> labels_;
  std::size_t targets_;
};

/// The whole number that a row is, or the place of its one 1 among zeros.
std::optional<std::int64_t> class_of_row(std::span<const double> row) {
  if (row.size() == 1) {
    const bool is_whole = std::floor(row[0]) == row[0] && std::abs(row[0]) < 1e15;
    return is_whole ? std::optional(std::llround(row[0])) : std::nullopt;
  }
  const auto one = std::ranges::find(row, 1.0);
  if (one == row.end() || std::ranges::count(row, 0.0) != std::ssize(row) - 1) return std::nullopt;
  return one - row.begin();
}

Labels as_classes(const Dataset& dataset, std::string_view name, OpenOptions options) {
  const auto place = [&](std::size_t row) { return Access::impl(dataset)->origin(row); };
  const SourceSpec& spec = dataset.schema()["targets"];
  if (spec.dtype == DType::int64 && spec.shape.empty()) {
    const Tensor stored = labels(dataset);
    const auto numbers = stored.values<std::int64_t>();
    return labels_from_numbers({numbers.begin(), numbers.end()}, options, place);
  }
  // One-hot rows can be far larger than their labels, so they are read a few at a time.
  const std::size_t width = element_count(spec.shape);
  const std::size_t step = 1 + (1 << 20) / std::max<std::size_t>(width, 1);
  std::vector<std::int64_t> numbers;
  while (numbers.size() < dataset.size()) {
    const std::size_t rows = std::min(step, dataset.size() - numbers.size());
    const Tensor stored = labels(subset(dataset, numbers.size(), numbers.size() + rows));
    const Tensor values = converted(stored, DType::float64);
    for (std::size_t row = 0; row < rows; ++row) {
      const auto number = class_of_row(values.values<double>().subspan(row * width, width));
      if (!number) {
        fail<DataError>(
            "{}: the target '{}' is {}, so it is no class; give --task regression, or name another "
            "with --target",
            place(numbers.size()), name, width == 1 ? "no whole number" : "not one 1 among zeros");
      }
      numbers.push_back(*number);
    }
  }
  if (width > 1 && options.classes.empty()) {
    options.first_label.reset();
    while (options.classes.size() < width) {
      options.classes.push_back(std::to_string(options.classes.size()));
    }
  }
  return labels_from_numbers(std::move(numbers), options, place);
}

/// Each class's name is its quantity.
Labels quantities_of_classes(const Dataset& dataset, const std::filesystem::path& path) {
  std::vector<float> quantities;
  for (const std::string& name : dataset.schema().classes) {
    const std::optional<double> number = parse_cell_number(name);
    if (!number) {
      fail<DataError>("{}: a regression needs numbers, and {} is a class's name; leave out --task",
                      path.native(), quoted_cell(name));
    }
    quantities.push_back(*number);
  }
  const Tensor numbers = converted(labels(dataset), DType::int64);
  std::vector<float> values;
  for (const std::int64_t label : numbers.values<std::int64_t>()) {
    if (label < 0 || label >= std::ssize(quantities)) {
      fail<DataError>("{}: the label {} has no class", path.native(), label);
    }
    values.push_back(quantities[label]);
  }
  return {Tensor(std::move(values), numbers.shape())};
}

}  // namespace

Dataset with_task(const Dataset& dataset, const std::filesystem::path& path,
                  const OpenOptions& options) {
  const std::shared_ptr<const Reader>& reader = Access::impl(dataset);
  const Schema& schema = dataset.schema();
  const TableTask task = options.table.task;
  if (task == TableTask::tags) {
    const bool has_tags = schema.contains("targets") && !schema.classes.empty() &&
                          schema["targets"].shape == Shape{std::ssize(schema.classes)};
    if (has_tags) return dataset;
    fail<UsageError>("{}: --task tags needs a list of images with their labels", path.native());
  }
  if (task == TableTask::automatic || !schema.contains("targets")) return dataset;
  if (dataset.size() == 0 || reader->table(0) != nullptr) return dataset;
  const auto relabelled = [&](std::optional<Labels> labels) {
    return Access::make<Dataset>(std::make_shared<const Relabelled>(reader, std::move(labels)));
  };
  if (task == TableTask::none) return schema.sources.size() == 1 ? dataset : relabelled({});

  const SourceSpec& spec = schema["targets"];
  const bool has_classes = !schema.classes.empty();
  if (task == TableTask::classes ? has_classes : !has_classes && spec.dtype == DType::float32) {
    return dataset;
  }
  const std::string name = reader->account().target.empty() ? "targets" : reader->account().target;
  if (!spec.has_fixed_shape() || spec.shape.size() > 1) {
    fail<DataError>(
        "{}: --task needs a number or a vector for each example, and the target '{}' is {}; name "
        "another with --target",
        path.native(), name, shape_text(spec.shape));
  }
  if (task == TableTask::classes) return relabelled(as_classes(dataset, name, options));
  if (has_classes) return relabelled(quantities_of_classes(dataset, path));
  return relabelled(Labels{converted(labels(dataset), DType::float32)});
}

}  // namespace headrace::detail
