#include "src/codecs/common/exif.h"

namespace headrace::detail {

std::optional<int> exif_orientation(std::span<const std::uint8_t> tiff) {
  constexpr std::uint32_t orientation_tag = 0x0112;
  constexpr std::uint32_t long_type = 4;
  constexpr std::size_t entry_bytes = 12;

  if (tiff.empty()) return std::nullopt;
  const bool big_endian = tiff[0] == 'M';
  // Zero past the end, which is no valid count, tag or orientation.
  const auto number = [&](std::size_t offset, std::size_t bytes) {
    std::uint32_t value = 0;
    for (std::size_t i = 0; i < bytes && offset + bytes <= tiff.size(); ++i) {
      value = value << 8 | tiff[offset + (big_endian ? i : bytes - 1 - i)];
    }
    return value;
  };

  const std::size_t directory = number(4, 4);
  for (std::size_t index = 0; index < number(directory, 2); ++index) {
    const std::size_t entry = directory + 2 + index * entry_bytes;
    if (number(entry, 2) != orientation_tag) continue;
    const std::uint32_t value = number(entry + 8, number(entry + 2, 2) == long_type ? 4 : 2);
    if (value >= 1 && value <= 8) return static_cast<int>(value);
  }
  return std::nullopt;
}

}  // namespace headrace::detail
