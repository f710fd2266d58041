#include <algorithm>
#include <limits>

#include "datasets/fuel/bad_file.h"
#include "datasets/fuel/global_heap.h"
#include "datasets/fuel/records.h"
#include "datasets/fuel/sources.h"
#include "datasets/fuel/stored_rows.h"
#include "src/codecs/jpeg/header.h"
#include "src/image/shape.h"

namespace headrace::detail::fuel {
namespace {

constexpr std::uint64_t references_per_read = 1 << 16;

/// HDF5's own limit for an array.
constexpr std::size_t most_axes = 32;

/// Lends `action` a `Fetch` for the reads that opening needs, before there is a loader.
template <typename Action>
auto with_fetch(const Action& action) {
  Budget budget(std::numeric_limits<std::size_t>::max() / 4);
  Scratch scratch(budget, Use::scratch);
  return action(Fetch(scratch, Fetch::Waiting::allowed));
}

std::vector<HeapObject> read_references(const StoredSource& source, const Fetch& fetch) {
  const StoredRows stored(source.array, *source.layout, source.file);
  std::vector<HeapObject> objects(source.rows.size());
  std::span<const std::uint8_t> block;
  RowRange held;
  for (std::size_t example = 0; example < objects.size(); ++example) {
    const std::uint64_t row = source.rows[example];
    if (row >= held.end) {
      fetch.scratch().reset();
      block = *stored.read({row, std::min(row + references_per_read, source.rows.end())}, fetch);
      held = {row, row + block.size() / heap_reference_bytes};
    }
    // A row that was never written is an empty sequence.
    if (!block.empty())
      objects[example].refer_to(&block[(row - held.begin) * heap_reference_bytes]);
  }
  return objects;
}

/// The examples' shapes, end to end.
struct Shapes {
  std::size_t rank = 1;
  std::vector<std::uint32_t> lengths{};
};

std::optional<Shapes> read_shapes(const StoredSource& source) {
  const std::optional<Array> scale = source.array.find_shapes();
  if (!scale) return std::nullopt;
  const std::size_t rank = element_count(scale->row_shape());
  if (!scale->element().is_integer() || scale->shape().size() > 2 || rank == 0 ||
      rank > most_axes) {
    fail<BadFile>("expected a row of integers for each example, got {} {}",
                  to_string(scale->element().dtype), shape_text(scale->shape()));
  }
  scale->check_storage();
  const Tensor table = scale->read(source.rows, DType::int64);
  Shapes shapes{rank};
  shapes.lengths.reserve(table.size());
  for (const std::int64_t length : table.values<std::int64_t>()) {
    if (length < 0 || length > std::numeric_limits<std::int32_t>::max()) {
      fail<BadFile>("row {} claims an axis of length {}", source.rows[shapes.lengths.size() / rank],
                    length);
    }
    shapes.lengths.push_back(length);
  }
  return shapes;
}

/// An image's height and width always vary, and an axis before them only if the examples differ.
Shape common_shape(const Shapes& shapes) {
  Shape shape(shapes.rank, varying);
  const auto& lengths = shapes.lengths;
  for (std::size_t axis = 0; axis + 2 < shapes.rank && !lengths.empty(); ++axis) {
    std::size_t i = axis;
    while (i < lengths.size() && lengths[i] == lengths[axis]) i += shapes.rank;
    if (i >= lengths.size()) shape[axis] = lengths[axis];
  }
  return shape;
}

class VaryingSource final : public SourceReader {
 public:
  explicit VaryingSource(StoredSource source)
      : source_(std::move(source)),
        width_(size_of(source_.array.element().dtype)),
        shapes_(within("scale", "shapes", [&] { return read_shapes(source_); })) {
    spec_ = {source_.name, source_.array.element().dtype,
             shapes_ ? common_shape(*shapes_) : Shape{varying}};
    with_fetch([&](const Fetch& fetch) {
      if (source_.layout) objects_ = read_references(source_, fetch);
      is_encoded_ = holds_image_files(fetch);
    });
    if (is_encoded_) spec_.shape = {3, varying, varying};
  }

