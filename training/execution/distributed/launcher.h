#pragma once

#include <cstddef>
#include <optional>
#include <string>

namespace headrace::detail {

/// What a launcher has told the process through its environment.
struct Launch {
  /// As in "PMI_SIZE=4".
  std::string sign{};
  /// Some launchers tell the whole number only to MPI.
  std::size_t least_ranks = 1;
};

/// Nothing if no launcher started the process, or it started no other.
std::optional<Launch> find_launch();

/// Throws an `Error` if a launcher without MPI, such as torchrun, has started more processes than
/// the `ranks` that have joined.
void expect_all_joined(std::size_t ranks);

/// Waits until all ranks have called it, with no help from MPI. MPI must have greeted the launcher
/// in version 1 of the PMI protocol. It returns at once if the launcher cannot be reached.
void meet_at_launcher();

}  // namespace headrace::detail
