#pragma once

#include <utility>

namespace headrace::detail {

/// While it lives, `get` gives its object to the code that this thread runs, however deep.
template <typename T>
class Current {
 public:
  explicit Current(T& object) : outer_(std::exchange(innermost, &object)) {}
  Current(const Current&) = delete;
  Current& operator=(const Current&) = delete;
  ~Current() { innermost = outer_; }

  /// Null if this thread has none.
  static T* get() { return innermost; }

 private:
  static inline thread_local T* innermost = nullptr;

  T* outer_;
};

}  // namespace headrace::detail
