#include "headrace/random.h"

#include "src/base/core/fail.h"
#include "src/base/random/hash.h"

namespace headrace {
namespace {

/// Philox4x64-10, from Salmon and others, "Parallel random numbers: as easy as 1, 2, 3". It is
/// written out because conda-forge lacks their library, Random123.
std::array<std::uint64_t, 4> philox(std::array<std::uint64_t, 4> words,
                                    std::array<std::uint64_t, 2> key) {
#pragma GCC unroll 10
  for (int round = 0; round < 10; ++round) {
    const __uint128_t first = __uint128_t{0xD2E7470EE14C6C93} * words[0];
    const __uint128_t second = __uint128_t{0xCA5A826395121157} * words[2];
    words = {static_cast<std::uint64_t>(second >> 64) ^ words[1] ^ key[0],
             static_cast<std::uint64_t>(second),
             static_cast<std::uint64_t>(first >> 64) ^ words[3] ^ key[1],
             static_cast<std::uint64_t>(first)};
    key[0] += 0x9E3779B97F4A7C15;
    key[1] += 0xBB67AE8584CAA73B;
  }
  return words;
}

}  // namespace

Random::Random(std::uint64_t seed, std::string_view purpose, Place place)
    : key_{seed, detail::hash_bytes(std::as_bytes(std::span(purpose)))}, place_(place) {}

std::uint64_t Random::operator()() {
  const std::uint64_t word = drawn_ % block_.size();
  if (word == 0) {
    const std::uint64_t block = drawn_ / block_.size();
    block_ = philox({place_.epoch, place_.position, place_.occurrence, block}, key_);
  }
  ++drawn_;
  return block_[word];
}

std::int64_t Random::integer(std::int64_t low, std::int64_t high) {
  if (low > high) detail::fail<UsageError>("random: the range [{}, {}] is empty", low, high);
  const auto first = static_cast<std::uint64_t>(low);
  const std::uint64_t count = static_cast<std::uint64_t>(high) - first + 1;
  std::uint64_t bits = (*this)();
  if (count == 0) return static_cast<std::int64_t>(bits);  // The range is all of int64.
  // Without its lowest (2^64 mod count) values, the generator's range is a multiple of `count`.
  while (bits < count && bits < -count % count) bits = (*this)();
  return static_cast<std::int64_t>(first + bits % count);
}

double Random::uniform() {
  return static_cast<double>((*this)() >> 11) * 0x1p-53;
}

}  // namespace headrace
