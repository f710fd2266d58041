#include "src/system/memory/huge_pages.h"

#include <memory>

#include <sys/mman.h>

namespace headrace::detail {

void ask_for_huge_pages(void* memory, std::size_t bytes) {
  if (std::align(huge_page, huge_page, memory, bytes) == nullptr) return;
  madvise(memory, bytes / huge_page * huge_page, MADV_HUGEPAGE);
}

}  // namespace headrace::detail
