#pragma once

#include <cstddef>

namespace headrace::detail {

/// What the pools are doing at one moment.
struct PoolState {
  std::size_t busy_workers = 0;
  /// Whether there is work that an idle worker could take, so that it is only waking or giving way.
  bool has_compute = false;
  std::size_t reads_in_flight = 0;
  /// Whether more reads could not be under way, however much memory there was.
  bool readers_are_full = false;
  /// Whether new work waits for memory, and the consumer has no batch to free some with.
  bool lacks_memory = false;
};

/// Adds up why threads were idle. It is told each new state, with the time. Not thread-safe.
class IdleMeter {
 public:
  /// In seconds of each thread.
  struct Totals {
    /// Workers were idle for want of input, for want of memory, or ahead of the consumer.
    double workers_starved = 0;
    double workers_cramped = 0;
    double workers_blocked = 0;
    /// The read pool counts as one thread.
    double reads_starved = 0;
    double reads_blocked = 0;
    /// The starved time that a read in flight from the start would have had as its share. A read's
    /// real share is the difference between its end and its beginning.
    double starved_per_read = 0;
  };

  IdleMeter(std::size_t workers, double now) : workers_(workers), latest_(now) {}

  /// Counts the state so far as having lasted until `now`. Earlier times are ignored.
  const Totals& advance(double now);

  void set_state(const PoolState& state) { state_ = state; }

 private:
  std::size_t workers_;
  double latest_;
  PoolState state_;
  Totals totals_;
};

}  // namespace headrace::detail
