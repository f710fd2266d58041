#include "datasets/common/columns.h"

#include <algorithm>

#include "headrace/literals.h"
#include "src/base/core/access.h"

namespace headrace::detail {
namespace {

/// Bytes with no more than this between them count as side by side.
constexpr std::uint64_t widest_gap_within_run = 256_KiB;

class LabelColumn final : public Column {
 public:
  explicit LabelColumn(const Tensor& values)
      : Column({"targets", values.dtype(), {}}), values_(values) {}

  Record fetch(std::size_t index, const Fetch& /*fetch*/) const override {
    return ArrayRecord{values_.bytes().data() + index * size_of(values_.dtype()), {}};
  }

  bool is_in_memory() const override { return true; }

 private:
  Tensor values_;
};

Schema schema_of(const Columns& columns) {
  Schema schema;
  for (const auto& column : columns.sources) schema.sources.push_back(column->spec());
  schema.classes = columns.labels ? columns.labels->classes : columns.classes;
  return schema;
}

bool follows(const Extent& first, const Extent& second) {
  return first.file == second.file &&
         second.offset - (first.offset + first.size) <= widest_gap_within_run;
}

bool overlap(const Extent& first, const Extent& second) {
  return first.file == second.file && first.offset < second.end() && second.offset < first.end();
}

class ColumnReader final : public Reader {
 public:
  explicit ColumnReader(Columns columns)
      : Reader(columns.rows, schema_of(columns), columns.account),
        columns_(std::move(columns)),
        is_in_order_(lies_in_order()) {}

  std::string key(std::size_t index) const override {
    return columns_.key ? columns_.key(index) : std::to_string(index);
  }

  std::string origin(std::size_t index) const override { return columns_.origin(index); }

  Record fetch(std::size_t index, std::size_t source, const Fetch& fetch) const override {
    return columns_.sources[source]->fetch(index, fetch);
  }

  bool is_in_memory(std::size_t source) const override {
    return columns_.sources[source]->is_in_memory();
  }

  std::optional<Extent> extent(std::size_t index) const override {
    return is_in_order_ ? joined_extent(index) : std::nullopt;
  }

 private:
  /// The first source's bytes, with those of the others that lie beside them.
  std::optional<Extent> joined_extent(std::size_t index) const {
    std::optional<Extent> joined;
    for (const auto& column : columns_.sources) {
      const std::optional<Extent> part = column->extent(index);
      if (!part) continue;
      if (!joined) {
        joined = part;
      } else if (follows(*joined, *part) || follows(*part, *joined) || overlap(*joined, *part)) {
        const std::uint64_t end =
            std::max(joined->offset + joined->size, part->offset + part->size);
        joined->offset = std::min(joined->offset, part->offset);
        joined->size = end - joined->offset;
      }
    }
    return joined;
  }

  /// Whether most examples lie right after the one before. Only then is a block worth reading as
  /// one run; otherwise one thread would seek to each example in turn, where many could overlap.
  bool lies_in_order() const {
    const std::size_t samples = std::min<std::size_t>(std::max<std::size_t>(size(), 1) - 1, 256);
    std::size_t neighbours = 0;
    for (std::size_t sample = 0; sample < samples; ++sample) {
      const std::size_t index = sample * ((size() - 1) / samples);
      const std::optional<Extent> first = joined_extent(index);
      const std::optional<Extent> second = joined_extent(index + 1);
      if (first && second && follows(*first, *second)) ++neighbours;
    }
    return 4 * neighbours > 3 * samples;
  }

  Columns columns_;
  bool is_in_order_;
};

}  // namespace

Dataset make_dataset(Columns columns) {
  if (columns.labels) {
    columns.sources.push_back(std::make_shared<LabelColumn>(columns.labels->values));
    columns.account.first_label = columns.labels->first_label;
  }
  return Access::make<Dataset>(std::make_shared<const ColumnReader>(std::move(columns)));
}

}  // namespace headrace::detail
