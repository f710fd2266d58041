#include "datasets/fuel/stored_rows.h"

#include <algorithm>

#include <zlib.h>

#include "datasets/fuel/bad_file.h"

namespace headrace::detail::fuel {
namespace {

void inflate_chunk(std::span<const std::uint8_t> input, std::span<std::uint8_t> output) {
  uLongf produced = output.size();
  const int code = uncompress(output.data(), &produced, input.data(), input.size());
  if (code == Z_MEM_ERROR) throw std::bad_alloc();
  if (code != Z_OK || produced != output.size()) fail<BadFile>("its compressed chunk is damaged");
}

/// A shuffled chunk has every element's first byte, then every second byte, and so on.
void unshuffle(std::span<const std::uint8_t> input, std::size_t width,
               std::span<std::uint8_t> output) {
  if (width == 0 || input.size() != output.size() || input.size() % width != 0) {
    fail<BadFile>("its shuffled chunk is damaged");
  }
  const std::size_t count = input.size() / width;
  for (std::size_t byte = 0; byte < width; ++byte) {
    for (std::size_t i = 0; i < count; ++i) output[i * width + byte] = input[byte * count + i];
  }
}

}  // namespace

StoredRows::StoredRows(const Array& array, Layout layout, const ByteSource& file)
    : array_(array),
      layout_(std::move(layout)),
      file_(file),
      chunk_bytes_(layout_.rows_per_chunk * array.stored_row_bytes()),
      chunks_(layout_.only_chunk ? 0 : (array.rows() - 1) / layout_.rows_per_chunk + 1) {
  if (layout_.only_chunk) check(*layout_.only_chunk);
}

void StoredRows::check(const Chunk& chunk) const {
  if (chunk.offset > file_.size() || chunk.bytes > file_.size() - chunk.offset) {
    fail<BadFile>("its {} bytes at offset {} go past the end of the file", chunk.bytes,
                  chunk.offset);
  }
  if (layout_.filters.empty() && chunk.bytes != 0 && chunk.bytes != chunk_bytes_) {
    fail<BadFile>("its chunk has {} bytes, not {}", chunk.bytes, chunk_bytes_);
  }
}

std::optional<Chunk> StoredRows::chunk_of(std::uint64_t row, const Fetch& fetch) const {
  if (layout_.only_chunk) return layout_.only_chunk;
  using State = KnownChunk::State;
  KnownChunk& slot = chunks_[row / layout_.rows_per_chunk];
  if (slot.state == State::known) return slot.chunk;

  if (!fetch.ask_to_wait()) return std::nullopt;
  const Chunk chunk = array_.find_chunk(row - row % layout_.rows_per_chunk);
  check(chunk);
  if (State state = State::unknown;
      slot.state.compare_exchange_strong(state, State::being_written)) {
    slot.chunk = chunk;
    slot.state = State::known;
  }
  return chunk;
}

std::optional<std::uint64_t> StoredRows::offset_of(std::uint64_t row, const Chunk& chunk) const {
  if (!layout_.filters.empty() || chunk.bytes == 0) return std::nullopt;
  return chunk.offset + row % layout_.rows_per_chunk * array_.stored_row_bytes();
}

std::optional<std::span<std::uint8_t>> StoredRows::read(RowRange range, const Fetch& fetch) const {
  const std::optional<Chunk> chunk = chunk_of(range.begin, fetch);
  if (!chunk) return std::nullopt;
  if (chunk->bytes == 0) return std::span<std::uint8_t>();
  const std::uint64_t first = range.begin % layout_.rows_per_chunk;
  const std::uint64_t count = std::min(range.end - range.begin, layout_.rows_per_chunk - first);
  const std::size_t row_bytes = array_.stored_row_bytes();
  const std::optional<std::uint64_t> offset = offset_of(range.begin, *chunk);
  const auto bytes =
      fetch.scratch().allocate<std::uint8_t>(offset ? count * row_bytes : chunk->bytes);
  if (!fetch.read(file_, offset.value_or(chunk->offset), bytes)) return std::nullopt;
  if (offset) return bytes;
  return undo_filters(*chunk, bytes, fetch).subspan(first * row_bytes, count * row_bytes);
}

// The whole chunk is inflated even for its first row, because the checksum comes at the end.
std::span<std::uint8_t> StoredRows::undo_filters(const Chunk& chunk, std::span<std::uint8_t> bytes,
                                                 const Fetch& fetch) const {
  for (std::size_t index = layout_.filters.size(); index-- > 0;) {
    const Filter& filter = layout_.filters[index];
    const bool is_shuffle = filter.kind == Filter::Kind::shuffle;
    if ((chunk.skipped_filters >> index & 1) != 0 || (is_shuffle && filter.width == 1)) continue;
    const auto undone = fetch.scratch().allocate<std::uint8_t>(chunk_bytes_);
    if (is_shuffle) {
      unshuffle(bytes, filter.width, undone);
    } else {
      inflate_chunk(bytes, undone);
    }
    bytes = undone;
  }
  if (bytes.size() != chunk_bytes_) {
    fail<BadFile>("its chunk has {} bytes, not {}", bytes.size(), chunk_bytes_);
  }
  return bytes;
}

}  // namespace headrace::detail::fuel
