#include "src/image/remap.h"

#include <limits>
#include <vector>

#include <gmock/gmock.h>

#include "headrace/random.h"

namespace headrace::detail {
namespace {

/// Some places are outside the image, so that it is reflected.
template <typename T>
void expect_remaps_as_opencv(Size size, Resample filter) {
  Random random(1, "remap", {});
  std::vector<T> image(size.area());
  std::vector<float> rows(image.size());
  std::vector<float> columns(image.size());
  for (std::size_t pixel = 0; pixel < image.size(); ++pixel) {
    image[pixel] = static_cast<T>(65535 * random.uniform());
    rows[pixel] = static_cast<float>((size.height + 8) * random.uniform() - 4);
    columns[pixel] = static_cast<float>((size.width + 8) * random.uniform() - 4);
  }
  const Window window{{0, size.height}, {1, size.width}};
  const auto result_of = [&](void (*function)(const OpenCv::Remapping&)) {
    std::vector<T> output(window.size().area());
    function({reinterpret_cast<const std::byte*>(image.data()), size, sizeof(T), columns.data(),
              rows.data(), filter, window, reinterpret_cast<std::byte*>(output.data())});
    return std::vector<double>(output.begin(), output.end());
  };
#ifdef __x86_64__
  const double tolerance = 0;
#else
  // OpenCV may fuse there. Each of 16 additions is then off by up to a float's last place.
  const double tolerance =
      std::is_integral_v<T> ? 1 : 16 * 65535 * std::numeric_limits<float>::epsilon();
#endif
  EXPECT_THAT(result_of(remap),
              ::testing::Pointwise(::testing::DoubleNear(tolerance), result_of(opencv().remap)));
}

TEST(Remap, InterpolatesWideTypesAsOpenCvDoesOnX86) {
  for (const Resample filter : {Resample::bilinear, Resample::bicubic}) {
    for (const Size size : {Size{1, 2}, Size{3, 4}, Size{31, 45}}) {
      expect_remaps_as_opencv<std::uint16_t>(size, filter);
      expect_remaps_as_opencv<float>(size, filter);
      expect_remaps_as_opencv<double>(size, filter);
    }
  }
}

}  // namespace
}  // namespace headrace::detail
