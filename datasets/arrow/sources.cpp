#include "datasets/arrow/sources.h"

#include <algorithm>

#include "datasets/arrow/labels.h"
#include "datasets/arrow/value_store.h"
#include "datasets/common/files.h"
#include "datasets/common/image_files.h"
#include "datasets/common/role_words.h"
#include "datasets/common/task.h"
#include "datasets/table/targets.h"
#include "src/base/core/fail.h"
#include "src/base/text/cells.h"
#include "src/codecs/formats.h"
#include "src/image/shape.h"
#include "src/stream/declarations.h"

namespace headrace::detail {
namespace {

using Role = ArrowColumn::Role;

/// The axes of uint8 pictures, which are put in order as those of NumPy's files are.
enum class StoredAxes { as_delivered, channels_last, without_channel };

StoredAxes stored_axes(const ArrowColumn& column, DType dtype, const Shape& shape) {
  if (column.role != Role::array || dtype != DType::uint8) return StoredAxes::as_delivered;
  if (ends_in_channels(shape)) return StoredAxes::channels_last;
  const bool is_grey = shape.size() == 2 && column.source == "features";
  return is_grey ? StoredAxes::without_channel : StoredAxes::as_delivered;
}

SourceSpec spec_of_images(const ArrowColumn& column, const ArrowField& field) {
  SourceSpec spec = image_spec(column.source);
  if (field.image_mode == "L") spec.shape[0] = 1;
  if (field.image_mode == "RGBA") spec.shape[0] = 4;
  if (!is_named_as_annotation(column.name)) return spec;
  const bool is_depth = std::ranges::any_of(words_in_name(column.name), is_depth_word);
  spec.kind = is_depth ? SourceKind::depth : SourceKind::mask;
  return spec;
}

SourceSpec spec_of(const ArrowColumn& column, const ArrowField& field, const ValueReader& reader,
                   Shape shape) {
  if (column.holds_images()) return spec_of_images(column, field);
  if (reader.gives_bytes()) {
    const SourceKind kind = column.role == Role::bytes ? SourceKind::other : SourceKind::text;
    return {.name = column.source, .dtype = DType::uint8, .shape = {varying}, .kind = kind};
  }
  const StoredAxes axes = stored_axes(column, reader.dtype(), shape);
  if (axes == StoredAxes::channels_last) std::ranges::rotate(shape, shape.end() - 1);
  if (axes == StoredAxes::without_channel) shape.insert(shape.begin(), 1);
  return {column.source, reader.dtype(), std::move(shape)};
}

/// What the sources of one data set share.
struct SourceOrigin {
  std::string name;
  std::shared_ptr<const ValueStore> values;
  ListedFiles files;
};

class ArrowSource final : public Column {
 public:
  ArrowSource(SourceOrigin origin, std::size_t place, const ArrowColumn& column,
              const ArrowField& field)
      : Column(spec_of(column, field, origin.values->readers[place],
                       origin.values->shapes[place].shape())),
        origin_(std::move(origin)),
        place_(place),
        column_(column),
        axes_(stored_axes(column, spec().dtype, origin_.values->shapes[place].shape())) {}

  Record fetch(std::size_t index, const Fetch& fetch) const override {
    std::optional<SourceValue> value;
    try {
      value = origin_.values->read(index, place_, fetch);
    } catch (const BadCell& fault) {
      fault.refuse(origin_.name, index, column_.name);
    }
    if (!value) return Pending{};
    if (!origin_.values->readers[place_].gives_bytes()) return array_of(*value, fetch.scratch());
    std::optional<Bytes> bytes =
        Bytes(reinterpret_cast<const std::uint8_t*>(value->bytes.data()), value->bytes.size());
    if (value->is_path) bytes = read_file(std::string(bytes->begin(), bytes->end()), index, fetch);
    if (!bytes) return Pending{};
    if (column_.holds_images()) return EncodedImage{*bytes};
    const std::int64_t& length = fetch.scratch().keep<std::int64_t>(std::ssize(*bytes));
    return ArrayRecord{std::as_bytes(*bytes).data(), {&length, 1}};
  }

  /// Files may be given by their paths, and a cache also keeps an index of each JPEG.
  bool is_in_memory() const override {
    return (column_.role == Role::scalar || column_.role == Role::array) && !extent(0);
  }

  std::optional<Extent> extent(std::size_t index) const override {
    if (column_.role == Role::image_path) return std::nullopt;
    return origin_.values->extent(index, place_);
  }

 private:
  std::optional<Bytes> read_file(const std::string& listed, std::size_t index,
                                 const Fetch& fetch) const {
    if (listed.empty() || listed.find('\0') != std::string::npos) {
      BadCell("holds no file's path").refuse(origin_.name, index, column_.name);
    }
    const std::string path = origin_.files.whole_path(listed);
    const std::unique_ptr<ByteSource> file = origin_.files.open(path, fetch);
    if (file == nullptr) return std::nullopt;
    if (column_.holds_images()) check_image_file_size(file->size());
    expect_example_size(without_secrets(path), file->size());
    return fetch.read({file.get(), 0, file->size()});
  }

