#pragma once

#include <stdexcept>

namespace headrace::detail {

/// Why an image cannot be used. Whoever knows the example's name turns it into a `DataError`.
class BadImage : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace headrace::detail
