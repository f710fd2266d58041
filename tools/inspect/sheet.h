#pragma once

#include <string>
#include <vector>

#include "tools/inspect/overlay.h"

namespace headrace::detail {

struct SheetCell {
  Thumbnail thumbnail;
  std::string label;
  std::string key;
  Overlay overlay;
};

struct Sheet {
  std::string title;
  /// The images' own.
  DType dtype = DType::uint8;
  int columns = 0;
  int cell_size = 0;
  std::vector<SheetCell> cells{};
};

/// As a PNG file.
std::vector<std::uint8_t> draw_sheet(const Sheet& sheet);

}  // namespace headrace::detail
