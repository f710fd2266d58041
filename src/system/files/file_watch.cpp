#include "src/system/files/file_watch.h"

#include <algorithm>
#include <utility>

#include <fcntl.h>
#include <sys/stat.h>

#include "src/system/machine/stopwatch.h"

namespace headrace::detail {
namespace {

std::uint64_t new_round() {
  static std::atomic<std::uint64_t> rounds = 0;
  return ++rounds;
}

std::chrono::system_clock::time_point time_of(const timespec& time) {
  // Further from 1970, it would overflow in nanoseconds.
  const auto seconds = std::clamp<std::int64_t>(time.tv_sec, 0, 9'000'000'000);
  return std::chrono::system_clock::from_time_t(seconds) + std::chrono::nanoseconds(time.tv_nsec);
}

/// It asks no server, which would hold up the consumer. A network file system brings what it knows
/// of a file up to date whenever it reads from it.
void expect_unchanged(const OpenFile& file) {
  struct statx status {};
  if (statx(file.descriptor.get(), "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_SIZE | STATX_MTIME,
            &status) != 0) {
    // The next read opens it anew, and compares it then.
    if (errno == ESTALE) return;
    fail_system(file.path, "cannot read");
  }
  const FileStamp now{status.stx_size, status.stx_mtime.tv_sec, status.stx_mtime.tv_nsec};
  if (now != file.stamp) fail_as_changed(file.path);
}

}  // namespace

// Not the time of the last change of status, which a new name or link changes too.
FileStamp FileStamp::of(const struct stat& status) {
  return {static_cast<std::uint64_t>(status.st_size), status.st_mtim.tv_sec,
          status.st_mtim.tv_nsec};
}

std::string FileStamp::version() const {
  return fmt::format("{}-{}.{:09}", size, seconds, nanoseconds);
}

void fail_as_changed(std::string_view path) {
  fail<IoError>(
      "{}: it has been written to since the data was opened; open the data again, and write "
      "new data under a new name while this is in use",
      path);
}

OpenFile::OpenFile(Descriptor opened, std::string name, const struct stat& status)
    : descriptor(std::move(opened)), path(std::move(name)) {
  if (!S_ISREG(status.st_mode)) fail<LastingIoError>("{}: cannot open: it is not a file", path);
  stamp = FileStamp::of(status);
  // A write sets both. An archive may date a file in the future, and a new link changes its status.
  written_at = std::min(time_of(status.st_mtim), time_of(status.st_ctim));
}

FileWatch::FileWatch() : round_(new_round()) {}

void FileWatch::note_read(const std::shared_ptr<const OpenFile>& file) {
  if (file->round == round_) return;
  const std::lock_guard lock(mutex_);
  read_in_round_.insert(file);
  file->round = round_.load();
}

void FileWatch::check_reads_before(double time) {
  if (failure_) std::rethrow_exception(failure_);
  if (time < checked_at_) return;
  checked_at_ = clock_seconds();
  std::unique_lock lock(mutex_);
  if (read_in_round_.empty()) return;
  round_ = new_round();
  const auto files = std::exchange(read_in_round_, {});
  lock.unlock();
  try {
    for (const std::shared_ptr<const OpenFile>& file : files) expect_unchanged(*file);
  } catch (const IoError&) {
    failure_ = std::current_exception();
    throw;
  }
}

}  // namespace headrace::detail
