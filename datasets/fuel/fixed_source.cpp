#include "datasets/fuel/records.h"
#include "datasets/fuel/sources.h"
#include "datasets/fuel/stored_rows.h"
#include "src/image/shape.h"

namespace headrace::detail::fuel {
namespace {

/// Examples of up to this many bytes are not worth a read each.
constexpr std::size_t largest_held_example = 16;

class HeldSource final : public SourceReader {
 public:
  HeldSource(std::string name, Tensor values) : values_(std::move(values)) {
    const Shape& shape = values_.shape();
    spec_ = {std::move(name), values_.dtype(), Shape(shape.begin() + 1, shape.end())};
    example_bytes_ = byte_count(spec_.dtype, spec_.shape);
  }

  Record fetch(std::size_t example, const Fetch& /*fetch*/) const override {
    return ArrayRecord{values_.bytes().data() + example * example_bytes_, spec_.shape};
  }

  bool is_in_memory() const override { return true; }

 private:
  Tensor values_;
  std::size_t example_bytes_;
};

class FixedSource final : public SourceReader {
 public:
  explicit FixedSource(StoredSource source) : source_(std::move(source)) {
    spec_ = {source_.name, source_.array.element().dtype, source_.array.row_shape()};
    if (source_.layout) stored_.emplace(source_.array, *source_.layout, source_.file);
  }

  Record fetch(std::size_t example, const Fetch& fetch) const override {
    const std::uint64_t row = source_.rows[example];
    if (!stored_) return fetch_through_library(row, fetch);
    if (is_byte_image(spec_.dtype, spec_.shape)) {
      const std::optional<Chunk> chunk = stored_->chunk_of(row, fetch);
      if (!chunk) return Pending{};
      if (const auto offset = stored_->offset_of(row, *chunk)) {
        const auto read = [this, start = *offset](const Window& window, const Fetch& later) {
          return read_rows(source_.file, start, spec_.shape, window.rows, later);
        };
        return unread_image(spec_.shape, image_size(spec_.shape), 1, read, fetch.scratch());
      }
    }
    const auto bytes = stored_->read({row, row + 1}, fetch);
    if (!bytes) return Pending{};
    // libhdf5 knows what stands for a row that was never written.
    if (bytes->empty()) return fetch_through_library(row, fetch);
    make_native(*bytes, source_.array.element());
    return array_record(*bytes, spec_.shape);
  }

  bool needs_library() const override { return !source_.layout || !source_.layout->only_chunk; }

 private:
  Record fetch_through_library(std::uint64_t row, const Fetch& fetch) const {
    if (!fetch.ask_to_wait()) return Pending{};
    const auto bytes = fetch.scratch().allocate<std::byte>(byte_count(spec_.dtype, spec_.shape));
    source_.array.read({row, row + 1}, spec_.dtype, bytes.data());
    return ArrayRecord{bytes.data(), spec_.shape};
  }

  StoredSource source_;
  std::optional<StoredRows> stored_;
};

}  // namespace

std::unique_ptr<SourceReader> hold_source(std::string name, Tensor values) {
  return std::make_unique<HeldSource>(std::move(name), std::move(values));
}

std::unique_ptr<SourceReader> open_fixed_source(StoredSource source) {
  const DType dtype = source.array.element().dtype;
  if (byte_count(dtype, source.array.row_shape()) <= largest_held_example) {
    return hold_source(source.name, source.array.read(source.rows, dtype));
  }
  return std::make_unique<FixedSource>(std::move(source));
}

}  // namespace headrace::detail::fuel
