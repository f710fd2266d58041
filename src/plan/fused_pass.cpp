#include "src/plan/fused_pass.h"

#include <algorithm>
#include <array>
#include <utility>

#include "src/base/core/elements.h"
#include "src/base/core/fail.h"
#include "src/codecs/formats.h"
#include "src/image/bad_image.h"
#include "src/image/shape.h"
#include "src/image/window_moves.h"
#include "src/image/write_pixels.h"
#include "src/stream/records.h"

namespace headrace::detail {
namespace {

template <typename Kind>
const Kind* as(const PlacedStep& placed) {
  return dynamic_cast<const Kind*>(placed.step.get());
}

/// Beyond this, a table for each channel would outgrow the cache that makes it worth having.
constexpr std::int64_t most_table_channels = 64;

/// The smallest window that holds both.
Window around(const Window& first, const Window& second) {
  const auto join = [](Range one, Range other) {
    return Range{std::min(one.begin, other.begin), std::max(one.end, other.end)};
  };
  return {join(first.rows, second.rows), join(first.columns, second.columns)};
}

}  // namespace

std::size_t FusedPass::reach(std::span<const PlacedStep> chain) {
  bool mapped = false;
  bool reshaped = false;
  const auto fuses = [&](const PlacedStep& placed) {
    if (const auto* geometric = as<GeometricStep>(placed)) {
      return !reshaped && (!mapped || geometric->keeps_values(placed.input.name));
    }
    const std::int64_t channels = channels_of(chain[0].input.shape);
    const bool suits_table = channels > 0 && channels <= most_table_channels;
    if (as<PointwiseStep>(placed) != nullptr) return mapped = suits_table;
    if (as<InterleaveStep>(placed) != nullptr) return !std::exchange(reshaped, true) && suits_table;
    return reshaped = as<ReshapeStep>(placed) != nullptr;
  };
  std::size_t count = 0;
  while (count < chain.size() && fuses(chain[count])) ++count;
  return count;
}

FusedPass::FusedPass(const SourceSpec& input, std::span<const PlacedStep> steps)
    : steps_(steps),
      input_shape_(input.shape),
      output_(steps.empty() ? input : steps.back().output),
      is_ragged_(output_.is_ragged()) {
  for (const PlacedStep& placed : steps) {
    if (const auto* step = as<GeometricStep>(placed)) {
      geometry_.push_back({step, &placed});
      reduces_decoding_ |= step->reduces_decoding();
      if (!table_) write_stage_ = placed.stage;
    }
    if (const auto* step = as<ReshapeStep>(placed)) reshapes_.push_back(step);
    if (const auto* step = as<PointwiseStep>(placed)) {
      if (!table_) table_.emplace(channels_of(input.shape));
      table_ = table_->then([&](const Tensor& values) { return step->map(values); });
      write_stage_ = placed.stage;
    }
    if (as<InterleaveStep>(placed) != nullptr) {
      interleaves_ = true;
      if (!table_) table_.emplace(channels_of(input.shape));
      write_stage_ = placed.stage;
    }
  }
}

void FusedPass::run(const Record& record, const PlacedExample& example, Workspace& workspace,
                    Destination destination) const {
  const auto* array = std::get_if<ArrayRecord>(&record);
  Laps& laps = workspace.laps;
  if (array != nullptr && geometry_.empty()) {
    run_without_geometry(*array, destination);
    return laps.charge(write_stage_.value_or(read_stage));
  }
  Route& route = workspace.route;
  std::byte* output = nullptr;
  const auto choose_part = [&](Size stored, int orientation, bool can_reduce) {
    draw_route(stored, orientation, example, route, &workspace.mask_sizes);
    const int reduction = can_reduce ? route.reduce() : 1;
    const Window window = route.trace_back();
    output = place_output(shape_of(record), route.size(), destination);
    laps.count_pixels(window.size().area(), stored.area());
    return JpegPart{window, reduction};
  };
  ImageView pixels = pixels_of(record, choose_part, workspace);
  if (array == nullptr) laps.charge(decode_stage);
  for (const Move& move : route.moves()) {
    pixels = make_move(move, pixels, workspace.scratch);
    if (move.makes_pixels()) laps.charge(move.stage);
  }
  write(pixels, output);
  laps.charge(write_stage_.value_or(decode_stage));
}

ImageView FusedPass::pixels_of(const Record& record, ChoosePart choose_part,
                               Workspace& workspace) const {
  if (const auto* jpeg = std::get_if<IndexedJpeg>(&record)) {
    const JpegFormat& format = *jpeg->format;
    const JpegPart part = choose_part(format.grid.image, format.orientation, reduces_decoding_);
    return decode_indexed(*jpeg, part, workspace.scratch);
  }
  const auto choose_window = [&](Size stored, int orientation) {
    return choose_part(stored, orientation, false).window;
  };
  if (const auto* file = std::get_if<EncodedImage>(&record)) {
    const ImageHeader header = read_image_header(file->bytes, workspace.scratch);
    const bool can_reduce = reduces_decoding_ && header.jpeg != nullptr && header.jpeg->is_common;
    const JpegPart part = choose_part(header.size, header.orientation, can_reduce);
    if (header.jpeg != nullptr) return workspace.jpeg.decode(*header.jpeg, part, workspace.scratch);
    return decode_image(file->bytes, {}, workspace.scratch).cropped(part.window);
  }
  const PixelWindow image = pixel_window(record);
  if (image.pixels.channels == 0) throw BadImage("the image is empty");
  return image.pixels.cropped(choose_window(image_size(image.shape), 1).within(image.window));
}

void FusedPass::run_without_geometry(const ArrayRecord& array, Destination destination) const {
  // An array of any rank passes for an image of one row.
  std::int64_t length = 1;
  for (const std::int64_t axis : array.shape.subspan(array.shape.size() == 3)) length *= axis;
  const ImageView row = ImageView::planar(reinterpret_cast<const std::uint8_t*>(array.data),
                                          static_cast<int>(channels_of(array.shape)),
                                          image_size(std::array{std::int64_t{1}, length}));
  write(row, place_output(array.shape, std::nullopt, destination));
}

Window FusedPass::window_for(Size stored, int orientation, const PlacedExample& example,
                             Route& route) const {
  draw_route(stored, orientation, example, route, nullptr);
  const Window window = route.trace_back();
  if (!reduces_decoding_) return window;
  // Whether it is a JPEG is not known yet, so this serves either way.
  const int reduction = route.reduce();
  return around(window, JpegPart{route.trace_back(), reduction}.at_full_scale(stored));
}

void FusedPass::draw_route(Size stored, int orientation, const PlacedExample& example, Route& route,
                           MaskSizes* mask_sizes) const {
  if (stored.area() == 0 && !geometry_.empty()) throw BadImage("the image is empty");
  route.start(stored);
  if (orientation != 1 && !example.reader.ignores_orientation(example.index))
    route.orient(orientation);
  // An encoded image's size is known only now, and a dense batch has no room for another.
  const Size upright = route.size();
  if (!fits(std::span(input_shape_).last(2),
            std::array<std::int64_t, 2>{upright.height, upright.width})) {
    fail<BadImage>("it is {}x{}, but its data set's images are {}", upright.height, upright.width,
                   shape_text(input_shape_));
  }
  for (const auto& [step, place] : geometry_) {
    if (mask_sizes != nullptr && step->needs_equal_sizes()) mask_sizes->check(*place, route.size());
    route.set_stage(place->stage);
    step->extend(route, {example, place->occurrence, place->input});
  }
}

std::byte* FusedPass::place_output(std::span<const std::int64_t> input_shape,
                                   std::optional<Size> size, Destination destination) const {
  if (!is_ragged_) return destination(output_.shape);
  Shape shape(input_shape.begin(), input_shape.end());
  if (size) {
    shape[shape.size() - 2] = size->height;
    shape[shape.size() - 1] = size->width;
  }
  if (interleaves_) shape = InterleaveStep::interleaved(shape);
  for (const ReshapeStep* step : reshapes_) shape = step->reshape(shape);
  return destination(shape);
}

void FusedPass::write(const ImageView& image, std::byte* output) const {
  if (image.size.area() == 0) return;
  if (table_) return table_->write(image, interleaves_, next_read_, output);
  write_pixels(image, reinterpret_cast<std::uint8_t*>(output));
}

std::optional<ByteTable> FusedPass::take_table() {
  if (!table_ || is_ragged_ || output_.dtype != DType::float32) return std::nullopt;
  const std::int64_t channels = channels_of(input_shape_);
  ByteTable taken{table_->values(), interleaves_ ? 1 : element_count(output_.shape) / channels};
  table_ = interleaves_ ? std::optional(ValueTable(channels)) : std::nullopt;
  output_.dtype = DType::uint8;
  return taken;
}

std::string FusedPass::describe() const {
  if (steps_.empty()) return "copy";
  std::string text;
  for (const PlacedStep& placed : steps_) text += (text.empty() ? "" : " | ") + placed.step->name();
  return "fused(" + text + ")";
}

}  // namespace headrace::detail
