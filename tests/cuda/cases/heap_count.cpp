#include "tests/cuda/cases/heap_count.h"

#include <cstdlib>
#include <new>

#include "tests/cuda/machine/machine.h"
#include "tests/cuda/machine/sanitizer.h"

namespace {

thread_local std::size_t heap_count = 0;

}  // namespace

std::size_t headrace::testing::heap_allocations() {
  return heap_count;
}

#if !HEADRACE_HAS_ASAN

void* operator new(std::size_t bytes) {
  if (!headrace::testing::Machine::is_busy()) ++heap_count;
  void* memory = std::malloc(bytes);
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}

void operator delete(void* memory) noexcept {
  std::free(memory);
}

void operator delete(void* memory, std::size_t /*bytes*/) noexcept {
  std::free(memory);
}

#endif
