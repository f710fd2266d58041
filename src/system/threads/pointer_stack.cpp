#include "src/system/threads/pointer_stack.h"

#include <boost/lockfree/stack.hpp>

#include "src/system/threads/hand_off.h"

namespace headrace::detail {

struct PointerStack::State : boost::lockfree::stack<void*> {
  using stack::stack;
};

PointerStack::PointerStack(std::size_t capacity) : state_(std::make_unique<State>(capacity)) {}

PointerStack::~PointerStack() = default;

bool PointerStack::push(void* pointer) {
  annotate_send(pointer);
  return state_->bounded_push(pointer);
}

void* PointerStack::pop() {
  void* pointer = nullptr;
  if (state_->pop(pointer)) annotate_receive(pointer);
  return pointer;
}

}  // namespace headrace::detail
