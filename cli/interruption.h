#pragma once

namespace headrace::cli {

/// Puts off Ctrl-C, SIGTERM, SIGHUP and SIGPIPE until it is destroyed, so that a command can clean
/// up first. One of the first three a second time ends the process at once. There may be only one
/// at a time.
class Interruption {
 public:
  /// How the process ends after a signal: by that very signal, or in the usual way.
  enum class Ending { by_signal, in_order };

  explicit Interruption(Ending ending = Ending::by_signal);
  Interruption(const Interruption&) = delete;
  Interruption& operator=(const Interruption&) = delete;

  ~Interruption();

  bool requested() const;

 private:
  Ending ending_;
};

/// 0, or after a signal what a shell gives for a process that it has ended.
int status_after_signal();

}  // namespace headrace::cli
