#pragma once

#include <exception>
#include <optional>
#include <string_view>

#include "headrace/error.h"
#include "src/stream/reader.h"

namespace headrace::detail {

/// What was thrown in making one example.
struct Failure {
  /// For the consumer.
  std::exception_ptr error;
  /// Set if it is the example's own fault, so that `on_error` may pass over it.
  std::optional<BadExample> bad{};
};

/// A list of bad examples may travel, so it has their keys, and not the paths in their messages.
BadExample bad_example(const Reader& reader, std::size_t index, std::string_view message);

/// In a `catch`: names the example in what was caught, and finds whose fault it is.
Failure current_failure(const Reader& reader, std::size_t index);

}  // namespace headrace::detail
