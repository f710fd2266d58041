#pragma once

#include <cstddef>

namespace headrace::testing {

/// How often this thread has called `operator new`, the double's calls aside. It stays 0 under
/// AddressSanitizer, which needs that operator for itself.
std::size_t heap_allocations();

}  // namespace headrace::testing
