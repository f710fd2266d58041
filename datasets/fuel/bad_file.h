#pragma once

#include <stdexcept>
#include <string_view>

#include "src/base/core/fail.h"

namespace headrace::detail::fuel {

/// Why part of an HDF5 file cannot be used. Whoever knows the file's name turns it into a
/// `DataError`.
class BadFile : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Runs `action`, and says in any `BadFile` from it which `kind` of thing called `name` is meant.
template <typename Action>
auto within(std::string_view kind, std::string_view name, const Action& action) {
  try {
    return action();
  } catch (const BadFile& cause) {
    fail<BadFile>("{} '{}': {}", kind, name, cause.what());
  }
}

}  // namespace headrace::detail::fuel
