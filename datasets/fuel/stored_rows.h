#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "datasets/fuel/array.h"
#include "src/stream/reader.h"

namespace headrace::detail::fuel {

/// Reads an array's rows as they are stored, without libhdf5, except to learn a chunk's address the
/// first time. Any threads may call it at once. Throws `BadFile`.
class StoredRows {
 public:
  /// `array` and `file` must outlive it.
  StoredRows(const Array& array, Layout layout, const ByteSource& file);

  /// The chunk that a row is in. This and `read` give nothing where their `Fetch` does.
  std::optional<Chunk> chunk_of(std::uint64_t row, const Fetch& fetch) const;

  /// Where a row of that chunk is in the file; nothing if it is filtered, or was never written.
  std::optional<std::uint64_t> offset_of(std::uint64_t row, const Chunk& chunk) const;

  /// Those of the rows that are in the first one's chunk, in one read; none if that was never
  /// written.
  std::optional<std::span<std::uint8_t>> read(RowRange range, const Fetch& fetch) const;

 private:
  struct KnownChunk {
    enum class State : std::uint8_t { unknown, being_written, known };

    std::atomic<State> state = State::unknown;
    Chunk chunk;
  };

  void check(const Chunk& chunk) const;
  std::span<std::uint8_t> undo_filters(const Chunk& chunk, std::span<std::uint8_t> bytes,
                                       const Fetch& fetch) const;

  const Array& array_;
  Layout layout_;
  const ByteSource& file_;
  /// A whole chunk's, before the filters.
  std::uint64_t chunk_bytes_;
  mutable std::vector<KnownChunk> chunks_;
};

}  // namespace headrace::detail::fuel
