#include "src/base/random/hash.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace headrace::detail {

std::uint64_t hash_bytes(std::span<const std::byte> bytes, std::uint64_t seed) {
  return XXH64(bytes.data(), bytes.size(), seed);
}

}  // namespace headrace::detail
