#pragma once

#include "headrace/error.h"
#include "src/stream/reader.h"

namespace headrace::detail {

/// A report may travel, so it has the example's key and the cause, without the original's path.
inline BadExample bad_example(const Reader& reader, std::size_t index, const Error& error) {
  std::string_view cause = error.what();
  const std::string prefix = reader.origin(index) + ": ";
  if (cause.starts_with(prefix)) cause.remove_prefix(prefix.size());
  return {reader.key(index), std::string(cause)};
}

}  // namespace headrace::detail
