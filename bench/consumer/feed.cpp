#include "feed.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace headrace::bench {

std::uint64_t checksum_of(std::span<const std::byte> bytes, std::uint64_t so_far) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), so_far);
}

std::uint64_t checksum_of(const Batch& batch) {
  std::uint64_t checksum = 0;
  for (const Source& source : batch.sources()) {
    if (const auto* ragged = std::get_if<RaggedTensor>(&source.data)) {
      checksum = checksum_of(ragged->shapes().bytes(), checksum);
      checksum = checksum_of(ragged->values().bytes(), checksum);
    } else {
      checksum = checksum_of(std::get<Tensor>(source.data).bytes(), checksum);
    }
  }
  return checksum;
}

}  // namespace headrace::bench
