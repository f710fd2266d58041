#include "tests/cuda/machine/fiber.h"

#include "tests/cuda/machine/sanitizer.h"

namespace headrace::testing {

using boost::context::detail::jump_fcontext;
using boost::context::detail::transfer_t;

Fiber::Fiber()
    : stack_(std::make_unique_for_overwrite<std::byte[]>(stack_bytes)),
      own_(boost::context::detail::make_fcontext(&stack_[0] + stack_bytes, stack_bytes, serve)) {}

void Fiber::resume() {
  void* fake_stack = nullptr;
  leave_stack(&fake_stack, stack_.get(), stack_bytes);
  own_ = jump_fcontext(own_, this).fctx;
  enter_stack(fake_stack, nullptr, nullptr);
}

void Fiber::suspend() {
  leave_stack(&fake_stack_, caller_stack_, caller_stack_bytes_);
  arrive(jump_fcontext(caller_, nullptr));
}

void Fiber::serve(transfer_t from) {
  Fiber& fiber = *static_cast<Fiber*>(from.data);
  fiber.arrive(from);
  while (true) {
    (*fiber.job_)();
    fiber.suspend();
  }
}

void Fiber::arrive(transfer_t from) {
  enter_stack(fake_stack_, &caller_stack_, &caller_stack_bytes_);
  caller_ = from.fctx;
}

}  // namespace headrace::testing
