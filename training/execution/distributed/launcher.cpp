#include "training/execution/distributed/launcher.h"

#include <array>
#include <cerrno>
#include <charconv>
#include <cstdlib>
#include <string_view>

#include <fmt/core.h>
#include <sys/socket.h>

#include "src/base/core/fail.h"

namespace headrace::detail {
namespace {

struct LauncherVariable {
  const char* name;
  /// Otherwise it holds this process's rank.
  bool is_count;
};

/// Slurm's comes after those of the launchers that start themselves through it.
constexpr std::array<LauncherVariable, 7> launcher_variables = {{{"PMI_SIZE", true},
                                                                 {"OMPI_COMM_WORLD_SIZE", true},
                                                                 {"MV2_COMM_WORLD_SIZE", true},
                                                                 {"PMI_ID", false},
                                                                 {"SLURM_STEP_NUM_TASKS", true},
                                                                 {"PMI_RANK", false},
                                                                 {"PMIX_RANK", false}}};

/// The count and the rank, from launchers that leave it to each program to find the others. A job's
/// script may set the count alone.
constexpr std::array<std::array<const char*, 2>, 3> unjoined_variables = {
    {{"WORLD_SIZE", "RANK"}, {"WORLD_SIZE", "LOCAL_RANK"}, {"HOROVOD_SIZE", "HOROVOD_RANK"}}};

std::optional<std::size_t> number_in_variable(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): it is only read.
  const std::string_view text = value != nullptr ? value : "";
  std::size_t number = 0;
  if (std::from_chars(text.begin(), text.end(), number).ec != std::errc()) return std::nullopt;
  return number;
}

}  // namespace

std::optional<Launch> find_launch() {
  for (const auto& [name, is_count] : launcher_variables) {
    const std::optional<std::size_t> number = number_in_variable(name);
    if (!number) continue;
    if (is_count && *number <= 1) return std::nullopt;
    return Launch{fmt::format("{}={}", name, *number), is_count ? *number : *number + 1};
  }
  return std::nullopt;
}

void expect_all_joined(std::size_t ranks) {
  for (const auto& [count_name, rank_name] : unjoined_variables) {
    const std::size_t count = number_in_variable(count_name).value_or(1);
    if (count <= ranks || !number_in_variable(rank_name)) continue;
    fail<Error>(
        "ranks: a launcher such as torchrun says {0}={1}, but Headrace cannot join its processes, "
        "so each would train a model of its own; start the job with 'mpirun.mpich -n {1}', or "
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
