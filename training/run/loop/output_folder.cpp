#include "headrace/output_folder.h"

#include <cerrno>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include "headrace/error.h"

namespace headrace {

OutputFolder::OutputFolder(std::filesystem::path path) : path_(std::move(path)) {
  std::error_code error;
  create_directories(path_, error);
  if (error) throw IoError(fmt::format("{}: cannot create: {}", path_.native(), error.message()));
  descriptor_ = ::open(path_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  // Any other failure means that the file system has no locks.
  if (flock(descriptor_, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) return;
  close(descriptor_);
  fail_as_shared();
}

OutputFolder::~OutputFolder() {
  if (descriptor_ >= 0) close(descriptor_);
}

void OutputFolder::fail_as_shared() const {
  throw UsageError(
      fmt::format("another run is writing to {}; give each its own --out", path_.native()));
}

}  // namespace headrace
