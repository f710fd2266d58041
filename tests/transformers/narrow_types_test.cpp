// What transformers do with float16, bfloat16 and bool.

#include <fmt/format.h>

#include "tests/support/errors.h"
#include "tests/support/images.h"
#include "tests/transformers/examples.h"

namespace headrace::testing {
namespace {

Tensor picture_after(const std::string& pipeline) {
  return transformed(make_picture(20, 33, 1), parse_pipeline(pipeline));
}

TEST(NarrowTypes, AFusedCastGivesWhatAPlainOneDoes) {
  const std::string steps = "random_flip(1) | scale_and_shift(1/255, 0) | normalize(0.4, 0.229) | ";
  for (const std::string last : {"cast(float16)", "cast(bfloat16)", "cast(bool)",
                                 "cast(bfloat16) | channels_last", "cast(float16) | flatten"}) {
    const std::string fused = steps + last;
    EXPECT_EQ(picture_after(fused), picture_after("cast(int32) | " + fused)) << last;
  }
}

TEST(NarrowTypes, AreMovedAndFilledAsBytesAre) {
  for (const std::string moves : {"pad(3, fill=1)", "resize(9, 50, resample=nearest)",
                                  "random_2d_rotation(1, nearest)", "random_erasing(1, fill=1)"}) {
    for (const std::string cast : {"cast(float16)", "cast(bfloat16)", "cast(bool)"}) {
      EXPECT_EQ(picture_after(fmt::format("{} | {}", cast, moves)),
                picture_after(fmt::format("{} | {}", moves, cast)))
          << moves << ' ' << cast;
    }
  }
}

TEST(NarrowTypes, AreRefusedByWhatWouldComputeInThem) {
  const Dataset data = one_example({{"features", make_picture(8, 8, 1)}});
  for (const std::string type : {"float16", "bfloat16", "bool"}) {
    for (const std::string step :
         {"resize(4, 4)", "random_2d_rotation(1, bilinear)", "gaussian_blur(3)", "grayscale",
          "color_jitter(0.4)", "random_erasing(noise=true)", "mixup", "pad(1, fill=1e39)",
          "one_hot(2, which_sources=features)"}) {
      EXPECT_ERROR(UsageError, "features: " + type,
                   schema_after(data, parse_pipeline(fmt::format("cast({}) | {}", type, step))));
    }
  }
  EXPECT_ERROR(UsageError, "float16", picture_after("cast(float16) | pad(1, fill=65520)"));
  EXPECT_ERROR(UsageError, "bool", picture_after("cast(bool) | pad(1, fill=2)"));
}

}  // namespace
}  // namespace headrace::testing
