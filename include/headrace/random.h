#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <string_view>

namespace headrace {

/// The version of the shuffles, splits and draws. Within one, a seed gives the same sequences in
/// every release and on every machine.
inline constexpr int random_version = 1;

/// Counter-based random numbers: a short, independent sequence for each combination of the
/// constructor's arguments. It also serves as a generator for `<random>` and `std::shuffle`, whose
/// results differ between standard libraries.
class Random {
 public:
  using result_type = std::uint64_t;

  /// What tells apart the sequences of one seed and purpose.
  struct Place {
    std::uint64_t epoch = 0;
    std::uint64_t position = 0;
    std::uint64_t occurrence = 0;
  };

  Random(std::uint64_t seed, std::string_view purpose, Place place);

  /// 64 random bits.
  std::uint64_t operator()();

  /// Exactly uniform over [low, high], both ends included.
  std::int64_t integer(std::int64_t low, std::int64_t high);

  /// Uniform over [0, 1).
  double uniform();

  static constexpr std::uint64_t min() { return 0; }
  static constexpr std::uint64_t max() { return std::numeric_limits<std::uint64_t>::max(); }

 private:
  std::array<std::uint64_t, 2> key_;
  Place place_;
  std::uint64_t drawn_ = 0;
  std::array<std::uint64_t, 4> block_{};
};

}  // namespace headrace
