#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>

#include "headrace/storage.h"
#include "src/base/core/bytes.h"
#include "src/system/memory/scratch.h"

namespace headrace::detail {

/// Some bytes of a file that stays open as long as its reader lives.
struct Extent {
  const ByteSource* file = nullptr;
  std::uint64_t offset = 0;
  std::uint64_t size = 0;

  std::uint64_t end() const { return offset + size; }
};

/// An extent that has been read ahead.
struct HeldBytes {
  Extent extent{};
  const std::byte* bytes = nullptr;
};

/// What a reader does its I/O through, so that one piece of code serves both pools. On a worker,
/// waiting is refused: a call that would have to wait gives nothing, the reader returns `Pending`,
/// and the example starts again in the read pool. Where waiting is allowed, every call succeeds or
/// throws.
class Fetch {
 public:
  enum class Waiting { allowed, refused };

  /// Reads that lie within `held` are copied from there.
  Fetch(Scratch& scratch, Waiting waiting, const HeldBytes& held = {})
      : scratch_(&scratch), waiting_(waiting), held_(held) {}

  /// Where records go.
  Scratch& scratch() const { return *scratch_; }

  /// Before a call that cannot be tried without waiting: whether it may be made.
  [[nodiscard]] bool ask_to_wait() const {
    has_asked_to_wait_ = true;
    return waiting_ == Waiting::allowed;
  }

  /// Opens a file that is about to be read whole.
  std::unique_ptr<ByteSource> open_whole(const Storage& storage,
                                         const std::filesystem::path& path) const;

  [[nodiscard]] bool read(const ByteSource& file, std::uint64_t offset,
                          std::span<std::uint8_t> buffer) const;

  /// Reads an extent into the example's scratch memory. Nothing, if that would have to wait.
  std::optional<Bytes> read(const Extent& extent) const;

  std::uint64_t bytes_read() const { return bytes_read_; }

  /// Whether a worker would have had to leave the example to the read pool.
  bool has_asked_to_wait() const { return has_asked_to_wait_; }

 private:
  Scratch* scratch_;
  Waiting waiting_;
  HeldBytes held_;
  mutable std::uint64_t bytes_read_ = 0;
  mutable bool has_asked_to_wait_ = false;
};

}  // namespace headrace::detail
