#include "src/codecs/jpeg/block_decoder.h"

#include <algorithm>

#include "src/codecs/jpeg/colour.h"
#include "src/codecs/jpeg/idct.h"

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
  SampleRows rows_from(int column) const { return {at(top_, column), top_, row_step_}; }

  /// Transforms the row of MCUs that was just read, but for rows of blocks with no `wanted`
  /// samples.
  void transform(int mcu_row, Range wanted) {
    for (int row = 0; row < blocks_down_; ++row) {
      const int top = (mcu_row * blocks_down_ + row) * side_;
      if (top + side_ <= wanted.begin || top >= wanted.end) {
        std::fill_n(coefficients(row), groups_ * group_length, 0);
      } else {
        inverse_dct(coefficients(row), groups_, quantisation_, side_, at(top, left_), row_step_);
      }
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

ImageView to_rgb(const Sampling& sampling, const Planes& planes, const Window& window,
                 Scratch& scratch) {
  const Window even{window.rows, {window.columns.begin / 2 * 2, window.columns.end}};
  const int count = even.columns.length();
  const int chroma_column = even.columns.begin / (sampling.is_half_width ? 2 : 1);
  const YccSamples samples{planes[0].rows_from(even.columns.begin),
                           planes[1].rows_from(chroma_column),
                           planes[2].rows_from(chroma_column),
                           sampling.image.height,
                           sampling.is_half_height,
                           sampling.is_half_width};
  const Size padded{window.rows.length(), (count + colour_step - 1) / colour_step * colour_step};
  std::uint8_t* pixels = scratch.allocate<std::uint8_t>(3 * padded.area()).data();
  convert_to_rgb(samples, window.rows, count, {pixels, padded});
  return ImageView::planar(pixels, 3, padded).cropped(window.within(even));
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
    planes[0].transform(row, window.rows);
    for (Plane& chroma : std::span(planes).subspan(1, grid.components - 1)) {
      chroma.transform(row, {0, mcus.rows.end * sampling.chroma_side});
    }
  }

  if (grid.components == 1) {
    const std::uint8_t* corner = planes[0].at(window.rows.begin, window.columns.begin);
    return ImageView{corner, window.size(), 3, 0, planes[0].row_step(), 1};
  }
  if (sampling.is_half_width) repeat_chroma_edges(grid, sampling, mcus, planes);
  return to_rgb(sampling, planes, window, scratch);
}

}  // namespace headrace::detail
