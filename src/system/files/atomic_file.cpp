#include "src/system/files/atomic_file.h"

#include <cstdio>
#include <random>

#include <fcntl.h>
#include <sys/stat.h>

#include "headrace/literals.h"

namespace headrace::detail {
namespace {

namespace fs = std::filesystem;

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

/// Not by process number: containers and hosts that share a folder also share those.
fs::path partial_path(const fs::path& path) {
  std::random_device random;
  return path.parent_path() / fmt::format(".headrace-{:08x}{:08x}.partial", random(), random());
}

std::string path_of(const Descriptor& file) {
  return fmt::format("/proc/self/fd/{}", file.get());
}

}  // namespace

AtomicFile::AtomicFile(const fs::path& path)
    : name_(path), path_(resolve(path)), partial_(partial_path(path_)), file_(create()) {}

AtomicFile::~AtomicFile() {
  if (is_named_) unlink(partial_.c_str());
}

Descriptor AtomicFile::create() {
  Descriptor unnamed(::open(path_.parent_path().c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666));
  if (unnamed.get() >= 0 && access(path_of(unnamed).c_str(), F_OK) == 0) return unnamed;
  Descriptor named(::open(partial_.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666));
  check(named.get() >= 0);
  is_named_ = true;
  return named;
}

void AtomicFile::write(std::uint64_t offset, std::span<const std::uint8_t> bytes) {
  if (offset != gathered_offset_ + gathered_.size() ||
      gathered_.size() + bytes.size() > most_gathered)
    flush();
  if (bytes.size() > most_gathered) return write_now(offset, bytes);
  if (gathered_.empty()) gathered_offset_ = offset;
  gathered_.insert(gathered_.end(), bytes.begin(), bytes.end());
}

void AtomicFile::commit() {
  flush();
  // A private file stays private. A file system that refuses this has no permissions to keep.
  struct stat earlier {};
  if (stat(path_.c_str(), &earlier) == 0) fchmod(file_.get(), earlier.st_mode & ACCESSPERMS);
  check(fsync(file_.get()) == 0);
  if (!is_named_) {
    check(linkat(AT_FDCWD, path_of(file_).c_str(), AT_FDCWD, partial_.c_str(), AT_SYMLINK_FOLLOW) ==
          0);
    is_named_ = true;
  }
  check(std::rename(partial_.c_str(), path_.c_str()) == 0);
  is_named_ = false;
  // Makes the new name durable too. Not every file system can, and the file is whole either way.
  const Descriptor folder(::open(path_.parent_path().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (folder.get() >= 0) fsync(folder.get());
}

void AtomicFile::flush() {
  write_now(gathered_offset_, gathered_);
  gathered_.clear();
}

void AtomicFile::write_now(std::uint64_t offset, std::span<const std::uint8_t> bytes) {
  while (!bytes.empty()) {
    const ssize_t count = pwrite(file_.get(), bytes.data(), bytes.size(), offset);
    if (count < 0 && errno == EINTR) continue;
    check(count > 0);
    offset += count;
    bytes = bytes.subspan(count);
  }
}

void AtomicFile::check(bool succeeded) const {
  if (!succeeded) fail_system(name_, "cannot write");
}

}  // namespace headrace::detail
