#include <csignal>
#include <iostream>
#include <new>
#include <string_view>

#include <fcntl.h>
#include <unistd.h>

#include "commands.h"
#include "headrace/printable.h"
#include "interruption.h"
#include "progress.h"
#include "train_ranks.h"

namespace {

constexpr int failed_run = 1;
constexpr int bad_usage = 2;

int report(const std::string& problem, int status) {
  headrace::cli::print_over_bar("headrace: " + problem);
  return status;
}

/// The next file to be opened would take a closed one's number, and get all that is printed there.
/// What takes its place is open only for reading, so printing still fails.
void reserve_standard_descriptors() {
  for (const int number : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(number, F_GETFD) < 0) open("/dev/null", O_RDONLY);
  }
}

}  // namespace

int main(int count, char** arguments) {
  // A file size limit then fails the write, as a full disk does, and the command can clean up.
  std::signal(SIGXFSZ, SIG_IGN);
  reserve_standard_descriptors();
  try {
    // Before the flags are read, since MPI would wait for ever for a rank that a slip has ended.
    const bool trains = count > 1 && std::string_view(arguments[1]) == "train";
    headrace::cli::run_on_each_rank(trains ? headrace::Ranks::join() : headrace::Ranks(),
                                    [&] { headrace::cli::run_command_line(count, arguments); });
  } catch (const headrace::cli::NoCommand& error) {
    return report(error.what(), bad_usage);
  } catch (const headrace::UsageError& error) {
    return report(headrace::printable_text(error), bad_usage);
  } catch (const std::bad_alloc& error) {
    const bool is_explained = typeid(error) != typeid(std::bad_alloc);
    return report(is_explained ? error.what() : "out of memory", failed_run);
  } catch (const std::exception& error) {
    return report(headrace::printable_text(error), failed_run);
  }
  if (!std::cout.flush()) return report("cannot write to standard output", failed_run);
  return headrace::cli::status_after_signal();
}
