#pragma once

#if defined(__x86_64__)
#include <pmmintrin.h>
#elif defined(__aarch64__)
#include <fpu_control.h>
#endif

namespace headrace::detail {

/// Makes this thread take denormal floats as zero while it lives. An optimizer's averages decay
/// into that range, where x86 arithmetic is many times slower. The threads also run the loader and
/// the host program, whose results must not change, so one of these never outlasts a task.
class FlushDenormals {
 public:
  FlushDenormals() { set_mode(saved_ | flushing); }
  FlushDenormals(const FlushDenormals&) = delete;
  FlushDenormals& operator=(const FlushDenormals&) = delete;
  ~FlushDenormals() { set_mode(saved_); }

 private:
#if defined(__x86_64__)
  static constexpr unsigned flushing = _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON;
  static unsigned mode() { return _mm_getcsr(); }
  static void set_mode(unsigned bits) { _mm_setcsr(bits); }
#elif defined(__aarch64__)
  /// The FZ bit of the floating-point control register, which covers both inputs and results.
  static constexpr unsigned flushing = 1U << 24;
  static unsigned mode() {
    fpu_control_t bits = 0;
    _FPU_GETCW(bits);
    return bits;
  }
  static void set_mode(unsigned bits) { _FPU_SETCW(bits); }
#else
  static constexpr unsigned flushing = 0;
  static unsigned mode() { return 0; }
  static void set_mode(unsigned /*bits*/) {}
#endif

  unsigned saved_ = mode();
};

}  // namespace headrace::detail
