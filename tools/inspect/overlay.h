#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "headrace/batch.h"
#include "headrace/schema.h"
#include "src/image/coordinates.h"
#include "tools/inspect/raster.h"
#include "tools/inspect/thumbnail.h"

namespace headrace::detail {

/// An image's masks and boxes, in the pixels of its thumbnail.
struct Overlay {
  struct NamedBox {
    Box box;
    /// It decides the color.
    std::uint64_t number = 0;
    std::string name{};
  };

  /// For each pixel, a number that decides its tint; 0 for none. Empty if there is no mask.
  std::vector<std::uint64_t> tints{};
  std::vector<NamedBox> boxes{};
};

/// The masks and boxes that belong to `image`, in one row of a batch.
Overlay make_overlay(const Batch& batch, std::size_t row, const Schema& schema,
                     const SourceSpec& image, const Thumbnail& thumbnail);

/// Onto a thumbnail that has been drawn in `place`.
void draw_overlay(const Raster& raster, const Window& place, const Overlay& overlay);

}  // namespace headrace::detail
