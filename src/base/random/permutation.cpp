#include "src/base/random/permutation.h"

#include <algorithm>
#include <bit>

namespace headrace::detail {
namespace {

/// A Feistel network on fewer bits than this reaches some orders far more often than others.
constexpr int fewest_bits = 6;

/// The SplitMix64 finaliser: each input bit changes half of the output bits.
std::uint64_t mix(std::uint64_t bits) {
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

std::uint64_t keep_low(std::uint64_t value, int bits) {
  return value & ((std::uint64_t{1} << bits) - 1);
}

}  // namespace

Permutation::Permutation(std::uint64_t size, Random random) : size_(size) {
  const int bits = std::max(fewest_bits, static_cast<int>(std::bit_width(size)));
  low_bits_ = bits / 2;
  high_bits_ = bits - low_bits_;
  for (std::uint64_t& key : round_keys_) key = random();
}

std::uint64_t Permutation::operator()(std::uint64_t position) const {
  // `scramble` permutes a power-of-two range. Following its cycle until it is back inside
  // [0, size) permutes that range too.
  std::uint64_t value = scramble(position);
  while (value >= size_) value = scramble(value);
  return value;
}

std::uint64_t Permutation::scramble(std::uint64_t value) const {
  std::uint64_t low = keep_low(value, low_bits_);
  std::uint64_t high = value >> low_bits_;
  for (std::size_t round = 0; round < round_keys_.size(); round += 2) {
    low = keep_low(low + mix(high ^ round_keys_[round]), low_bits_);
    high = keep_low(high + mix(low ^ round_keys_[round + 1]), high_bits_);
  }
  return high << low_bits_ | low;
}

}  // namespace headrace::detail
