#include "src/image/level_changes.h"

#include <algorithm>
#include <functional>

#include "src/image/color_changes.h"

namespace headrace::detail {
namespace {

using Histogram = std::array<std::int64_t, 256>;

std::span<std::uint8_t> all_levels(const Canvas& image) {
  return {image.elements<std::uint8_t>(),
          static_cast<std::size_t>(image.channels * image.size.area())};
}

std::span<std::uint8_t> levels_in(const Canvas& image, int channel) {
  return all_levels(image).subspan(channel * image.size.area(), image.size.area());
}

/// It calls `change` for each level in rising order.
template <typename Change>
void map_levels(std::span<std::uint8_t> levels, Change change) {
  LevelTable table;
  for (int level = 0; level < 256; ++level) {
    table[level] = std::clamp<std::int64_t>(change(level), 0, 255);
  }
  look_up_levels(levels, table);
}

Histogram histogram_of(std::span<const std::uint8_t> levels) {
  // Neighbours often have one level, and would wait for each other at one counter.
  std::array<Histogram, 4> parts{};
  std::size_t next = 0;
  for (; next + parts.size() <= levels.size(); next += parts.size()) {
    for (std::size_t part = 0; part < parts.size(); ++part) ++parts[part][levels[next + part]];
  }
  Histogram counts{};
  for (const std::uint8_t level : levels.subspan(next)) ++counts[level];
  for (const Histogram& part : parts)
    std::ranges::transform(counts, part, counts.begin(), std::plus());
  return counts;
}

}  // namespace

void solarize(const Canvas& image, double threshold) {
  map_levels(all_levels(image), [=](int level) { return level < threshold ? level : 255 - level; });
}

void solarize_add(const Canvas& image, int amount) {
  map_levels(all_levels(image), [=](int level) { return level < 128 ? level + amount : level; });
}

void posterize(const Canvas& image, int bits) {
  map_levels(all_levels(image), [=](int level) { return level & (0xFF00 >> bits); });
}

void autocontrast(const Canvas& image) {
  for (int channel = 0; channel < image.channels; ++channel) {
    std::uint8_t lowest = 255;
    std::uint8_t highest = 0;
    for (const std::uint8_t level : levels_in(image, channel)) {
      lowest = std::min(lowest, level);
      highest = std::max(highest, level);
    }
    if (lowest >= highest) continue;
    const double scale = 255.0 / (highest - lowest);
    map_levels(levels_in(image, channel),
               [=](int level) { return static_cast<int>(level * scale - lowest * scale); });
  }
}

void equalize(const Canvas& image) {
  for (int channel = 0; channel < image.channels; ++channel) {
    const Histogram counts = histogram_of(levels_in(image, channel));
    const auto is_used = [](std::int64_t count) { return count > 0; };
    const std::int64_t at_highest = *std::find_if(counts.rbegin(), counts.rend(), is_used);
    const std::int64_t step = (image.size.area() - at_highest) / 255;
    if (step == 0) continue;
    map_levels(levels_in(image, channel), [&, below = step / 2](int level) mutable {
      const std::int64_t equalized = below / step;
      below += counts[level];
      return equalized;
    });
  }
}

}  // namespace headrace::detail
