#pragma once

#include <mutex>

namespace headrace::detail {

/// What the lambda `make` allocates on the first call. It is never destroyed, as workers may still
/// read it when the program exits. A function's static variable would not do: the child of a fork
/// would wait for ever for one that was half made, whereas it starts a `call_once` anew.
template <typename Make>
const auto& made_once(Make make) {
  static std::once_flag once;
  static decltype(make()) made = nullptr;
  std::call_once(once, [&] { made = make(); });
  return *made;
}

}  // namespace headrace::detail
