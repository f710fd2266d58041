#include "src/plan/fused_pass.h"

#include <algorithm>
#include <array>

#include "src/core/elements.h"
#include "src/core/fail.h"
#include "src/image/bad_image.h"
#include "src/image/formats.h"
#include "src/image/plain_moves.h"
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

/// An image of one row in which each channel counts from 0 to 255.
Tensor every_byte(std::int64_t channels) {
  Tensor image(DType::uint8, {channels, 1, 256});
  std::uint8_t next = 0;
  for (std::uint8_t& value : image.values<std::uint8_t>()) value = next++;
  return image;
}

}  // namespace

std::size_t FusedPass::reach(std::span<const PlacedStep> chain) {
  bool mapped = false;
  bool reshaped = false;
  const auto fuses = [&](const PlacedStep& placed) {
    if (const auto* geometric = as<GeometricStep>(placed)) {
      return !reshaped && !(mapped && geometric->interpolates());
    }
    if (as<PointwiseStep>(placed) != nullptr) {
      const std::int64_t channels = channels_of(chain[0].input.shape);
      return mapped = channels > 0 && channels <= most_table_channels;
    }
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
      if (!table_) write_stage_ = placed.stage;
    }
    if (const auto* step = as<ReshapeStep>(placed)) reshapes_.push_back(step);
    if (const auto* step = as<PointwiseStep>(placed)) {
      table_ = step->map(table_ ? *table_ : every_byte(channels_of(input.shape)));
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
  const auto choose_window = [&](Size stored, int orientation) {
    const Window window = window_for(stored, orientation, example, route);
    output = place_output(shape_of(record), route.size(), destination);
    laps.count_pixels(window.size().area(), stored.area());
    return window;
  };
  ImageView pixels = pixels_of(record, choose_window, workspace);
  if (array == nullptr) laps.charge(decode_stage);
  for (const Move& move : route.moves()) {
    pixels = make_move(move, pixels, workspace.scratch);
    if (move.kind == Move::Kind::resample) laps.charge(move.stage);
  }
  write(pixels, output);
  laps.charge(write_stage_.value_or(decode_stage));
}

ImageView FusedPass::pixels_of(const Record& record, Fetch::ChooseWindow choose_window,
                               Workspace& workspace) {
  if (const auto* jpeg = std::get_if<IndexedJpeg>(&record)) {
    const Window window = choose_window(jpeg->format->grid.image, jpeg->format->orientation);
    return decode_indexed(*jpeg, window, workspace.scratch);
  }
  if (const auto* file = std::get_if<EncodedImage>(&record)) {
    return decode_image(file->bytes, choose_window, workspace.jpeg, workspace.scratch);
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
    route.set_stage(place->stage);
    step->extend(route, {example, place->occurrence});
  }
  return route.trace_back();
}

std::byte* FusedPass::place_output(std::span<const std::int64_t> input_shape,
                                   std::optional<Size> size, Destination destination) const {
  if (!is_ragged_) return destination(output_.shape);
  Shape shape(input_shape.begin(), input_shape.end());
  if (size) {
    shape[shape.size() - 2] = size->height;
    shape[shape.size() - 1] = size->width;
  }
  for (const ReshapeStep* step : reshapes_) shape = step->reshape(shape);
  return destination(shape);
}

void FusedPass::write(const ImageView& image, std::byte* output) const {
  if (image.size.area() == 0) return;
  if (table_) return write_pixels(image, *table_, output);
  write_pixels(image, reinterpret_cast<std::uint8_t*>(output));
}

std::string FusedPass::describe() const {
  if (steps_.empty()) return "copy";
  std::string text;
  for (const PlacedStep& placed : steps_) text += (text.empty() ? "" : " | ") + placed.step->name();
  return "fused(" + text + ")";
}

}  // namespace headrace::detail
