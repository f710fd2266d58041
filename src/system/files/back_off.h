#pragma once

namespace headrace::detail {

/// Decides whether a failed system call is made again. A network file system gives `EIO`, `ESTALE`
/// or `EAGAIN` while a server restarts, and the same call works a moment later.
class BackOff {
 public:
  /// For a call that has just failed with `code`. True, after a pause that doubles each time, if it
  /// should be made again. If not, `errno` is `code`. Throws what cancels the pause.
  bool should_retry(int code);

 private:
  double waited_seconds_ = 0;
};

}  // namespace headrace::detail
