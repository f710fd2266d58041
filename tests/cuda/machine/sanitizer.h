#pragma once

// What the emulator tells AddressSanitizer. Without that, these do nothing.

#include <cstddef>

#include <sanitizer/asan_interface.h>

#if __has_feature(address_sanitizer) || defined(__SANITIZE_ADDRESS__)
#define HEADRACE_HAS_ASAN true
#else
#define HEADRACE_HAS_ASAN false
#endif

namespace headrace::testing {

inline constexpr bool has_asan = HEADRACE_HAS_ASAN;

inline void leave_stack(void** fake_stack, const void* next, std::size_t next_bytes) {
  if constexpr (has_asan) __sanitizer_start_switch_fiber(fake_stack, next, next_bytes);
}

inline void enter_stack(void* fake_stack, const void** last, std::size_t* last_bytes) {
  if constexpr (has_asan) __sanitizer_finish_switch_fiber(fake_stack, last, last_bytes);
}

inline void set_reachable(const void* memory, std::size_t bytes, bool is_reachable) {
  if constexpr (has_asan) {
    (is_reachable ? __asan_unpoison_memory_region : __asan_poison_memory_region)(memory, bytes);
  }
}

}  // namespace headrace::testing
