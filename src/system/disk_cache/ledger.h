#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "src/system/disk_cache/entry.h"
#include "src/system/files/descriptor.h"
#include "src/system/machine/stopwatch.h"

namespace headrace::detail::disk_cache {

/// Paces the tries for something that another process holds. That one may be suspended, so no such
/// wait is without an end.
class Patience {
 public:
  explicit Patience(double seconds) : seconds_(seconds) {}

  /// Sleeps for a moment, or returns false if the time is up. Throws what cancels the sleep.
  bool pause() const;

 private:
  double seconds_;
  Stopwatch waited_;
};

struct Balance {
  /// What the folder takes on the disk, or more: a write is counted before it is made.
  std::uint64_t used = 0;
  /// Whether a sweep has left only entries that are in use, and no user has gone since.
  bool is_swept = false;
};

/// The small file through which all users of a folder count its bytes and take turns.
///
/// Each object opens it anew, and its locks belong to that opening. So they keep threads apart as
/// they do processes, and the kernel frees those of a process that is killed.
class Ledger {
 public:
  /// Throws `IoError`, as do the other members.
  explicit Ledger(std::string path);
  Ledger(Ledger&&) = default;
  ~Ledger();

  /// Nothing if it is new, damaged, or from before the machine's last start, since a power cut may
  /// have lost a part of the count. It must then be counted again.
  std::optional<Balance> balance() const;
  void set_balance(const Balance& balance) const;

  /// A sweep excludes all writes, so that it counts exactly.
  bool try_lock_for_sweeping() const;
  void lock_for_writing(const Patience& patience) const;
  /// After `lock_for_writing`, around a change of the balance.
  void lock_balance(const Patience& patience) const;
  void unlock_balance() const;
  void unlock_folder() const;

  /// Tells others that these blocks of an entry are being fetched. False if another is
  /// fetching one. It never throws: without these locks, a block is only fetched twice.
  bool try_lock_blocks(Digest key, std::uint64_t first, std::uint64_t count) const;
  void unlock_blocks() const;

  [[noreturn]] void fail_as_busy() const;

 private:
  bool try_lock(short kind, std::uint64_t start, std::uint64_t count) const;

  std::string path_;
  Descriptor file_;
};

}  // namespace headrace::detail::disk_cache
