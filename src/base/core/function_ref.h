#pragma once

#include <type_traits>
#include <utility>

namespace headrace::detail {

template <typename Signature>
class FunctionRef;

/// A callable passed without allocation. It does not own the callable, which must outlive it.
template <typename Result, typename... Parameters>
class FunctionRef<Result(Parameters...)> {
 public:
  template <typename Function>
    requires std::is_invocable_r_v<Result, const Function&, Parameters...>
  FunctionRef(const Function& function)
      : function_(static_cast<const void*>(&function)),
        call_([](const void* erased, Parameters&&... values) -> Result {
          return (*static_cast<const Function*>(erased))(std::forward<Parameters>(values)...);
        }) {}

  // NOLINTNEXTLINE(performance-unnecessary-value-param): they are moved on.
  Result operator()(Parameters... values) const {
    return call_(function_, std::forward<Parameters>(values)...);
  }

 private:
  const void* function_;
  Result (*call_)(const void*, Parameters&&...);
};

}  // namespace headrace::detail
