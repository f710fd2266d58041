#include "src/image/opencv.h"

#include <cerrno>
#include <mutex>
#include <system_error>

#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include "src/base/core/fail.h"
#include "src/system/threads/fork_lock.h"

namespace headrace::detail {
namespace {

const OpenCv* load_opencv() {
  const std::string_view bytes = opencv_module();
  const int file = memfd_create("headrace-opencv", MFD_CLOEXEC);
  std::string cause;
  if (file < 0 || ftruncate(file, std::ssize(bytes)) != 0 ||
      write(file, bytes.data(), bytes.size()) != std::ssize(bytes)) {
    cause = std::generic_category().message(errno);
  } else if (void* library = dlopen(fmt::format("/proc/self/fd/{}", file).c_str(), RTLD_LAZY)) {
    // The file stays open. Its number is now the library's name, which no other may be given.
    return static_cast<const OpenCv*>(dlsym(library, "headrace_opencv"));
  } else {
    cause = dlerror();  // NOLINT(concurrency-mt-unsafe): glibc keeps one for each thread.
  }
  if (file >= 0) close(file);
  fail<IoError>("Headrace's copy of OpenCV cannot be loaded: {}", cause);
}

}  // namespace

const OpenCv& opencv() {
  // A child that was forked during the loading would wait for its end for ever.
  const std::lock_guard lock(ForkLock<OpenCv>::mutex());
  static const OpenCv* const loaded = load_opencv();
  return *loaded;
}

}  // namespace headrace::detail
