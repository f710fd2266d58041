#pragma once

#include <cstddef>
#include <memory>

#include <boost/context/detail/fcontext.hpp>

#include "src/base/core/function_ref.h"

namespace headrace::testing {

/// Runs a function on a stack of its own, where it can stop half way. It uses Boost.Context's bare
/// switch, since Boost's own fiber tells AddressSanitizer only of switches that make a system call.
class Fiber {
 public:
  Fiber();
  Fiber(const Fiber&) = delete;
  Fiber& operator=(const Fiber&) = delete;

  /// The next `resume` calls `job`, which must not throw. The last job must have returned.
  void assign(const detail::FunctionRef<void()>& job) { job_ = &job; }

  /// Returns when the job suspends or returns.
  void resume();

  /// For the job to call.
  void suspend();

 private:
  static constexpr std::size_t stack_bytes = 64 << 10;

  [[noreturn]] static void serve(boost::context::detail::transfer_t from);
  void arrive(boost::context::detail::transfer_t from);

  std::unique_ptr<std::byte[]> stack_;
  const detail::FunctionRef<void()>* job_ = nullptr;
  boost::context::detail::fcontext_t own_;
  boost::context::detail::fcontext_t caller_ = nullptr;

  /// For AddressSanitizer.
  void* fake_stack_ = nullptr;
  const void* caller_stack_ = nullptr;
  std::size_t caller_stack_bytes_ = 0;
};

}  // namespace headrace::testing
