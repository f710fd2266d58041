#include "datasets/pack/encoding.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace headrace::detail {

std::uint64_t checksum(Bytes bytes) {
  return XXH3_64bits(bytes.data(), bytes.size());
}

}  // namespace headrace::detail
