#pragma once

#include <cstddef>

namespace headrace::detail {

/// Finds how many reads are worth having in flight. Storage that is saturated gets slower with each
/// one more, which by Little's law calls for more still. So the limit doubles only while that
/// brings more reads a second. Not thread-safe.
class ReadLimit {
 public:
  /// Any storage may have this many, however it behaves.
  static constexpr std::size_t usual = 128;

  /// Never more than `most`, which is what the descriptors and the memory allow.
  std::size_t limit(std::size_t most) const;

  /// For a read that took `seconds`, with `in_flight` under way as it ended.
  void note_read(double seconds, std::size_t in_flight);

 private:
  void end_round(double reads_per_second);

  std::size_t limit_ = usual;
  /// The count and the sums of this round's reads that found the pool nearly at the limit.
  std::size_t reads_ = 0;
  double in_flight_sum_ = 0;
  double seconds_sum_ = 0;
  /// At half of this limit, if it is still on trial; else 0.
  double rate_before_ = 0;
  std::size_t rounds_until_trial_ = 0;
};

}  // namespace headrace::detail
