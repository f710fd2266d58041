#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

namespace headrace::detail {

enum class MpiKind { mpich, open_mpi };

/// What a launcher has told the process through its environment.
struct Launch {
  /// As in "PMI_SIZE=4".
  std::string sign{};
  /// Some launchers tell the whole number only to MPI.
  std::size_t least_ranks = 1;
  /// The kinds of MPI that may be able to talk to the launcher, the likeliest first.
  std::vector<MpiKind> kinds{};
};

/// Nothing if no launcher started the process, or it started no other. A command that is typed into
/// an interactive shell of Slurm's has that shell's variables, but no launcher.
std::optional<Launch> find_launch();

/// For the end of an error about the launcher.
std::string way_to_run_alone();

/// The seconds that a rank waits for the others, from HEADRACE_RANK_TIMEOUT; 0 for no limit.
double rank_time_limit();

/// Throws an `Error` if a launcher without MPI, such as torchrun, has started more processes than
/// the `ranks` that have joined.
void expect_all_joined(std::size_t ranks);

/// Waits until all ranks have called it, with no help from MPI. MPI must have greeted the launcher
/// in version 1 of the PMI protocol. It returns at once if the launcher cannot be reached.
void meet_at_launcher();

}  // namespace headrace::detail
