#include "headrace/random.h"

#include <Random123/philox.h>

#include "src/base/core/fail.h"
#include "src/base/random/hash.h"

namespace headrace {

Random::Random(std::uint64_t seed, std::string_view purpose, Place place)
    : key_{seed, detail::hash_bytes(std::as_bytes(std::span(purpose)))}, place_(place) {}

std::uint64_t Random::operator()() {
  const std::uint64_t word = drawn_ % block_.size();
  if (word == 0) {
    const std::uint64_t block = drawn_ / block_.size();
    const auto bits = r123::Philox4x64()(
        {{place_.epoch, place_.position, place_.occurrence, block}}, {{key_[0], key_[1]}});
    block_ = {bits[0], bits[1], bits[2], bits[3]};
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
