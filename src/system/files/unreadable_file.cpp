#include "headrace/unreadable_file.h"

#include "src/base/core/faults.h"

namespace headrace {

void throw_unreadable_file(const std::string& message) {
  throw detail::LastingIoError(message);
}

}  // namespace headrace
