#pragma once

// Marks plain arithmetic that each back end compiles into loops of its own. A header that uses it
// must not include fmt, which nvcc cannot compile.
#ifdef __CUDACC__
#define HEADRACE_ANY_DEVICE __host__ __device__
#else
#define HEADRACE_ANY_DEVICE
#endif
