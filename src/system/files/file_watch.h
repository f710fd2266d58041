#pragma once

// A data set reads a file's index or labels once, and its examples for hours. If the file is
// overwritten in between, the two no longer belong together. The kernel changes a file's time
// before its contents, so one look at that time vouches for all reads that ended before it.

#include <atomic>
#include <chrono>
#include <cstdint>
#include <exception>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include <sys/stat.h>

#include "headrace/storage.h"
#include "src/system/files/descriptor.h"

namespace headrace::detail {

/// A file's size and time of change, which differ after each write to it.
struct FileStamp {
  static FileStamp of(const struct stat& status);

  std::uint64_t size = 0;
  std::int64_t seconds = 0;
  std::int64_t nanoseconds = 0;

  /// As `FileInfo::version`.
  std::string version() const;

  bool operator==(const FileStamp&) const = default;
};

/// The stamp that a file had when it was opened. Nothing, unless `local_storage` opened it.
std::optional<FileStamp> stamp_of(const ByteSource& file);

/// For a file that is opened long after its label was read. While one is `Current`, opening that
/// local file is an `IoError` if it has been written to since, through whatever wraps the storage.
struct UnwrittenSince {
  std::string_view path;
  std::chrono::system_clock::time_point time;
};

/// Throws the `IoError` for a file that was written to after its data set was opened.
[[noreturn]] void fail_as_changed(std::string_view path);

/// A regular file, and its stamp when it was opened.
struct OpenFile {
  /// Throws `IoError` if it is no regular file.
  OpenFile(Descriptor opened, std::string name, const struct stat& status);

  Descriptor descriptor;
  std::string path;
  FileStamp stamp;
  std::chrono::system_clock::time_point written_at;
  /// The latest `FileWatch` round in which it was read.
  mutable std::atomic<std::uint64_t> round = 0;
};

/// Notes the local files that are read by the threads for which it is `Current`, and finds whether
/// they have changed. A read costs no system call, and nearly always no lock.
class FileWatch {
 public:
  FileWatch();

  /// It changes with each check. Bytes that were read in this round need not be noted again.
  std::uint64_t round() const { return round_; }

  /// After a read, on any thread.
  void note_read(const std::shared_ptr<const OpenFile>& file);

  /// Vouches for the reads that ended before `time`, in `clock_seconds`, or throws. Having thrown
  /// it always does, since a cache may hold what was read. For one thread at a time.
  void check_reads_before(double time);

 private:
  /// The time between two checks. No two watches share a number.
  std::atomic<std::uint64_t> round_;
  std::mutex mutex_;
  std::set<std::shared_ptr<const OpenFile>> read_in_round_;
  double checked_at_ = 0;
  std::exception_ptr failure_;
};

}  // namespace headrace::detail
