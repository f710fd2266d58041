#pragma once

#include <cfloat>

#if LDBL_MANT_DIG != 64
#include <boost/multiprecision/cpp_bin_float.hpp>
#endif

namespace headrace::detail {

/// A float with a 64-bit significand, as x86's `long double` is. Arm's `long double` has 113 bits,
/// so sums in it would round differently, and a fitted pipeline would depend on the processor.
#if LDBL_MANT_DIG == 64
using ExtendedFloat = long double;
#else
using ExtendedFloat = boost::multiprecision::cpp_bin_float_double_extended;
#endif

}  // namespace headrace::detail
