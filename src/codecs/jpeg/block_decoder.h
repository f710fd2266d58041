#pragma once

#include <array>

#include "src/codecs/jpeg/coefficients.h"
#include "src/codecs/jpeg/format.h"
#include "src/codecs/jpeg/idct.h"
#include "src/system/memory/scratch.h"

namespace headrace::detail {

/// Makes a part of a common JPEG as planar RGB, from the coefficients of the MCUs under it alone.
/// The pixels are those of libjpeg-turbo's whole decode at that scale, except that at an eighth it
/// does not interpolate chroma.
class BlockDecoder {
 public:
  /// It has `buffers` rows of coefficients, so that as many can be read at once.
  BlockDecoder(const JpegFormat& format, const JpegPart& part, int buffers, Scratch& scratch);

  /// Each of these rows must be read into a buffer and transformed, in any order.
  const Window& mcus() const { return mcus_; }
  CoefficientRows coefficients(int buffer) const;

  /// Turns a buffer's coefficients into a row's samples, and leaves it ready for another row.
  void transform(int buffer, int row);

  ImageView finish(Scratch& scratch);

 private:
  /// How large the image and its components come out.
  struct Sampling {
    Sampling(const McuGrid& grid, int reduction);

    Size image;
    /// The samples along a block's side.
    int luma_side;
    int chroma_side;
    bool is_half_height;
    bool is_half_width;
  };

  /// One component of the MCUs under the window.
  struct Plane {
    std::int16_t* coefficients(int buffer, int block_row) const {
      return buffers + std::ptrdiff_t{buffer * blocks_down + block_row} * groups * group_length;
    }

    /// By the component's own coordinates in the whole image.
    std::uint8_t* at(int row, int column) const {
      return samples + (row - top) * row_step + (column - left);
    }

    QuantisationLines quantisation;
    /// Each block gives `side` by `side` samples.
    int side = 0;
    int blocks_down = 0;
    int groups = 0;
    int top = 0;
    int left = 0;
    std::ptrdiff_t row_step = 0;
    std::int16_t* buffers = nullptr;
    std::uint8_t* samples = nullptr;
  };

  void repeat_chroma_edges() const;

  const McuGrid& grid_;
  Window window_;
  Window mcus_;
  Sampling sampling_;
  std::array<Plane, 3> planes_;
};

}  // namespace headrace::detail
