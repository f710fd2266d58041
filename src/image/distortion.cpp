#include "src/image/distortion.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "headrace/random.h"
#include "src/base/core/elements.h"
#include "src/base/core/fail.h"
#include "src/image/bad_image.h"
#include "src/image/blur.h"
#include "src/image/remap.h"

namespace headrace::detail {
namespace {

/// OpenCV's `remap` counts in 16 bits.
constexpr int longest_distorted_side = 32766;

std::vector<float> smooth_noise(const Distortion& distortion, Size size, Random& random) {
  std::vector<float> noise(size.area());
  std::uint64_t bits = 0;
  for (std::size_t pixel = 0; pixel < noise.size(); ++pixel) {
    bits = pixel % 4 == 0 ? random() : bits >> 16;
    noise[pixel] = static_cast<float>(distortion.strength * ((bits & 0xFFFF) / 32767.5 - 1));
  }
  const auto radius = static_cast<int>(std::ceil(4 * distortion.sigma));
  gaussian_blur({std::as_writable_bytes(std::span(noise)).data(), DType::float32, 1, size}, radius,
                distortion.sigma);
  return noise;
}

/// Where each pixel along an axis comes from, when its cells are stretched and its ends stay.
std::vector<float> stretched_axis(const Distortion& distortion, int length, Random& random) {
  std::vector<double> edges{0};
  for (int cell = 0; cell < distortion.cells; ++cell) {
    edges.push_back(edges.back() + 1 + distortion.strength * (2 * random.uniform() - 1));
  }
  std::vector<float> sources(length);
  for (int pixel = 0; pixel < length; ++pixel) {
    const double place = (pixel + 0.5) * distortion.cells / length;
    const auto cell = static_cast<std::size_t>(place);
    const double share = place - static_cast<double>(cell);
    const double source = edges[cell] + share * (edges[cell + 1] - edges[cell]);
    sources[pixel] = static_cast<float>(source * length / edges.back() - 0.5);
  }
  return sources;
}

}  // namespace

DistortionField::DistortionField(const Distortion& distortion, Size image) : size_(image) {
  if (std::max(image.height, image.width) > longest_distorted_side) {
    fail<BadImage>("it is {}x{}, and a side that is distorted may have up to {} pixels",
                   image.height, image.width, longest_distorted_side);
  }
  Random random(distortion.seed, "distortion", {});
  const bool is_grid = distortion.cells > 0;
  columns_ = is_grid ? std::vector<float>(image.area()) : smooth_noise(distortion, image, random);
  rows_ = is_grid ? columns_ : smooth_noise(distortion, image, random);
  const Distortion grid = is_grid ? distortion : Distortion{.cells = 1};
  const std::vector<float> across = stretched_axis(grid, image.width, random);
  const std::vector<float> down = stretched_axis(grid, image.height, random);
  std::size_t pixel = 0;
  for (const float row : down) {
    for (const float column : across) {
      reach_ = std::max({reach_, std::abs(columns_[pixel]), std::abs(rows_[pixel])});
      columns_[pixel] += column;
      rows_[pixel++] += row;
    }
  }
}

void DistortionField::apply(const std::byte* image, Resample filter, const Window& window,
                            const Canvas& canvas) const {
  const std::size_t element = size_of(canvas.dtype);
  for (int channel = 0; channel < canvas.channels; ++channel) {
    remap({.image = image + channel * size_.area() * element,
           .size = size_,
           .element_bytes = element,
           .columns = columns_.data(),
           .rows = rows_.data(),
           .filter = filter,
           .window = window,
           .output = canvas.data + channel * canvas.size.area() * element});
  }
}

Point DistortionField::displacement_at(Point point) const {
  const double x = std::clamp<double>(point.x - 0.5, 0, size_.width - 1);
  const double y = std::clamp<double>(point.y - 0.5, 0, size_.height - 1);
  const auto left = static_cast<std::size_t>(x);
  const auto top = static_cast<std::size_t>(y);
  const std::size_t right = std::min<std::size_t>(left + 1, size_.width - 1);
  const std::size_t bottom = std::min<std::size_t>(top + 1, size_.height - 1);
  const auto blended = [&](const std::vector<float>& values) {
    const auto along = [&](std::size_t row) {
      const float* line = &values[row * size_.width];
      return line[left] + (x - std::floor(x)) * (line[right] - line[left]);
    };
    return along(top) + (y - std::floor(y)) * (along(bottom) - along(top));
  };
  return {blended(columns_) - x, blended(rows_) - y};
}

Window DistortionField::pixels_near(Point low, Point high) const {
  const auto around = [&](double first, double last, int length) {
    const auto pixel = [&](double at) {
      return static_cast<int>(std::clamp(at, 0.0, length - 1.0));
    };
    return Range{pixel(first - reach_ - 1), pixel(last + reach_ + 1) + 1};
  };
  return {around(low.y, high.y, size_.height), around(low.x, high.x, size_.width)};
}

void DistortionField::for_each_pixel_from(Point low, Point high,
                                          FunctionRef<void(Point)> visit) const {
  const auto reflected = [](double pixel, int length) {
    return length - 1 - std::abs(length - 1 - std::abs(pixel));
  };
  const Window near = pixels_near(low, high);
  for (int row = near.rows.begin; row < near.rows.end; ++row) {
    for (int column = near.columns.begin; column < near.columns.end; ++column) {
      const std::int64_t pixel = std::int64_t{row} * size_.width + column;
      const double x = reflected(columns_[pixel], size_.width) + 0.5;
      const double y = reflected(rows_[pixel], size_.height) + 0.5;
      if (x > low.x && x < high.x && y > low.y && y < high.y) visit({column + 0.5, row + 0.5});
    }
  }
}

Point DistortionField::nearest_to(Point point) const {
  const Window near = pixels_near(point, point);
  Point best = point;
  double least = std::numeric_limits<double>::infinity();
  for (int row = near.rows.begin; row < near.rows.end; ++row) {
    for (int column = near.columns.begin; column < near.columns.end; ++column) {
      const std::int64_t pixel = std::int64_t{row} * size_.width + column;
      const double miss =
          std::abs(columns_[pixel] + 0.5 - point.x) + std::abs(rows_[pixel] + 0.5 - point.y);
      if (miss >= least) continue;
      least = miss;
      best = {column + 0.5, row + 0.5};
    }
  }
  return best;
}

Point DistortionField::moved(Point point) const {
  if (!std::isfinite(point.x) || !std::isfinite(point.y)) return point;
  // The field goes the other way. Half steps towards the place that comes from `point` converge
  // wherever the image is not folded, nor shrunk four times.
  Point place = point;
  double miss = 0;
  for (int step = 0; step < 48; ++step) {
    const Point displacement = displacement_at(place);
    const Point error{point.x - displacement.x - place.x, point.y - displacement.y - place.y};
    place = {place.x + error.x / 2, place.y + error.y / 2};
    miss = std::abs(error.x) + std::abs(error.y);
  }
  return miss < 0.5 ? place : nearest_to(point);
}

}  // namespace headrace::detail
