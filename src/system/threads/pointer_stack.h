#pragma once

#include <cstddef>
#include <memory>

namespace headrace::detail {

/// A lock-free stack of a fixed capacity, for any threads. It does not own what it points to.
class PointerStack {
 public:
  explicit PointerStack(std::size_t capacity);
  ~PointerStack();

  /// False if the stack is full.
  bool push(void* pointer);

  /// Null if the stack is empty.
  void* pop();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace headrace::detail
