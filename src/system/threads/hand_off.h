#pragma once

// ThreadSanitizer cannot see how oneTBB and Boost.Lockfree order memory. The two files that wrap
// them are built without instrumentation, with HEADRACE_ANNOTATE_HAND_OFFS set, and state each
// hand-off through these functions. Everything on either side of them is still checked.

#ifdef HEADRACE_ANNOTATE_HAND_OFFS
#include <sanitizer/tsan_interface.h>
#endif

namespace headrace::detail {

/// All that this thread has done happens before what follows a later `annotate_receive(channel)`.
inline void annotate_send([[maybe_unused]] void* channel) {
#ifdef HEADRACE_ANNOTATE_HAND_OFFS
  __tsan_release(channel);
#endif
}

inline void annotate_receive([[maybe_unused]] void* channel) {
#ifdef HEADRACE_ANNOTATE_HAND_OFFS
  __tsan_acquire(channel);
#endif
}

}  // namespace headrace::detail
