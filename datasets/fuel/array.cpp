#include "datasets/fuel/array.h"

#include <algorithm>

#include "src/system/files/inflater.h"

namespace headrace::detail::fuel {
namespace {

/// libhdf5 needs memory for each chunk that one read touches.
constexpr std::uint64_t rows_per_read = 2048;

}  // namespace

Array::Array(const std::shared_ptr<Hdf5File>& file, const ArrayPath& path)
    : Array(file, path, Message(file->ask({Question::Kind::facts}, path))) {}

Array::Array(std::shared_ptr<Hdf5File> file, ArrayPath path, Message facts)
    : file_(std::move(file)),
      path_(std::move(path)),
      facts_(facts.take<ArrayFacts>()),
      shape_(facts.take_list<Shape>()) {
  if (shape_.empty())
    fail<BadFile>("it is a single value, not an array with a row for each example");
  row_shape_.assign(shape_.begin() + 1, shape_.end());
  if (element().kind == Element::Kind::fixed_text) row_shape_.push_back(element().stored_bytes);
}

void Array::check_plausible(std::uint64_t count) const {
  const std::uint64_t file_bytes = facts_.file_bytes;
  if (count > file_bytes * greatest_deflation / std::max<std::size_t>(stored_row_bytes(), 1)) {
    fail<BadFile>("it claims {} rows, more than a file of {} bytes can hold", count, file_bytes);
  }
}

std::optional<Layout> Array::find_layout(std::uint64_t wanted) const {
  Message answer(file_->ask({Question::Kind::placement}, path_));
  const bool is_in_other_files = answer.take<bool>();
  if (!is_in_other_files) check_plausible(wanted);
  if (answer.is_at_end()) return std::nullopt;
  return Layout{answer.take<std::uint64_t>(), answer.take_list<std::vector<Filter>>(),
                answer.take<std::optional<Chunk>>()};
}

Chunk Array::find_chunk(std::uint64_t row) const {
  return Message(file_->ask({Question::Kind::chunk, {row, row + 1}}, path_)).take<Chunk>();
}

void Array::read(RowRange range, DType dtype, std::byte* output) const {
  if (stored_row_bytes() == 0) return;
  const std::string bytes = file_->ask({Question::Kind::rows, range, dtype}, path_);
  if (bytes.size() != (range.end - range.begin) * byte_count(dtype, row_shape_)) {
    fail<BadFile>("libhdf5 gives rows of another size");
  }
  std::ranges::copy(std::as_bytes(std::span(bytes)), output);
}

Tensor Array::read(const Rows& wanted, DType dtype) const {
  if (wanted.end() > rows()) fail<BadFile>("it has {} rows of the {} needed", rows(), wanted.end());
  check_plausible(wanted.size());
  Tensor values = uninitialised_tensor(dtype, with_rows(wanted.size(), row_shape_));
  const std::size_t row_bytes = byte_count(dtype, row_shape_);
  std::vector<std::byte> block(rows_per_read * row_bytes);
  RowRange held;
  for (std::size_t example = 0; example < wanted.size(); ++example) {
    const std::uint64_t row = wanted[example];
    if (row >= held.end) {
      held = {row, std::min(row + rows_per_read, wanted.end())};
      read(held, dtype, block.data());
    }
    std::copy_n(block.data() + (row - held.begin) * row_bytes, row_bytes,
                values.bytes().data() + example * row_bytes);
  }
  return values;
}

std::span<std::uint8_t> Array::read_sequence(std::uint64_t row, Scratch& scratch) const {
  const std::string answer = file_->ask({Question::Kind::sequence, {row, row + 1}}, path_);
  const auto bytes = scratch.allocate<std::uint8_t>(answer.size());
  std::copy_n(reinterpret_cast<const std::uint8_t*>(answer.data()), bytes.size(), bytes.data());
  return bytes;
}

std::optional<Array> Array::find_shapes() const {
  const ArrayPath path{path_.source, path_.reference, true};
  Message facts(file_->ask({Question::Kind::facts}, path));
  if (facts.is_at_end()) return std::nullopt;
  return Array(file_, path, std::move(facts));
}

}  // namespace headrace::detail::fuel
