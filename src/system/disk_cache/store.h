#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>

#include "headrace/disk_cache.h"
#include "src/system/disk_cache/sweep.h"

namespace headrace::detail::disk_cache {

/// One user's access to a cache's folder, which keeps it within the cap. Any threads may use it.
///
/// Only the constructor reports a fault of the disk. After that, what cannot be kept is not, and
/// the other members throw only when they are cancelled.
class Store {
 public:
  explicit Store(const DiskCacheOptions& options);

  /// Null if there is no such entry.
  std::unique_ptr<ByteSource> open_entry(Digest key, Waiting waiting) const;

  /// Keeps sweeps from removing those entries while this lives.
  void claim(std::span<const Claim> claims) const;

  /// Before a request whose bytes are to be kept. Nothing if there is no room for another block.
  std::optional<Ledger> prepare_to_keep() const;

  /// False if it was not kept.
  bool keep(const Ledger& ledger, const Entry& entry, std::uint64_t block,
            std::span<const std::byte> bytes) const;

 private:
  struct Need {
    std::uint64_t bytes = 0;
    /// Entries leave a margin in the cap, for the claims of later users, and one on the disk.
    bool leaves_margins = true;
  };

  /// How many bytes must go for `need` to fit.
  std::uint64_t shortage(std::uint64_t used, const Need& need) const;

  /// Sweeps if that may help, and says whether `need` then fits.
  bool make_room(const Ledger& ledger, const Need& need, const Patience& patience) const;

  /// Counts the bytes and calls `write`, unless they do not fit.
  bool write_within_cap(const Ledger& ledger, const Need& need, const Patience& patience,
                        FunctionRef<void()> write) const;

  void join();

  /// Runs `work` unless the disk has just failed; false then, and if it fails now.
  bool unless_failing(FunctionRef<bool()> work) const;

  std::uint64_t cap_;
  Layout layout_;
  std::shared_ptr<const Storage> disk_ = local_storage();
  /// A file takes a multiple of this.
  std::uint64_t disk_block_size_ = Entry::stored_page_size;
  std::optional<ClaimFile> claims_;
  // In `clock_seconds`. Until then a miss does not ask the disk again.
  mutable std::atomic<double> full_until_ = 0;
  mutable std::atomic<double> failing_until_ = 0;
};

}  // namespace headrace::detail::disk_cache
