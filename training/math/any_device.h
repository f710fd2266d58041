#pragma once

// Marks plain arithmetic that each back end compiles into loops of its own. A header that uses it
// must not include fmt, which nvcc cannot compile.
#ifdef __CUDACC__
#define HEADRACE_ANY_DEVICE __host__ __device__
#else
#define HEADRACE_ANY_DEVICE
#endif

// Marks such arithmetic where it is too long for the compiler to inline by choice. A loop that
// called it would not be vectorised.
#define HEADRACE_IN_LOOPS HEADRACE_ANY_DEVICE inline __attribute__((always_inline))
