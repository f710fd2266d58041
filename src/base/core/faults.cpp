#include "src/base/core/faults.h"

#include <exception>

namespace headrace::detail {

void fail_in_user_code(std::string_view place) {
  const auto failure = [&](std::string_view cause) {
    return UserCodeError(fmt::format("{}: {}", place, cause));
  };
  try {
    throw;
  } catch (const std::exception& error) {
    std::throw_with_nested(failure(error.what()));
  } catch (...) {
    std::throw_with_nested(failure("it threw something that is no std::exception"));
  }
}

}  // namespace headrace::detail
