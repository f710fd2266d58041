#include "progress.h"

#include <algorithm>
#include <iostream>

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "headrace/printable.h"

namespace headrace::cli {
namespace {

constexpr std::string_view wipe_line = "\r\033[K";

std::size_t terminal_columns() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace

void print_line(std::string_view text) {
  std::cerr << fmt::format("{}{}\n", isatty(STDERR_FILENO) != 0 ? wipe_line : "",
                           printable_text(text));
}

void print_over_bar(std::string_view lines) {
  while (!lines.empty()) {
    const std::string_view line = lines.substr(0, lines.find('\n'));
    print_line(line);
    lines.remove_prefix(std::min(line.size() + 1, lines.size()));
  }
}

ProgressBar::ProgressBar(std::string label, std::size_t total)
    : label_(std::move(label)), total_(total), on_terminal_(isatty(STDERR_FILENO) != 0) {}

ProgressBar::~ProgressBar() {
  if (on_terminal_) std::cerr << wipe_line;
}

void ProgressBar::show(std::size_t done, std::string_view note) {
  if (!on_terminal_ || Clock::now() < next_draw_) return;
  next_draw_ = Clock::now() + std::chrono::milliseconds(100);
  constexpr std::size_t width = 24;
  const std::string filled(std::min(width, width * done / std::max<std::size_t>(total_, 1)), '#');
  std::string line = total_ == 0 ? fmt::format("{} {}  {}", label_, done, note)
                                 : fmt::format("{} [{:.<{}}] {}/{}  {}", label_, filled, width,
                                               done, total_, note);
  line.resize(std::min(line.size(), terminal_columns() - 1));  // A wrapped line cannot be wiped.
  std::cerr << std::string(wipe_line) + line;
}

}  // namespace headrace::cli
