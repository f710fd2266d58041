#pragma once

#ifdef __SSE2__
#include <pmmintrin.h>
#endif

namespace headrace::detail {

/// Makes this thread take denormal floats as zero while it lives. An optimizer's averages decay
/// into that range, where x86 arithmetic is many times slower. The threads also run the loader and
/// the host program, whose results must not change, so one of these never outlasts a task.
class FlushDenormals {
 public:
#ifdef __SSE2__
  FlushDenormals() { _mm_setcsr(saved_ | _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON); }
  ~FlushDenormals() { _mm_setcsr(saved_); }

  FlushDenormals(const FlushDenormals&) = delete;
  FlushDenormals& operator=(const FlushDenormals&) = delete;

 private:
  unsigned saved_ = _mm_getcsr();
#endif
};

}  // namespace headrace::detail
