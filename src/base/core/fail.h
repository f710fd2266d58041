#pragma once

#include <utility>

#include <fmt/format.h>

#include "headrace/error.h"

namespace headrace::detail {

/// Throws an `Exception` with a formatted message.
template <typename Exception, typename... Values>
[[noreturn]] void fail(fmt::format_string<Values...> message, Values&&... values) {
  throw Exception(fmt::format(message, std::forward<Values>(values)...));
}

}  // namespace headrace::detail
