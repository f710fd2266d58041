#pragma once

// Whose fault an error is decides whether `on_error` may pass over it. Any other `DataError` is the
// example's, and any other `IoError` the system's.

#include <string_view>

#include "src/base/core/fail.h"

namespace headrace::detail {

/// A file is missing, forbidden or too short, and would be on every try.
class LastingIoError : public IoError {
 public:
  using IoError::IoError;
};

/// A user's function threw. Skipping the example would hide the bug.
class UserCodeError : public DataError {
 public:
  using DataError::DataError;
};

/// In a `catch`: nests what was caught in a `UserCodeError` that starts with `place`.
[[noreturn]] void fail_in_user_code(std::string_view place);

}  // namespace headrace::detail
