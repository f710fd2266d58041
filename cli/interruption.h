#pragma once

namespace headrace::cli {

/// Puts off Ctrl-C, SIGTERM and SIGHUP until it is destroyed, so that a command can clean up first.
/// The same signal a second time ends the process at once. There may be only one at a time.
class Interruption {
 public:
  Interruption();
  Interruption(const Interruption&) = delete;
  Interruption& operator=(const Interruption&) = delete;

  /// Ends the process by the signal that came, if one did.
  ~Interruption();

  bool requested() const;
};

}  // namespace headrace::cli