  Record fetch(std::size_t example, const Fetch& fetch) const override {
    if (is_encoded_ || !source_.layout) return fetch_whole(example, fetch);
    const auto shape = shape_of(example, objects_[example].length(), fetch);
    if (!is_byte_image(spec_.dtype, shape)) return fetch_whole(example, fetch);
    const auto read = [this, example, shape](const Window& window, const Fetch& later) -> Record {
      // All of it comes in one read with its heap's header.
      if (window.rows.length() == image_size(shape).height) return fetch_whole(example, later);
      const auto offset = objects_[example].offset(source_.file, 1, later);
      return offset ? read_rows(source_.file, *offset, shape, window.rows, later) : Pending{};
    };
    return unread_image(shape, image_size(shape), 1, read, fetch.scratch());
  }

  bool needs_library() const override { return !source_.layout; }

 private:
  /// Nothing in the file marks them, so this goes by the name that Fuel's ImageNet converters give
  /// them, or else by the first example.
  bool holds_image_files(const Fetch& fetch) const {
    if (spec_.dtype != DType::uint8 || spec_.shape.size() != 1) return false;
    if (spec_.name == "encoded_images") return true;
    return source_.rows.size() > 0 && is_jpeg(*read_whole(0, fetch));
  }

  Record fetch_whole(std::size_t example, const Fetch& fetch) const {
    const std::optional<Bytes> bytes = read_whole(example, fetch);
    if (!bytes) return Pending{};
    if (is_encoded_) return EncodedImage{*bytes};
    return array_record(*bytes, shape_of(example, bytes->size() / width_, fetch));
  }

  std::optional<Bytes> read_whole(std::size_t example, const Fetch& fetch) const {
    if (!source_.layout) {
      if (!fetch.ask_to_wait()) return std::nullopt;
      return source_.array.read_sequence(source_.rows[example], fetch.scratch());
    }
    const HeapObject& object = objects_[example];
    if (object.length() * width_ > largest_example) {
      fail<BadFile>("an example may have up to 1 GiB, and it claims {} bytes",
                    object.length() * width_);
    }
    const auto bytes = object.read(source_.file, width_, fetch);
    if (bytes) make_native(*bytes, source_.array.element());
    return bytes;
  }

  /// `length` is the number of elements stored.
  std::span<const std::int64_t> shape_of(std::size_t example, std::size_t length,
                                         const Fetch& fetch) const {
    const auto shape = fetch.scratch().allocate<std::int64_t>(spec_.shape.size());
    if (!shapes_) {
      shape[0] = static_cast<std::int64_t>(length);
      return shape;
    }
    std::copy_n(&shapes_->lengths[example * shape.size()], shape.size(), shape.begin());
    // In floating point, an absurd shape cannot wrap round to the right count.
    double count = 1;
    for (const std::int64_t axis : shape) count *= static_cast<double>(axis);
    if (count != static_cast<double>(length)) {
      fail<BadFile>("its shape {} disagrees with the {} elements stored",
                    shape_text({shape.begin(), shape.end()}), length);
    }
    return shape;
  }

  StoredSource source_;
  std::size_t width_;
  std::optional<Shapes> shapes_;
  /// One for each example, unless libhdf5 reads them.
  std::vector<HeapObject> objects_;
  bool is_encoded_ = false;
};

}  // namespace

std::unique_ptr<SourceReader> open_varying_source(StoredSource source) {
  if (source.array.shape().size() != 1) {
    fail<BadFile>("a variable-length source must have one axis, and its shape is {}",
                  shape_text(source.array.shape()));
  }
  return std::make_unique<VaryingSource>(std::move(source));
}

}  // namespace headrace::detail::fuel
