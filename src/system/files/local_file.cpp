#include "src/system/files/local_file.h"

#include <algorithm>
#include <cerrno>

#include <fcntl.h>
#include <sched.h>
#include <sys/uio.h>
#include <unistd.h>

#include "headrace/literals.h"
#include "src/base/core/current.h"
#include "src/system/files/back_off.h"
#include "src/system/files/open_files.h"
#include "src/system/machine/cores.h"

namespace headrace::detail {
namespace {

/// Without O_NONBLOCK, opening a named pipe would wait for a writer, and opening a file under a
/// lease could not be cancelled.
constexpr int open_flags = O_RDONLY | O_CLOEXEC | O_NONBLOCK;

/// `openat2` and its `RESOLVE_CACHED` came with Linux 5.12. They are spelled out here, so that
/// older headers will do. The call has one number on x86-64 and Arm.
constexpr long openat2_call = 437;
struct OpenIfCached {
  std::uint64_t flags = open_flags;
  std::uint64_t mode = 0;
  std::uint64_t resolve = 0x20;
};

/// What a read that the kernel refused would have waited, at the least.
constexpr CallTimer::Result refused_read{100e-6, true};

constexpr std::size_t cores_per_descriptor = 4;

/// The descriptors that `add_descriptors` holds, in the whole process.
std::atomic<std::size_t> added_descriptors = 0;

/// Null after a failure of either call, whose cause is then in `errno`.
std::shared_ptr<const OpenFile> with_status(long opened, const std::string& path) {
  Descriptor file(static_cast<int>(opened));
  struct stat status {};
  if (file.get() < 0 || fstat(file.get(), &status) != 0) return nullptr;
  auto result = std::make_shared<const OpenFile>(std::move(file), path, status);
  const UnwrittenSince* unwritten = Current<const UnwrittenSince>::get();
  if (unwritten != nullptr && unwritten->path == path && result->written_at > unwritten->time) {
    fail_as_changed(path);
  }
  return result;
}

}  // namespace

std::shared_ptr<const OpenFile> open_to_read(const std::string& path) {
  BackOff back_off;
  while (true) {
    if (auto file = with_status(::open(path.c_str(), open_flags), path)) return file;
    if (!back_off.should_retry(errno)) fail_system(path, "cannot open");
  }
}

std::shared_ptr<const OpenFile> open_if_name_is_cached(const std::string& path) {
  static std::atomic<bool> kernel_can_tell = true;
  if (kernel_can_tell.load(std::memory_order_relaxed)) {
    OpenIfCached how;
    const long file = syscall(openat2_call, AT_FDCWD, path.c_str(), &how, sizeof how);
    // A container's filter may forbid a call that it does not know.
    const bool is_unknown = file < 0 && (errno == ENOSYS || errno == EINVAL || errno == EPERM);
    if (!is_unknown) return with_status(file, path);
    kernel_can_tell.store(false, std::memory_order_relaxed);
  }
  return with_status(::open(path.c_str(), open_flags), path);
}

LocalFile::LocalFile(std::shared_ptr<const OpenFile> file, std::shared_ptr<ReadHistory> history)
    : file_(std::move(file)),
      history_(std::move(history)),
      // A file that is opened for one example is read at once, and an empty one is yet to be
      // filled by whoever opened it. Neither has earlier contents to be mixed with.
      is_watched_(Current<FileWatch>::get() == nullptr && file_->stamp.size > 0) {}

LocalFile::~LocalFile() {
  if (!more_descriptors_.empty()) added_descriptors -= more_descriptors_.size();
}

void LocalFile::read(std::uint64_t offset, std::span<std::byte> buffer) const {
  const CallTimer timer;
  const int file = descriptor();
  BackOff back_off;
  while (!buffer.empty()) {
    const ssize_t count = pread(file, buffer.data(), buffer.size(), offset);
    if (count < 0) {
      const int code = errno;
      if (!back_off.should_retry(code)) fail_system(file_->path, "cannot read");
      if (code == ESTALE) reopen(file);
      continue;
    }
    note_read();
    if (count == 0) {
      fail<LastingIoError>("{}: cannot read: it ends before byte {}", file_->path, offset + 1);
    }
    offset += count;
    buffer = buffer.subspan(count);
  }
  history_->promptness.note(timer.stop());
}

bool LocalFile::try_read(std::uint64_t offset, std::span<std::byte> buffer) const {
  if (!history_->promptness.is_proven()) return false;
  ssize_t count = -1;
  bool kernel_decides = history_->can_refuse_to_wait.load(std::memory_order_relaxed);
  if (kernel_decides) {
    const iovec part{buffer.data(), buffer.size()};
    count = preadv2(descriptor(), &part, 1, offset, RWF_NOWAIT);
    kernel_decides = count >= 0 || (errno != EOPNOTSUPP && errno != ENOSYS && errno != EINVAL);
    if (!kernel_decides) history_->can_refuse_to_wait.store(false, std::memory_order_relaxed);
  }
  if (!kernel_decides) {
    const CallTimer timer;
    count = pread(descriptor(), buffer.data(), buffer.size(), offset);
    history_->promptness.note(timer.stop());
  }
  // Any failure is left to `read`, which tries again and explains it.
  if (count != std::ssize(buffer)) {
    history_->promptness.note(refused_read);
    return false;
  }
  note_read();
  return true;
}

void LocalFile::add_descriptors(std::size_t count) {
  // The name may by now be another file's.
  const std::string same_file = fmt::format("/proc/self/fd/{}", file_->descriptor.get());
  for (; count > 0 && added_descriptors < open_file_limit() / 16; --count) {
    Descriptor another(::open(same_file.c_str(), open_flags));
    if (another.get() < 0) return;
    more_descriptors_.push_back(std::move(another));
    ++added_descriptors;
  }
}

int LocalFile::descriptor() const {
  if (more_descriptors_.empty()) return file_->descriptor.get();
  const auto core = static_cast<std::size_t>(sched_getcpu());
  const std::size_t number = core % (more_descriptors_.size() + 1);
  return number == 0 ? file_->descriptor.get() : more_descriptors_[number - 1].get();
}

void LocalFile::reopen(int stale) const {
  std::shared_ptr<const OpenFile> again;
  try {
    again = open_to_read(file_->path);
  } catch (const LastingIoError& error) {
    // It may hold all of the examples, so `on_error` must not pass over them one by one.
    throw IoError(error.what());
  }
  if (again->stamp != file_->stamp) fail_as_changed(file_->path);
  if (dup3(again->descriptor.get(), stale, O_CLOEXEC) < 0) fail_system(file_->path, "cannot read");
}

void LocalFile::note_read() const {
  FileWatch* watch = is_watched_ ? Current<FileWatch>::get() : nullptr;
  if (watch != nullptr) watch->note_read(file_);
}

void prepare_for_many_readers(ByteSource& file) {
  auto* local = dynamic_cast<LocalFile*>(&file);
  if (local == nullptr || local->size() < 16_MiB) return;
  local->add_descriptors((available_cores() - 1) / cores_per_descriptor);
}

}  // namespace headrace::detail
