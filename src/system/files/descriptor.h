#pragma once

#include <cerrno>
#include <string_view>
#include <system_error>
#include <utility>

#include <unistd.h>

#include "src/base/core/faults.h"

namespace headrace::detail {

/// Owns a file descriptor; a negative one is none.
class Descriptor {
 public:
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) = delete;
  ~Descriptor() {
    if (number_ >= 0) close(number_);
  }

  int get() const { return number_; }

 private:
  int number_;
};

/// Throws an `IoError` for the system call that has just failed.
[[noreturn]] inline void fail_system(std::string_view path, std::string_view action) {
  const int code = errno;
  const std::string message =
      fmt::format("{}: {}: {}", path, action, std::generic_category().message(code));
  if (code == ENOENT || code == ENOTDIR || code == EACCES || code == EPERM || code == ELOOP) {
    throw LastingIoError(message);
  }
  throw IoError(message);
}

}  // namespace headrace::detail
