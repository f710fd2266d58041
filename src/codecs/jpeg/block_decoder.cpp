#include "src/codecs/jpeg/block_decoder.h"

#include <algorithm>

#include "src/codecs/jpeg/color.h"

namespace headrace::detail {

BlockDecoder::Sampling::Sampling(const McuGrid& grid, int reduction)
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

BlockDecoder::BlockDecoder(const JpegFormat& format, const JpegPart& part, int buffers,
                           Scratch& scratch)
    : grid_(format.grid),
      window_(part.window),
      mcus_(grid_.mcus_for(part.at_full_scale(grid_.image))),
      sampling_(grid_, part.reduction) {
  for (int component = 0; component < grid_.components; ++component) {
    const Size blocks =
        component == 0 ? Size{grid_.mcu.height / 8, grid_.mcu.width / 8} : Size{1, 1};
    Plane& plane = planes_[component];
    plane.quantisation = QuantisationLines(format.quantisation[component]);
    plane.side = component == 0 ? sampling_.luma_side : sampling_.chroma_side;
    plane.blocks_down = blocks.height;
    plane.groups =
        (mcus_.columns.length() * blocks.width + blocks_per_group - 1) / blocks_per_group;
    plane.top = mcus_.rows.begin * blocks.height * plane.side;
    plane.left = mcus_.columns.begin * blocks.width * plane.side;
    plane.row_step = plane.groups * blocks_per_group * plane.side + line_length;
    const auto coefficients =
        scratch.allocate<std::int16_t>(buffers * blocks.height * plane.groups * group_length);
    std::ranges::fill(coefficients, 0);
    plane.buffers = coefficients.data();
    // The margins take the copies of edge samples, and the overrun of whole vectors.
    const std::size_t bytes = plane.row_step * mcus_.rows.length() * blocks.height * plane.side;
    plane.samples = scratch.allocate<std::uint8_t>(bytes + 2 * color_step).data() + color_step;
  }
}

CoefficientRows BlockDecoder::coefficients(int buffer) const {
  return {{planes_[0].coefficients(buffer, 0), planes_[0].coefficients(buffer, 1)},
          {planes_[1].coefficients(buffer, 0), planes_[2].coefficients(buffer, 0)}};
}

void BlockDecoder::transform(int buffer, int row) {
  for (int component = 0; component < grid_.components; ++component) {
    const Plane& plane = planes_[component];
    for (int block_row = 0; block_row < plane.blocks_down; ++block_row) {
      std::int16_t* coefficients = plane.coefficients(buffer, block_row);
      const int top = (row * plane.blocks_down + block_row) * plane.side;
      const bool is_outside = top + plane.side <= window_.rows.begin || top >= window_.rows.end;
      if (component == 0 && is_outside) {
        std::fill_n(coefficients, plane.groups * group_length, 0);
      } else {
        inverse_dct(coefficients, plane.groups, plane.quantisation, plane.side,
                    plane.at(top, plane.left), plane.row_step);
      }
    }
  }
}

/// Copies the samples at the image's edges to the columns beside them, as upsampling expects.
void BlockDecoder::repeat_chroma_edges() const {
  const int last = (sampling_.image.width - 1) / 2;
  const bool has_first = mcus_.columns.begin == 0;
  const bool has_last = mcus_.columns.end == grid_.count().width;
  if (!has_first && !has_last) return;
  for (const Plane& plane : std::span(planes_).subspan(1)) {
    for (int row = plane.top; row < mcus_.rows.end * plane.side; ++row) {
      if (has_first) *plane.at(row, -1) = *plane.at(row, 0);
      if (has_last) *plane.at(row, last + 1) = *plane.at(row, last);
    }
  }
}

ImageView BlockDecoder::finish(Scratch& scratch) {
  if (grid_.components == 1) {
    const std::uint8_t* corner = planes_[0].at(window_.rows.begin, window_.columns.begin);
    return {corner, window_.size(), 3, 0, planes_[0].row_step, 1};
  }
  if (sampling_.is_half_width) repeat_chroma_edges();
  const Window even{window_.rows, {window_.columns.begin / 2 * 2, window_.columns.end}};
  const int count = even.columns.length();
  const int chroma_column = even.columns.begin / (sampling_.is_half_width ? 2 : 1);
  const auto rows_from = [](const Plane& plane, int column) {
    return SampleRows{plane.at(plane.top, column), plane.top, plane.row_step};
  };
  const YccSamples samples{rows_from(planes_[0], even.columns.begin),
                           rows_from(planes_[1], chroma_column),
                           rows_from(planes_[2], chroma_column),
                           sampling_.image.height,
                           sampling_.is_half_height,
                           sampling_.is_half_width};
  const Size padded{window_.rows.length(), (count + color_step - 1) / color_step * color_step};
  std::uint8_t* pixels = scratch.allocate<std::uint8_t>(3 * padded.area()).data();
  convert_to_rgb(samples, window_.rows, count, {pixels, padded});
  return ImageView::planar(pixels, 3, padded).cropped(window_.within(even));
}

}  // namespace headrace::detail
