#include "src/system/files/back_off.h"

#include <algorithm>
#include <cerrno>

#include "src/system/threads/cancellation.h"

namespace headrace::detail {
namespace {

constexpr double first_pause = 0.01;
constexpr double longest_pause = 1;

/// How long a failure may last, in seconds.
double patience_for(int code) {
  // Opening a file under another's lease, as Samba takes, gives this until the holder lets go. By
  // default the kernel takes the lease away after 45 s.
  if (code == EAGAIN) return 60;
  // Other reads under way hold descriptors, and will soon close them.
  if (code == EMFILE || code == ENFILE) return 1;
  return code == EIO || code == ESTALE ? 10 : 0;
}

}  // namespace

bool BackOff::should_retry(int code) {
  if (code == EINTR) return true;
  if (waited_seconds_ >= patience_for(code)) {
    errno = code;
    return false;
  }
  const double pause = std::clamp(waited_seconds_, first_pause, longest_pause);
  sleep_for_seconds(pause);
  waited_seconds_ += pause;
  return true;
}

}  // namespace headrace::detail
