#pragma once

#include <condition_variable>
#include <mutex>

#include "src/base/core/function_ref.h"

namespace headrace::detail {

/// Calls this thread's `InterruptionCheck`, if it has one that is due. Hold no lock.
void check_for_interruption();

/// As `changed.wait(lock, is_ready)`, but with this thread's checks, which run without the lock.
/// If one throws, the lock is held again.
void wait_interruptibly(std::condition_variable& changed, std::unique_lock<std::mutex>& lock,
                        FunctionRef<bool()> is_ready);

}  // namespace headrace::detail
