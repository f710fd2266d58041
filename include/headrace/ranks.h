#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "headrace/stream.h"

namespace headrace {

namespace detail {
struct Access;
class RankGroup;
}  // namespace detail

/// The processes that `mpirun` started together. All of them must make the same joint calls in the
/// same order, one thread at a time. If a rank makes another, or has ended, they get an `Error`.
/// One that waits for more than `HEADRACE_RANK_TIMEOUT` seconds, 1800 by default, gets an
/// `IoError`.
class Ranks {
 public:
  /// This process alone.
  Ranks() = default;

  /// Joins the others until the process or its MPI ends; the first call is a joint one. It loads
  /// and starts MPI, unless the program has started it. With neither that nor a launcher, the
  /// process is alone. A launcher whose MPI is missing or of another kind is an `Error`, and so is
  /// one without MPI, such as torchrun.
  static Ranks join();

  /// This process's number, counted from 0, and the number of processes.
  std::size_t rank() const;
  std::size_t count() const;

  /// Its number among the processes on this machine, and how many those are.
  std::size_t local_rank() const;
  std::size_t local_count() const;

  /// This rank's share of the cores that it may use, for `LoaderOptions::workers`; at least 1.
  std::size_t cores() const;

  /// For `StreamOptions::shard`. The trainer takes an empty batch, so each of its steps is that of
  /// one process.
  Shard shard() const { return {rank(), count(), Remainder::allow_empty}; }

  /// A joint call that gives every rank the bytes of all, in their order.
  std::vector<std::string> gather(std::string_view bytes) const;

  /// A joint call that runs `work`, and then returns on all ranks or throws on all. If `work`
  /// throws on one, the others' next joint call throws an `Error` with that rank and its cause.
  void together(const std::function<void()>& work) const;

 private:
  friend struct detail::Access;
  explicit Ranks(detail::RankGroup* impl) : impl_(impl) {}

  /// It lasts as long as the process; null for one that is alone.
  detail::RankGroup* impl_ = nullptr;
};

}  // namespace headrace