  Record array_of(const SourceValue& value, Scratch& scratch) const {
    std::span<const std::int64_t> shape = spec().shape;
    if (!spec().has_fixed_shape()) {
      const std::span<std::int64_t> own = scratch.allocate<std::int64_t>(shape.size());
      std::ranges::copy_backward(value.shape, own.end());
      if (axes_ == StoredAxes::channels_last) std::ranges::rotate(own, own.end() - 1);
      for (std::size_t axis = 0; axis < own.size(); ++axis) {
        own[axis] = shape[axis] != varying ? shape[axis] : std::max<std::int64_t>(own[axis], 0);
      }
      shape = own;
    }
    std::size_t bytes = size_of(spec().dtype);
    for (const std::int64_t length : shape) bytes *= length;
    if (bytes != value.bytes.size()) fail_changed(origin_.name);
    if (axes_ != StoredAxes::channels_last || shape[0] == 1 || bytes == 0) {
      return ArrayRecord{value.bytes.data(), shape};
    }
    const Size size = image_size(shape);
    const auto* pixels = reinterpret_cast<const std::uint8_t*>(value.bytes.data());
    return PixelWindow{shape, Window::whole(size),
                       ImageView::interleaved(pixels, static_cast<int>(shape[0]), size)};
  }

  SourceOrigin origin_;
  std::size_t place_;
  ArrowColumn column_;
  StoredAxes axes_;
};

class ArrowTargets final : public Column {
 public:
  ArrowTargets(ArrowLabels labels, std::string name)
      : Column({"targets", labels.labels->values.dtype(), {}}),
        values_(labels.labels->values),
        is_missing_(std::move(labels.is_missing)),
        name_(std::move(name)) {}

  Record fetch(std::size_t index, const Fetch& /*fetch*/) const override {
    if (is_missing_[index]) fail<DataError>("{}, row {}: the label is missing", name_, index);
    return ArrayRecord{values_.bytes().data() + index * size_of(values_.dtype()), {}};
  }

  bool is_in_memory() const override { return true; }

 private:
  Tensor values_;
  std::vector<bool> is_missing_;
  std::string name_;
};

/// Takes a target of scalars out of `columns`, and reads it.
ArrowLabels take_labels(const ArrowInput& input, std::size_t place, const OpenOptions& options,
                        std::vector<ArrowColumn>& columns, Columns& result) {
  const ArrowColumn target = columns[place];
  result.account.target = target.name;
  if (target.role != Role::scalar) {
    result.classes = input.field(target.number).leaf().class_names;
    return {};
  }
  columns.erase(columns.begin() + static_cast<std::ptrdiff_t>(place));
  if (columns.empty()) fail<DataError>("{}: it has no column but its target", input.name());
  ArrowLabels labels = read_arrow_labels(input, target, options);
  if (labels.labels) {
    result.classes = labels.labels->classes;
    result.account.first_label = labels.labels->first_label;
  } else {
    result.account.target.clear();
    result.account.passed_over.push_back(
        {fmt::format("the target {}, which is empty", quoted_cell(target.name)),
         "name another column with --target"});
  }
  return labels;
}

}  // namespace

Dataset open_arrow_sources(const ArrowInput& input, const ArrowPlan& plan,
                           const std::filesystem::path& root, const OpenOptions& options) {
  Columns result{.account = plan.account};
  result.origin = [name = input.name()](std::size_t row) {
    return fmt::format("{}, row {}", name, row);
  };
  std::vector<ArrowColumn> columns = plan.columns;
  ArrowLabels labels;
  if (plan.target) labels = take_labels(input, *plan.target, options, columns, result);

  const SourceOrigin origin{input.name(), store_values(input, columns), {root, options}};
  result.rows = origin.values->size();
  if (labels.labels && labels.is_missing.size() != result.rows) fail_changed(input.name());
  for (std::size_t place = 0; place < columns.size(); ++place) {
    const ArrowColumn& column = columns[place];
    const ArrowField& field = input.field(column.number);
    result.sources.push_back(std::make_shared<ArrowSource>(origin, place, column, field));
    if (field.image_mode.empty() || is_among(field.image_mode, " l rgb rgba ")) continue;
    result.account.passed_over.push_back({fmt::format(
        "the mode {} of the column {}", quoted_cell(field.image_mode), quoted_cell(column.name))});
  }
  if (labels.labels) {
    result.sources.push_back(std::make_shared<ArrowTargets>(std::move(labels), input.name()));
  }
  return with_task(with_kinds_of_files(make_dataset(std::move(result))), input.name(), options);
}

}  // namespace headrace::detail
