#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

namespace headrace::detail::fuel {

/// A range of the file's bytes that holds whole rows.
struct Chunk {
  std::uint64_t offset = 0;
  /// 0 for one that was never written.
  std::uint64_t bytes = 0;
  /// A bit for each of the layout's filters that this chunk did not go through.
  std::uint32_t skipped_filters = 0;
};

struct Filter {
  enum class Kind { shuffle, deflate };

  Kind kind = Kind::deflate;
  /// The width of the elements that a shuffle takes apart.
  std::size_t width = 1;
};

/// How an array is stored, where that is simple enough to read without libhdf5.
struct Layout {
  std::uint64_t rows_per_chunk = 1;
  /// In the order of writing.
  std::vector<Filter> filters{};
  /// Set for a contiguous array, which is one chunk.
  std::optional<Chunk> only_chunk{};
};

}  // namespace headrace::detail::fuel
