#pragma once

#include <fmt/core.h>

#include "headrace/error.h"

namespace headrace::detail {

/// Throws an `Exception` with a formatted message.
template <typename Exception, typename... Values>
[[noreturn]] void fail(fmt::format_string<Values...> message, Values&&... values) {
  throw Exception(fmt::vformat(message, fmt::make_format_args(values...)));
}

}  // namespace headrace::detail
