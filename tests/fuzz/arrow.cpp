// The targets for Arrow's arrays. The C interface gives no buffer's size, so a producer is trusted
// to make each as long as its array's type and length call for. Everything else comes from the
// input: the formats, the metadata, the lengths, the offsets and the indices.

#include <array>
#include <charconv>
#include <cstring>
#include <deque>

#include "datasets/common/files.h"
#include "tests/datasets/arrow/built_arrays.h"
#include "tests/fuzz/folders.h"
#include "tests/fuzz/targets.h"

namespace headrace::fuzz {
namespace {

using testing::Built;
using testing::Producer;

/// The size of a value, an offset or a view.
std::size_t bytes_for_each_cell(std::string_view format) {
  if (format.starts_with("w:")) {
    std::size_t width = 0;
    std::from_chars(format.begin() + 2, format.end(), width);
    if (width > 64) throw UsageError("it is too large to try");
    return width;
  }
  constexpr auto sizes = std::to_array<std::pair<std::string_view, std::size_t>>({{"b", 1},
                                                                                  {"c", 1},
                                                                                  {"C", 1},
                                                                                  {"s", 2},
                                                                                  {"S", 2},
                                                                                  {"e", 2},
                                                                                  {"i", 4},
                                                                                  {"I", 4},
                                                                                  {"f", 4},
                                                                                  {"u", 4},
                                                                                  {"z", 4},
                                                                                  {"+l", 4},
                                                                                  {"tdD", 4},
                                                                                  {"v", 16},
                                                                                  {"d", 16}});
  for (const auto& [start, size] : sizes) {
    if (format.starts_with(start)) return size;
  }
  return 8;
}

void fit_buffers(Built& array) {
  const std::string_view format = array.format;
  const std::size_t cells = array.offset + array.length;
  const std::size_t width = bytes_for_each_cell(format);
  const bool has_bytes = format == "u" || format == "z" || format == "U" || format == "Z";
  const bool has_offsets = has_bytes || format == "+l" || format == "+L";
  if (!array.buffers[0].empty()) array.buffers[0].resize((cells + 7) / 8);
  array.buffers[1].resize((cells + (has_offsets ? 1 : 0)) * width);
  const std::int64_t size = std::ssize(array.buffers[2]);
  // Only the last offset, or for views the last buffer, says how many bytes there are.
  if (has_bytes) std::memcpy(&array.buffers[1][cells * width], &size, width);
  if (format.starts_with('v')) array.buffers.push_back(testing::buffer_of(std::vector{size}));
}

/// Takes one array off the front of `input`, as `arrow_array` in the seeds writes it.
Built take_array(std::string_view& input, int depth = 0) {
  const auto take = [&] { return std::string(take_until(input, "\xfe|")); };
  if (input.empty() || depth > 8) throw UsageError("it describes no array");
  Built array{take().c_str()};  // NOLINT(*-redundant-string-cstr): a format ends at a zero.
  array.name = take();
  std::string counts = take();
  counts.resize(6);
  array.length = counts[0] & 63;
  array.offset = counts[1] & 15;
  array.flags = counts[2] & 7;
  std::vector<std::pair<std::string, std::string>> metadata(counts[3] & 3);
  for (auto& pair : metadata) pair = {take(), take()};
  array.buffers = {take(), take(), take()};
  array.null_count = array.buffers[0].empty() ? 0 : -1;
  fit_buffers(array);
  array.children.resize(counts[4] & 15);
  array.dictionary.resize(counts[5] & 1);
  for (Built& child : array.children) child = take_array(input, depth + 1);
  for (Built& values : array.dictionary) values = take_array(input, depth + 1);
  return metadata.empty() ? array : array.with_metadata(metadata);
}

/// Runs `work`, whose data sets take their arrays from `producers`.
template <typename Work>
void expect_all_released(const std::deque<Producer>& producers, const Work& work) {
  const auto check = [&] {
    for (const Producer& producer : producers) {
      require(producer.live == 0, "each struct is released exactly once");
    }
  };
  try {
    work();
  } catch (const Error&) {
    check();
    throw;
  }
  check();
}

}  // namespace

// The folder has the images that the array may name, and the array in the file that is opened.
void fuzz_arrow(std::string_view input) {
  const FolderInput folder(input);
  const auto file = folder.options.storage->open(folder.path);
  const std::string text = detail::read_text(*file, 0, file->size());
  std::string_view rest = text;
  const Built batch = take_array(rest);
  ArrowOptions arrow{.root = folder.path.parent_path()};
  if (folder.path.filename() == "sources") arrow.as_table = false;
  if (folder.path.filename() == "table") arrow.as_table = true;

  std::deque<Producer> producers;
  Producer& producer = producers.emplace_back(std::vector{batch, batch});
  expect_all_released(producers, [&] { use(producer.open(folder.options, arrow), input); });
}

// Here a Parquet file is its signature and an array.
void fuzz_parquet(std::string_view input) {
  const FolderInput folder(input);
  std::deque<Producer> producers;
  const auto decode = [&](const ParquetFile& file, ArrowArrayStream* out) {
    const std::string text = detail::read_text(*file.bytes, 0, file.bytes->size());
    std::string_view rest = text;
    take_until(rest, "PAR1");
    *out = producers.emplace_back(std::vector{take_array(rest)}).stream();
  };
  expect_all_released(producers,
                      [&] { use(open_with_parquet(folder.path, decode, folder.options), input); });
}

}  // namespace headrace::fuzz
