#pragma once

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>
#endif

namespace headrace::detail {

/// Returns `object`, marked as owned by a task in oneTBB's queues. LeakSanitizer does not look
/// there, so it would report the object of a task that has yet to run when the process ends.
template <typename Object>
Object* owned_by_task(Object* object) {
#ifdef __SANITIZE_ADDRESS__
  __lsan_ignore_object(object);
#endif
  return object;
}

}  // namespace headrace::detail
