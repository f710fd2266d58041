#include "training/execution/distributed/launcher.h"

#include <array>
#include <cerrno>
#include <charconv>
#include <cstdlib>
#include <string_view>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/socket.h>
#include <unistd.h>

#include "src/base/core/fail.h"

namespace headrace::detail {
namespace {

struct LauncherVariable {
  const char* name;
  /// Otherwise it holds this process's rank.
  bool is_count;
  /// Nothing if it does not tell which MPI the launcher is for.
  std::optional<MpiKind> kind;
};

/// A launcher may run within a step of Slurm's, and pass that one's variables on. So Open MPI's,
/// which Slurm never sets, comes first, and Slurm's own after those of the launchers that it
/// starts.
constexpr std::array<LauncherVariable, 7> launcher_variables = {
    {{"OMPI_COMM_WORLD_SIZE", true, MpiKind::open_mpi},
     {"PMI_SIZE", true, MpiKind::mpich},
     {"MV2_COMM_WORLD_SIZE", true, MpiKind::mpich},
     {"PMI_ID", false, MpiKind::mpich},
     {"SLURM_STEP_NUM_TASKS", true, std::nullopt},
     {"PMI_RANK", false, MpiKind::mpich},
     {"PMIX_RANK", false, std::nullopt}}};

/// The count and the rank, from launchers that leave it to each program to find the others. A job's
/// script may set the count alone.
constexpr std::array<std::array<const char*, 2>, 3> unjoined_variables = {
    {{"WORLD_SIZE", "RANK"}, {"WORLD_SIZE", "LOCAL_RANK"}, {"HOROVOD_SIZE", "HOROVOD_RANK"}}};

std::string_view text_in_variable(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): it is only read.
  return value != nullptr ? value : "";
}

std::optional<std::size_t> number_in_variable(const char* name) {
  const std::string_view text = text_in_variable(name);
  std::size_t number = 0;
  if (std::from_chars(text.begin(), text.end(), number).ec != std::errc()) return std::nullopt;
  return number;
}

/// The tasks of an `srun` or `mpirun` that is typed there have SLURM_PTY_PORT too. But those of the
/// first have no terminal, and the second sets variables of its own.
bool is_typed_into_slurms_shell() {
  if (!number_in_variable("SLURM_PTY_PORT")) return false;
  if (number_in_variable("OMPI_COMM_WORLD_SIZE") || number_in_variable("MPI_LOCALNRANKS"))
    return false;
  const int terminal = open("/dev/tty", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  if (terminal < 0) return false;
  close(terminal);
  // A task leads its session, and only an interactive shell puts commands in groups of their own.
  return getpgrp() != getsid(0);
}

std::vector<MpiKind> kinds_for(std::optional<MpiKind> told) {
  if (told) return {*told};
  // Open MPI always speaks PMIx, and MPICH only if it was built to.
  if (number_in_variable("PMIX_RANK")) return {MpiKind::open_mpi, MpiKind::mpich};
  return {MpiKind::mpich, MpiKind::open_mpi};
}

}  // namespace

std::string way_to_run_alone() {
  std::string names;
  for (const LauncherVariable& variable : launcher_variables) {
    if (number_in_variable(variable.name)) names += fmt::format(" -u {}", variable.name);
  }
  return fmt::format("to run alone, put 'env{}' before the command", names);
}

std::optional<Launch> find_launch() {
  if (is_typed_into_slurms_shell()) return std::nullopt;
  for (const auto& [name, is_count, kind] : launcher_variables) {
    const std::optional<std::size_t> number = number_in_variable(name);
    if (!number) continue;
    if (is_count && *number <= 1) return std::nullopt;
    return Launch{fmt::format("{}={}", name, *number), is_count ? *number : *number + 1,
                  kinds_for(kind)};
  }
  return std::nullopt;
}

double rank_time_limit() {
  // Long enough for one rank to open a large data set, or to save a large model.
  constexpr double usual_seconds = 1800;
  const std::string_view text = text_in_variable("HEADRACE_RANK_TIMEOUT");
  if (text.empty()) return usual_seconds;
  double seconds = 0;
  const auto [stop, error] = std::from_chars(text.begin(), text.end(), seconds);
  if (error == std::errc() && stop == text.end() && seconds >= 0) return seconds;
  fail<UsageError>(
      "ranks: HEADRACE_RANK_TIMEOUT must be a number of seconds, or 0 for no limit, not '{}'",
      text);
}

void expect_all_joined(std::size_t ranks) {
  for (const auto& [count_name, rank_name] : unjoined_variables) {
    const std::size_t count = number_in_variable(count_name).value_or(1);
    if (count <= ranks || !number_in_variable(rank_name)) continue;
    fail<Error>(
        "ranks: a launcher such as torchrun says {0}={1}, but Headrace cannot join its processes, "
        "so each would train a model of its own; start the job with 'mpirun -n {1}', or "
        "unset {0} if separate runs are meant",
        count_name, count);
  }
}

void meet_at_launcher() {
  const std::optional<std::size_t> number = number_in_variable("PMI_FD");
  if (!number) return;
  const auto launcher = static_cast<int>(*number);
  constexpr std::string_view request = "cmd=barrier_in\n";
  if (send(launcher, request.data(), request.size(), MSG_NOSIGNAL) != std::ssize(request)) return;
  // The answer is one line, and whatever follows it is MPI's.
  for (char letter = 0; letter != '\n';) {
    const ssize_t count = recv(launcher, &letter, 1, 0);
    if (count == 0 || (count < 0 && errno != EINTR)) return;
  }
}

}  // namespace headrace::detail
