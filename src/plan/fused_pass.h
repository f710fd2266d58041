#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "src/base/core/function_ref.h"
#include "src/image/value_table.h"
#include "src/plan/byte_table.h"
#include "src/plan/workspace.h"
#include "src/stream/description.h"

namespace headrace::detail {

/// Gives the memory for a result of some shape. A pass calls it once, before its costly work.
using Destination = FunctionRef<std::byte*(const Shape& shape)>;

/// Steps on bytes, done as one: it draws all their random choices, decodes only the window that the
/// result depends on, and applies the per-pixel steps through a table as it writes.
class FusedPass {
 public:
  /// How many steps from the front of `chain`, which takes uint8, can be fused.
  static std::size_t reach(std::span<const PlacedStep> chain);

  /// `steps` must outlive the pass. With none, it only decodes or copies.
  FusedPass(const SourceSpec& input, std::span<const PlacedStep> steps);

  const SourceSpec& output() const { return output_; }

  void set_next_read(NextRead next_read) { next_read_ = next_read; }

  void run(const Record& record, const PlacedExample& example, Workspace& workspace,
           Destination destination) const;

  /// The part of a stored image that `run` will need.
  Window window_for(Size stored, int orientation, const PlacedExample& example, Route& route) const;

  /// If it writes dense float32 through a table: gives that up, and from now on writes the bytes.
  std::optional<ByteTable> take_table();

  std::string describe() const;

 private:
  struct Geometry {
    const GeometricStep* step;
    const PlacedStep* place;
  };

  using ChoosePart = FunctionRef<JpegPart(Size stored, int orientation, bool can_reduce)>;

  /// Makes every random choice. `mask_sizes` may be null.
  void draw_route(Size stored, int orientation, const PlacedExample& example, Route& route,
                  MaskSizes* mask_sizes) const;

  /// Gives the pixels of the part that `choose_part` returns.
  ImageView pixels_of(const Record& record, ChoosePart choose_part, Workspace& workspace) const;
  void run_without_geometry(const ArrayRecord& array, Destination destination) const;

  /// Asks for the memory of the result, whose last two axes are `size` if that is given.
  std::byte* place_output(std::span<const std::int64_t> input_shape, std::optional<Size> size,
                          Destination destination) const;
  void write(const ImageView& image, std::byte* output) const;

  std::span<const PlacedStep> steps_;
  Shape input_shape_;
  SourceSpec output_;
  bool is_ragged_;
  std::vector<Geometry> geometry_;
  bool reduces_decoding_ = false;
  bool interleaves_ = false;
  std::vector<const ReshapeStep*> reshapes_;
  /// The per-pixel steps' result for each channel and byte.
  std::optional<ValueTable> table_;
  NextRead next_read_ = NextRead::soon;
  /// Writing is put down to the last per-pixel step, or else to the last that moves pixels.
  std::optional<std::size_t> write_stage_;
};

}  // namespace headrace::detail
