#include "datasets/containers/read_ahead.h"

#include <algorithm>
#include <cstring>

#include "headrace/literals.h"
#include "src/system/machine/stopwatch.h"
#include "src/system/threads/cancellation.h"

namespace headrace::detail {
namespace {

/// A small member and its neighbours' headers lie together.
constexpr std::uint64_t small_piece_bytes = 4_KiB;

/// Several times what a local SSD takes.
constexpr double slow_read_seconds = 0.0005;

}  // namespace

void ReadAhead::read(std::uint64_t offset, std::span<std::byte> buffer) const {
  if (buffer.empty()) return;
  if (offset < piece_offset_) return file_.read(offset, buffer);
  if (offset + buffer.size() > piece_offset_ + piece_.size()) read_piece(offset, buffer.size());
  std::memcpy(buffer.data(), piece_.data() + (offset - piece_offset_), buffer.size());
}

void ReadAhead::read_piece(std::uint64_t offset, std::uint64_t least) const {
  check_for_cancellation();
  // After a gap that a piece would not have bridged, the next is likely as wide.
  const bool is_far = offset > piece_offset_ + piece_.size() + large_piece_bytes_;
  const std::uint64_t more = !is_slow_ ? small_piece_bytes : is_far ? 64_KiB : large_piece_bytes_;
  piece_offset_ = offset;
  piece_.resize(std::max(least, std::min(least + more, size() - offset)));
  const Stopwatch watch;
  file_.read(offset, std::as_writable_bytes(std::span(piece_)));
  ++reads_;
  if (watch.seconds() > slow_read_seconds) ++slow_reads_;
  // A few are slow on any storage, as when the thread loses its core.
  if (slow_reads_ >= 4 && 32 * slow_reads_ >= reads_) is_slow_ = true;
}

}  // namespace headrace::detail
