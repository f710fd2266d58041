#pragma once

#include <chrono>
#include <cstddef>
#include <string>
#include <string_view>

namespace headrace::cli {

/// A bar on standard error, drawn only on a terminal, and wiped when this is destroyed.
class ProgressBar {
 public:
  /// A `total` of 0 is unknown, and leaves only the count.
  ProgressBar(std::string label, std::size_t total);
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  /// Redraws at most ten times a second.
  void show(std::size_t done, std::string_view note = {});

 private:
  using Clock = std::chrono::steady_clock;

  std::string label_;
  std::size_t total_;
  bool on_terminal_;
  Clock::time_point next_draw_{};
};

/// Writes one line to standard error, in place of any bar, which comes back with its next
/// redrawing. No name in it can start another line, or steer the terminal.
void print_line(std::string_view text);

/// Calls `print_line` for each of the `lines`. A line break in a name must be spelled out already.
void print_over_bar(std::string_view lines);

}  // namespace headrace::cli
