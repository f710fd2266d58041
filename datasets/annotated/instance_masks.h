#pragma once

#include <string_view>
#include <vector>

#include "datasets/common/columns.h"

namespace headrace::detail {

/// The pixels of one object, in one of COCO's two forms, or in neither.
struct Outline {
  /// Each has x and y of each corner in turn.
  std::vector<std::vector<float>> polygons{};
  /// How many pixels are outside and inside it in turn, column by column.
  std::vector<std::uint32_t> runs{};
};

/// Runs from COCO's compressed text. Nothing if it is none.
std::optional<std::vector<std::uint32_t>> parse_runs(std::string_view text);

/// The source `masks`, with a plane of zeros and ones for each box. They are drawn as they are
/// fetched.
class InstanceMasks final : public Column {
 public:
  InstanceMasks();

  /// Adds the next image's outlines, whose runs must cover it exactly.
  void add(Size image, std::vector<Outline> outlines) {
    images_.push_back({image, std::move(outlines)});
  }

  Record fetch(std::size_t index, const Fetch& fetch) const override;

 private:
  struct Image {
    Size size;
    std::vector<Outline> outlines;
  };

  std::vector<Image> images_;
};

}  // namespace headrace::detail
