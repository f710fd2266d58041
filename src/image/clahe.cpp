#include "src/image/clahe.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "src/base/core/portable_math.h"
#include "src/image/color_changes.h"
#include "src/image/opencv.h"
#include "src/image/padding.h"

namespace headrace::detail {
namespace {

using LevelCounts = std::array<int, 256>;

/// Unless the tiles divide both sides, OpenCV lengthens both, even one that they do divide.
Size tile_size(Size image, int tiles) {
  const int more = image.height % tiles == 0 && image.width % tiles == 0 ? 0 : 1;
  return {image.height / tiles + more, image.width / tiles + more};
}

/// Where the tile passes the image's edge, the image is reflected.
LevelCounts count_levels(const std::uint8_t* plane, Size image, const Window& tile) {
  const PaddedAxis rows{{0, image.height}, PadMode::reflect};
  const PaddedAxis columns{{0, image.width}, PadMode::reflect};
  LevelCounts counts{};
  for (int row = tile.rows.begin; row < tile.rows.end; ++row) {
    const std::uint8_t* line = plane + std::int64_t{rows.input_of(row)} * image.width;
    for (int column = tile.columns.begin; column < tile.columns.end; ++column) {
      ++counts[line[column < image.width ? column : columns.input_of(column)]];
    }
  }
  return counts;
}

/// Cuts the counts down to `limit`, and spreads what was cut off evenly over all levels.
void clip_counts(LevelCounts& counts, int limit) {
  int excess = 0;
  for (int& count : counts) {
    excess += std::max(count - limit, 0);
    count = std::min(count, limit);
  }
  for (int& count : counts) count += excess / 256;
  const std::size_t rest = excess % 256;
  for (std::size_t given = 0; given < rest; ++given) ++counts[256 / rest * given];
}

LevelTable equalizing_table(LevelCounts counts, std::int64_t pixels, double clip_limit) {
  clip_counts(counts, std::max(static_cast<int>(clip_limit * pixels / 256), 1));
  const float scale = 255.0F / pixels;
  LevelTable table;
  int so_far = 0;
  for (std::size_t level = 0; level < table.size(); ++level) {
    so_far += counts[level];
    table[level] = portable::nearest_integer(so_far * scale);
  }
  return table;
}

/// The two tiles, along one axis, between whose centres a pixel lies, and the weight of each.
struct TilePair {
  TilePair(int pixel, int tile_length, int tiles) {
    const float place = pixel * (1.0F / tile_length) - 0.5F;
    const auto before = static_cast<int>(std::floor(place));
    first = std::max(before, 0);
    second = std::min(before + 1, tiles - 1);
    second_weight = place - before;
    first_weight = 1 - second_weight;
  }

  int first;
  int second;
  float first_weight;
  float second_weight;
};

void equalize_tiles(std::uint8_t* plane, Size image, double clip_limit, int tiles) {
  const Size tile = tile_size(image, tiles);
  std::vector<LevelTable> tables;
  for (int row = 0; row < tiles; ++row) {
    for (int column = 0; column < tiles; ++column) {
      const Window area = Window::whole(tile).shifted(row * tile.height, column * tile.width);
      tables.push_back(equalizing_table(count_levels(plane, image, area), tile.area(), clip_limit));
    }
  }

  std::vector<TilePair> columns;
  columns.reserve(image.width);
  for (int column = 0; column < image.width; ++column) {
    columns.emplace_back(column, tile.width, tiles);
  }
  for (int row = 0; row < image.height; ++row) {
    const TilePair down(row, tile.height, tiles);
    const LevelTable* upper = &tables[std::ptrdiff_t{down.first} * tiles];
    const LevelTable* lower = &tables[std::ptrdiff_t{down.second} * tiles];
    for (const TilePair& across : columns) {
      const auto along = [&, level = *plane](const LevelTable* line) {
        return line[across.first][level] * across.first_weight +
               line[across.second][level] * across.second_weight;
      };
      *plane++ = portable::nearest_integer(along(upper) * down.first_weight +
                                           along(lower) * down.second_weight);
    }
  }
}

}  // namespace

void clahe(const Canvas& image, double clip_limit, int tiles) {
  if (image.size.area() == 0) return;
  if (image.channels == 3) opencv().rgb_to_lab(image);
  equalize_tiles(image.elements<std::uint8_t>(), image.size, clip_limit, tiles);
  if (image.channels == 3) opencv().lab_to_rgb(image);
}

}  // namespace headrace::detail
