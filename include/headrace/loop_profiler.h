#pragma once

#include <cstddef>
#include <memory>
#include <string>

#include "headrace/profile.h"

namespace headrace {

namespace detail {
struct WatchedLoop;
}  // namespace detail

/// What is known of a loader that is not Headrace's.
struct LoopProfilerOptions {
  /// Stands for it in the verdict.
  std::string name = "loader";
  /// How many batches it makes at once, ahead of the consumer; 0 if none, or if that is unknown.
  std::size_t workers = 0;
  /// What to try if its batches come too slowly, and if its epochs are slow to start; by default,
  /// what holds for any loader.
  std::string batch_advice{};
  std::string start_advice{};
};

/// Profiles a loop over any loader from the consumer's times alone, in constant memory. It reads no
/// clock: times are in seconds, and `now` is on any one steady clock. Copies share the record, and
/// one thread at a time may use them.
class LoopProfiler {
 public:
  explicit LoopProfiler(const LoopProfilerOptions& options = {});

  /// Starts an epoch. Adding a batch or ending an epoch before the first call is a `UsageError`.
  void begin_epoch(double now);

  /// A batch has come after a `wait`. True if it confirms a collapse.
  bool add_batch(double now, double wait, std::size_t examples);

  /// The consumer has done with a batch, and asks for another.
  void add_consumer_time(double seconds);

  /// After a `wait`, there was no other batch. A loop that is left early needs no call.
  void end_epoch(double now, double wait);

  Profile profile() const;

 private:
  std::shared_ptr<detail::WatchedLoop> impl_;
};

}  // namespace headrace
