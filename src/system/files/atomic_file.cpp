#include "headrace/atomic_file.h"

#include <cstdio>
#include <random>
#include <vector>

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "headrace/literals.h"
#include "src/base/core/function_ref.h"
#include "src/system/files/descriptor.h"

namespace headrace {
namespace {

namespace fs = std::filesystem;

using detail::Descriptor;
using detail::fail;

constexpr std::size_t most_gathered = 1_MiB;

/// Follows links, even to nothing, so that a link keeps pointing at the new file.
fs::path resolve(const fs::path& path) {
  constexpr int most_links = 40;
  std::error_code error;
  std::error_code absent;
  fs::path resolved = fs::absolute(path, error);
  for (int links = 0; !error && links < most_links && fs::is_symlink(resolved, absent); ++links) {
    resolved = resolved.parent_path() / fs::read_symlink(resolved, error);
  }
  if (!error) resolved = fs::weakly_canonical(resolved, error);
  if (error) fail<IoError>("{}: cannot write: {}", path.native(), error.message());
  const fs::file_status status = fs::symlink_status(resolved, absent);
  if (!resolved.has_filename() || (exists(status) && !is_regular_file(status))) {
    fail<IoError>("{}: cannot write: it is not a file", path.native());
  }
  return resolved;
}

/// Whether `path` names the open file.
bool is_name_of(const fs::path& path, int file) {
  struct stat named {};
  struct stat opened {};
  return stat(path.c_str(), &named) == 0 && fstat(file, &opened) == 0 &&
         named.st_dev == opened.st_dev && named.st_ino == opened.st_ino;
}

/// The stream at `path`; a negative descriptor if that is a plain file, or cannot be opened.
Descriptor stream_at(const fs::path& path) {
  for (const int standard : {STDOUT_FILENO, STDERR_FILENO}) {
    if (is_name_of(path, standard)) return Descriptor(fcntl(standard, F_DUPFD_CLOEXEC, 0));
  }
  std::error_code absent;
  return Descriptor(is_other(path, absent) ? ::open(path.c_str(), O_WRONLY | O_CLOEXEC) : -1);
}

fs::path partial_path(const fs::path& path, std::size_t number) {
  return path.parent_path() / fmt::format(".headrace-{:016x}.partial", number);
}

/// A writer holds a lock on its partial file, so one that can be locked was left by a kill.
void remove_if_abandoned(const fs::path& partial) {
  const Descriptor file(::open(partial.c_str(), O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
  if (file.get() < 0 || flock(file.get(), LOCK_EX | LOCK_NB) != 0) return;
  if (is_name_of(partial, file.get())) unlink(partial.c_str());
}

/// Tries it on an empty file beside `path`. Any other failure shows when the real file is made.
bool is_renaming_refused(const fs::path& path) {
  // The same for every writer of one file, so that the next removes what a kill has left.
  const fs::path from = partial_path(path, hash_value(path.filename()) + 1);
  const fs::path to = partial_path(path, hash_value(path.filename()) + 2);
  constexpr int flags = O_CREAT | O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC;
  if (const int file = ::open(from.c_str(), flags, 0666); file >= 0) close(file);
  const int code = std::rename(from.c_str(), to.c_str()) == 0 ? 0 : errno;
  unlink(code == 0 ? to.c_str() : from.c_str());
  return code == ENOSYS || code == EOPNOTSUPP || code == EPERM || code == EXDEV;
}

std::string path_of(const Descriptor& file) {
  return fmt::format("/proc/self/fd/{}", file.get());
}

}  // namespace

class AtomicFile::Writer {
 public:
  Writer(const fs::path& path, Streams streams) : name_(path), file_(create(streams)) {}
  Writer(const Writer&) = delete;
  Writer& operator=(const Writer&) = delete;
  ~Writer() {
    if (has_partial_name()) unlink(partial_.c_str());
  }

  const std::string& name() const { return name_; }
  bool is_terminal() const { return isatty(file_.get()) != 0; }
  std::uint64_t place() const { return gathered_offset_ + gathered_.size(); }

  void write(std::uint64_t offset, std::span<const std::uint8_t> bytes) {
    is_finished_ = false;
    if (offset != place() || gathered_.size() + bytes.size() > most_gathered) flush();
    if (gathered_.empty() && offset != gathered_offset_) {
      check(lseek(file_.get(), static_cast<off_t>(offset), SEEK_SET) >= 0);
      gathered_offset_ = offset;
    }
    if (bytes.size() > most_gathered) return write_now(bytes);
    gathered_.insert(gathered_.end(), bytes.begin(), bytes.end());
    // Someone may be reading as it comes.
    if (is_stream() && gathered_.size() >= BUFSIZ) flush();
  }

  void finish() {
    flush();
    if (is_stream() || is_finished_) return;
    // A private file stays private. A file system that refuses this has no permissions to keep.
    struct stat earlier {};
    if (stat(path_.c_str(), &earlier) == 0) fchmod(file_.get(), earlier.st_mode & ACCESSPERMS);
    check(fsync(file_.get()) == 0);
    is_finished_ = true;
  }

  void remove_earlier() const {
    check(is_stream() || unlink(path_.c_str()) == 0 || errno == ENOENT);
  }

  void commit() {
    finish();
    if (is_stream()) return;
    if (partial_.empty()) {
      take_partial_name([this](const char* name) {
        return linkat(AT_FDCWD, path_of(file_).c_str(), AT_FDCWD, name, AT_SYMLINK_FOLLOW);
      });
    } else if (!has_partial_name()) {
      fail<IoError>("{}: cannot write: another process is writing it too", name_);
    }
    check(std::rename(partial_.c_str(), path_.c_str()) == 0);
    // Makes the new name durable too. Not every file system can, and the file is whole either way.
    const Descriptor folder(
        ::open(path_.parent_path().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    if (folder.get() >= 0) fsync(folder.get());
    flock(file_.get(), LOCK_UN);
  }

 private:
  bool is_stream() const { return path_.empty(); }
  bool has_partial_name() const { return !partial_.empty() && is_name_of(partial_, file_.get()); }

  /// The same for every writer of one file, so that the next finds what a kill has left.
  fs::path usual_partial_path() const { return partial_path(path_, hash_value(path_.filename())); }

  Descriptor create(Streams streams) {
    if (streams == Streams::written_directly) {
      if (Descriptor stream = stream_at(name_); stream.get() >= 0) return stream;
    }
    path_ = resolve(name_);
    remove_if_abandoned(usual_partial_path());
    Descriptor file = create_file();
    flock(file.get(), LOCK_EX | LOCK_NB);  // Where there are no locks, nothing counts as abandoned.
    return file;
  }

  /// Where it can, the file has no name until `commit`, so that a kill leaves nothing behind.
  Descriptor create_file() {
    Descriptor unnamed(::open(path_.parent_path().c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666));
    if (unnamed.get() >= 0 && access(path_of(unnamed).c_str(), F_OK) == 0) return unnamed;
    // Now, so that no work is lost to it. A file system that has unnamed files can rename.
    if (is_renaming_refused(path_)) {
      fail<IoError>(
          "{}: cannot write: its file system does not rename files, so a file could be left half "
          "written; write to another, such as a local disk, and copy the result here",
          name_);
    }
    return Descriptor(take_partial_name([](const char* name) {
      return ::open(name, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666);
    }));
  }

  /// `make` is a system call that fails if the name is taken. Returns its result.
  int take_partial_name(detail::FunctionRef<int(const char*)> make) {
    partial_ = usual_partial_path();
    int result = make(partial_.c_str());
    if (result < 0 && errno == EEXIST) {
      // Not by process number: containers and hosts that share a folder also share those.
      std::random_device random;
      partial_ = partial_path(path_, std::uniform_int_distribution<std::size_t>()(random));
      result = make(partial_.c_str());
    }
    check(result >= 0);
    return result;
  }

  void flush() {
    write_now(gathered_);
    gathered_.clear();
  }

  void write_now(std::span<const std::uint8_t> bytes) {
    while (!bytes.empty()) {
      const ssize_t count = ::write(file_.get(), bytes.data(), bytes.size());
      if (count < 0 && errno == EINTR) continue;
      check(count > 0);
      gathered_offset_ += count;
      bytes = bytes.subspan(count);
    }
  }

  void check(bool succeeded) const {
    if (!succeeded) detail::fail_system(name_, "cannot write");
  }

  /// As the caller gave it, for errors.
  std::string name_;
  /// Empty for a stream.
  fs::path path_;
  /// Empty while the file has no name.
  fs::path partial_;
  Descriptor file_;
  bool is_finished_ = false;
  /// Where the descriptor stands, which is where `gathered_` goes.
  std::uint64_t gathered_offset_ = 0;
  std::vector<std::uint8_t> gathered_;
};

AtomicFile::AtomicFile(const fs::path& path, Streams streams)
    : writer_(std::make_unique<Writer>(path, streams)) {}

AtomicFile::~AtomicFile() = default;

const std::string& AtomicFile::name() const {
  return writer_->name();
}

bool AtomicFile::is_terminal() const {
  return writer_->is_terminal();
}

void AtomicFile::write(std::uint64_t offset, std::span<const std::uint8_t> bytes) {
  writer_->write(offset, bytes);
}

void AtomicFile::append(std::string_view bytes) {
  write(writer_->place(), {reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size()});
}

void AtomicFile::finish() {
  writer_->finish();
}

void AtomicFile::remove_earlier() {
  writer_->remove_earlier();
}

void AtomicFile::commit() {
  writer_->commit();
}

}  // namespace headrace
