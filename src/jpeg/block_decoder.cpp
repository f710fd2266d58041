#include "src/jpeg/block_decoder.h"

#include <algorithm>

#include "src/jpeg/colour.h"
#include "src/jpeg/idct.h"

namespace headrace::detail {
namespace {

/// How large the image and its components come out.
struct Sampling {
  Sampling(const McuGrid& grid, int reduction)
      : image(cells_in(grid.image, {reduction, reduction})),
        luma_side(8 / reduction),
        chroma_side(luma_side),
        is_half_height(grid.mcu.height == 16),
        is_half_width(grid.mcu.width == 16) {
    // As in libjpeg, chroma is reduced less where that saves upsampling it.
    if (reduction == 1 || !is_half_height || !is_half_width) return;
    chroma_side *= 2;
    is_half_height = is_half_width = false;
  }

  Size image;
  /// The samples along a block's side.
  int luma_side;
  int chroma_side;
  bool is_half_height;
  bool is_half_width;
};

/// One component of the MCUs under a window.
class Plane {
 public:
  Plane() = default;

  /// `blocks` is how many the component has in an MCU, and each gives `side` by `side` samples.
  Plane(const std::array<std::uint16_t, 64>& quantisation, const Window& mcus, Size blocks,
        int side, Scratch& scratch)
      : quantisation_(quantisation),
        side_(side),
        blocks_down_(blocks.height),
        groups_((mcus.columns.length() * blocks.width + blocks_per_group - 1) / blocks_per_group),
        top_(mcus.rows.begin * blocks.height * side),
        left_(mcus.columns.begin * blocks.width * side),
        row_step_(groups_ * blocks_per_group * side + line_length) {
    const auto coefficients = scratch.allocate<std::int16_t>(blocks_down_ * groups_ * group_length);
    std::ranges::fill(coefficients, 0);
    coefficients_ = coefficients.data();
    // The margins take the copies of edge samples, and the overrun of whole vectors.
    const std::size_t bytes = row_step_ * mcus.rows.length() * blocks.height * side;
    samples_ = scratch.allocate<std::uint8_t>(bytes + 2 * colour_step).data() + colour_step;
  }

  std::int16_t* coefficients(int block_row) const {
    return coefficients_ + std::ptrdiff_t{block_row} * groups_ * group_length;
  }

  /// By the component's own coordinates in the whole image.
  std::uint8_t* at(int row, int column) const {
    return samples_ + (row - top_) * row_step_ + (column - left_);
  }

  std::ptrdiff_t row_step() const { return row_step_; }

  void transform(int mcu_row) {
    for (int row = 0; row < blocks_down_; ++row) {
      std::uint8_t* samples = at((mcu_row * blocks_down_ + row) * side_, left_);
      inverse_dct(coefficients(row), groups_, quantisation_, side_, samples, row_step_);
    }
  }

  /// Copies the samples in `column` to the one beside it, as upsampling expects at an edge.
  void repeat_edge(Range rows, int column, int direction) const {
    for (int row = rows.begin; row < rows.end; ++row) at(row, column)[direction] = *at(row, column);
  }

 private:
  QuantisationLines quantisation_;
  int side_ = 0;
  int blocks_down_ = 0;
  int groups_ = 0;
  int top_ = 0;
  int left_ = 0;
  std::ptrdiff_t row_step_ = 0;
  std::int16_t* coefficients_ = nullptr;
  std::uint8_t* samples_ = nullptr;
};

using Planes = std::array<Plane, 3>;

void repeat_chroma_edges(const McuGrid& grid, const Sampling& sampling, const Window& mcus,
                         const Planes& planes) {
  const Range rows{mcus.rows.begin * sampling.chroma_side, mcus.rows.end * sampling.chroma_side};
  for (const Plane& plane : std::span(planes).subspan(1)) {
    if (mcus.columns.begin == 0) plane.repeat_edge(rows, 0, -1);
    if (mcus.columns.end == grid.count().width)
      plane.repeat_edge(rows, (sampling.image.width - 1) / 2, 1);
  }
}

YccRow row_at(const Sampling& sampling, const Planes& planes, int row, int column) {
  const bool is_half_height = sampling.is_half_height;
  const bool is_half_width = sampling.is_half_width;
  const bool is_upper = row % 2 == 0;
  const int nearest = is_half_height ? row / 2 : row;
  const int next =
      is_half_height ? std::clamp(nearest + (is_upper ? -1 : 1), 0, (sampling.image.height - 1) / 2)
                     : row;
  const int chroma_column = is_half_width ? column / 2 : column;

  // libjpeg alternates its rounding between neighbours, so that the errors cancel.
  using Rounding = std::array<std::int16_t, 2>;
  Rounding rounding = is_upper ? Rounding{4, 4} : Rounding{8, 8};
  if (is_half_width) rounding = is_half_height ? Rounding{8, 7} : Rounding{4, 8};
  return {planes[0].at(row, column),
          {planes[1].at(nearest, chroma_column), planes[2].at(nearest, chroma_column)},
          {planes[1].at(next, chroma_column), planes[2].at(next, chroma_column)},
          is_half_width,
          rounding};
}

ImageView to_rgb(const Sampling& sampling, const Planes& planes, const Window& window,
                 Scratch& scratch) {
  const Window even{window.rows, {window.columns.begin / 2 * 2, window.columns.end}};
  const int count = even.columns.length();
  const Size padded{window.rows.length(), (count + colour_step - 1) / colour_step * colour_step};
  const auto pixels = scratch.allocate<std::uint8_t>(3 * padded.area());
  std::uint8_t* red = pixels.data();
  for (int row = window.rows.begin; row < window.rows.end; ++row, red += padded.width) {
    convert_to_rgb(row_at(sampling, planes, row, even.columns.begin), count, red, padded.area());
  }
  return ImageView::planar(pixels.data(), 3, padded).cropped(window.within(even));
}

}  // namespace

std::optional<ImageView> decode_blocks(const JpegFormat& format, const JpegPart& part,
                                       ReadMcus read_mcus, Scratch& scratch) {
  const McuGrid& grid = format.grid;
  const Window& window = part.window;
  const Window mcus = grid.mcus_for(part.at_full_scale(grid.image));
  const Sampling sampling(grid, part.reduction);
  const Size luma_blocks{grid.mcu.height / 8, grid.mcu.width / 8};
  Planes planes;
  for (int component = 0; component < grid.components; ++component) {
    const Size blocks = component == 0 ? luma_blocks : Size{1, 1};
    const int side = component == 0 ? sampling.luma_side : sampling.chroma_side;
    planes[component] = Plane(format.quantisation[component], mcus, blocks, side, scratch);
  }

  const CoefficientRows coefficients{{planes[0].coefficients(0), planes[0].coefficients(1)},
                                     {planes[1].coefficients(0), planes[2].coefficients(0)}};
  for (int row = mcus.rows.begin; row < mcus.rows.end; ++row) {
    if (!read_mcus(row, mcus.columns, coefficients)) return std::nullopt;
    for (Plane& plane : std::span(planes).first(grid.components)) plane.transform(row);
  }

  if (grid.components == 1) {
    const std::uint8_t* corner = planes[0].at(window.rows.begin, window.columns.begin);
    return ImageView{corner, window.size(), 3, 0, planes[0].row_step(), 1};
  }
  if (sampling.is_half_width) repeat_chroma_edges(grid, sampling, mcus, planes);
  return to_rgb(sampling, planes, window, scratch);
}

}  // namespace headrace::detail
