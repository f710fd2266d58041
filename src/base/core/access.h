#pragma once

#include <utility>

namespace headrace::detail {

/// The one way between a public handle and what it holds, so that neither needs a public accessor.
struct Access {
  template <typename Handle>
  static const auto& impl(const Handle& handle) {
    return handle.impl_;
  }

  template <typename Handle, typename Impl>
  static Handle make(Impl impl) {
    return Handle(std::move(impl));
  }
};

}  // namespace headrace::detail
