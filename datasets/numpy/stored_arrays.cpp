#include "datasets/numpy/stored_arrays.h"

#include <algorithm>
#include <utility>

#include "datasets/common/columns.h"
#include "datasets/common/files.h"
#include "datasets/common/text_labels.h"
#include "datasets/containers/npy_layout.h"
#include "headrace/loader.h"
#include "src/base/core/elements.h"
#include "src/base/core/fail.h"
#include "src/system/files/short_reads.h"

namespace headrace::detail {
namespace {

/// Rows of up to this many bytes are not worth a read each, unless there are very many.
constexpr std::uint64_t largest_held_row = 16;
constexpr std::uint64_t largest_held_array = 256_MiB;

class BytesInMemory final : public ByteSource {
 public:
  explicit BytesInMemory(std::span<const std::byte> bytes) : bytes_(bytes) {}

  std::uint64_t size() const override { return bytes_.size(); }

  void read(std::uint64_t offset, std::span<std::byte> buffer) const override {
    std::ranges::copy(bytes_.subspan(offset, buffer.size()), buffer.begin());
  }

 private:
  std::span<const std::byte> bytes_;
};

NpyHeader header_of(const StoredArray& array) {
  NpyHeader header =
      array.held ? read_npy_header(BytesInMemory(array.held->bytes()), 0, array.size, array.place)
                 : read_npy_header(*array.file, array.offset, array.size, array.place);
  if (header.shape.empty()) {
    fail<DataError>("{}: it is one number; expected a row for each example", array.place);
  }
  if (element_count(header.shape) == 0) {
    fail<DataError>("{}: it is empty, with the shape {}", array.place, shape_text(header.shape));
  }
  return header;
}

/// Returns its first element.
const std::uint8_t* hold(StoredArray& array, const NpyHeader& header, std::string_view reason) {
  if (!array.held) {
    expect_memory(array.place, array.size, reason);
    array.held = uninitialised_tensor(DType::uint8, {static_cast<std::int64_t>(array.size)});
    array.file->read(array.offset, array.held->bytes());
  }
  return array.held->values<std::uint8_t>().data() + header.length;
}

class NpyColumn final : public Column {
 public:
  NpyColumn(StoredArray array, const NpyHeader& header, NpyLayout layout)
      : Column({array.source, layout.dtype(), layout.shape()}),
        array_(std::move(array)),
        layout_(std::move(layout)),
        start_(array_.offset + header.length),
        row_step_((array_.size - header.length) / header.shape[0]) {
    expect_example_size(array_.place, row_step_);
    if (header.is_fortran && header.shape.size() > 1) {
      // A row's elements are spread over the whole file.
      first_ = hold(array_, header, "an array in Fortran order is loaded whole");
      row_step_ = header.width;
    } else if (array_.held ||
               (row_step_ <= largest_held_row && array_.size <= largest_held_array)) {
      first_ = hold(array_, header, "an array of short rows is loaded whole");
    } else {
      array_.file = joining_short_reads(std::move(array_.file), row_step_);
    }
  }

  Record fetch(std::size_t index, const Fetch& fetch) const override {
    if (is_in_memory()) return layout_.record(first_ + index * row_step_, fetch);
    const std::optional<Bytes> bytes = fetch.read(*extent(index));
    if (!bytes) return Pending{};
    return layout_.record(bytes->data(), fetch);
  }

  bool is_in_memory() const override { return first_ != nullptr; }

  std::optional<Extent> extent(std::size_t index) const override {
    if (is_in_memory()) return std::nullopt;
    return Extent{array_.file.get(), start_ + index * row_step_, row_step_};
  }

 private:
  StoredArray array_;
  NpyLayout layout_;
  std::uint64_t start_;
  std::uint64_t row_step_;
  const std::uint8_t* first_ = nullptr;
};

bool holds_labels(const StoredArray& array, const NpyHeader& header) {
  return array.source == "targets" && !is_floating(header.dtype) && header.shape.size() <= 2 &&
         element_count(header.shape) == static_cast<std::size_t>(header.shape[0]);
}

Labels read_labels(StoredArray array, const NpyHeader& header, const OpenOptions& options) {
  const auto place = [&](std::size_t row) { return fmt::format("row {} of {}", row, array.place); };
  const auto rows = static_cast<std::size_t>(header.shape[0]);
  constexpr std::string_view reason = "labels are loaded whole";
  expect_memory(array.place, 2 * array.size + rows * sizeof(std::int64_t), reason);
  Tensor stored = uninitialised_tensor(header.dtype, header.shape);
  NpyLayout::of_whole(header, array.source)
      .convert(hold(array, header, reason), stored.bytes().data());
  std::vector<std::int64_t> numbers;
  visit_dtype(stored.dtype(), [&]<typename T>(T) {
    if constexpr (std::is_integral_v<T>) {
      numbers.assign(stored.values<T>().begin(), stored.values<T>().end());
    }
  });
  if (header.dtype == DType::uint64 && std::ranges::min(numbers) < 0) {
    fail<DataError>("{}: a label is too large for int64", array.place);
  }
  return labels_from_numbers(std::move(numbers), options, place);
}

}  // namespace

void expect_memory(std::string_view place, std::uint64_t bytes, std::string_view reason) {
  const std::uint64_t available = available_memory();
  if (available == 0 || bytes <= available) return;
  fail<DataError>("{}: {}, which needs {} bytes of memory, and {} are available", place, reason,
                  bytes, available);
}

Dataset open_stored_arrays(std::vector<StoredArray> arrays, const OpenOptions& options,
                           Account account) {
  const std::string first = arrays[0].place;
  Columns columns{
      .origin = [first](std::size_t row) { return fmt::format("row {} of {}", row, first); }};
  columns.account = std::move(account);
  columns.account.format = "npy";
  for (StoredArray& array : arrays) {
    if (array.source == "targets") {
      if (options.table.task == TableTask::none && arrays.size() > 1) continue;
      columns.account.target = std::filesystem::path(array.place).stem();
    }
    const NpyHeader header = header_of(array);
    const auto rows = static_cast<std::size_t>(header.shape[0]);
    if (columns.rows == 0) columns.rows = rows;
    if (rows != columns.rows) {
      fail<DataError>("{}: it has {} rows, but {} has {}", array.place, rows, first, columns.rows);
    }
    if (holds_labels(array, header)) {
      columns.labels = naming_target(fmt::format("the array '{}'", columns.account.target), [&] {
        return read_labels(std::move(array), header, options);
      });
      continue;
    }
    NpyLayout layout = NpyLayout::of_row(header, array.source);
    columns.sources.push_back(
        std::make_shared<NpyColumn>(std::move(array), header, std::move(layout)));
  }
  return make_dataset(std::move(columns));
}

}  // namespace headrace::detail
