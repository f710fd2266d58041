#include "train_ranks.h"

#include <iostream>
#include <optional>

namespace headrace::cli {
namespace {

/// Drops what is written to standard error while it lives.
class Silence {
 public:
  Silence() : buffer_(std::cerr.rdbuf(nullptr)) {}
  Silence(const Silence&) = delete;
  Silence& operator=(const Silence&) = delete;
  ~Silence() { std::cerr.rdbuf(buffer_); }

 private:
  std::streambuf* buffer_;
};

}  // namespace

void run_on_each_rank(const Ranks& ranks, const std::function<void()>& command) {
  std::optional<Silence> silence;
  if (ranks.rank() > 0) silence.emplace();
  try {
    ranks.together(command);
  } catch (const std::exception&) {
    // This throws only if the ranks have lost touch, so that each must speak for itself. Otherwise
    // rank 0 alone fails, since a launcher may end it early for another's status, or mix the two.
    ranks.gather({});
    if (ranks.rank() == 0) throw;
  }
}

TrainFlags flags_of_rank(TrainFlags flags, const Ranks& ranks) {
  if (ranks.count() == 1) return flags;
  if (flags.data.stream.shard.count > 1) {
    throw UsageError("--shard does not go with mpirun, whose ranks shard the data by themselves");
  }
  if (flags.data.loader.workers == 0) flags.data.loader.workers = ranks.cores();
  if (ranks.rank() > 0) {
    flags.out.reset();
    flags.reports = {};
  }
  return flags;
}

}  // namespace headrace::cli
