#include "headrace/whiten.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>

#include "src/base/core/elements.h"
#include "src/base/core/fail.h"
#include "src/image/bad_image.h"
#include "src/image/shape.h"
#include "src/stream/description.h"
#include "transformers/common/options.h"
#include "transformers/values/square_matrix.h"
#include "transformers/values/survey.h"
#include "transformers/values/zca.h"

namespace headrace {
namespace detail {
namespace {

/// The matrix is kept as pipeline text, which at this width takes up to a megabyte.
constexpr std::int64_t widest_patch = 256;
constexpr double largest_patch_size = 16;

/// Where the values of each patch lie in an image. A vector is one patch.
class PatchGrid {
 public:
  /// Throws `BadImage` if the patches do not cover the image.
  PatchGrid(const Shape& shape, int side) : side_(side) {
    const bool is_vector = shape.size() == 1;
    const std::int64_t channels = is_vector ? shape[0] : channels_of(shape);
    const std::int64_t height = is_vector ? 1 : shape[shape.size() - 2];
    width_ = is_vector ? 1 : shape.back();
    if (height % side != 0 || width_ % side != 0) {
      fail<BadImage>(
          "whiten: {}x{} cannot be cut into patches of {}; put a crop, a resize or "
          "pad_to_multiple before it",
          height, width_, side);
    }
    count_ = (height / side) * (width_ / side);
    for (std::int64_t channel = 0; channel < channels; ++channel) {
      for (int pixel = 0; pixel < side * side; ++pixel) {
        offsets_.push_back((channel * height + pixel / side) * width_ + pixel % side);
      }
    }
  }

  std::int64_t count() const { return count_; }

  /// The index of a patch's first value.
  std::int64_t start(std::int64_t patch) const {
    const std::int64_t across = width_ / side_;
    return (patch / across * width_ + patch % across) * side_;
  }

  /// How far from a patch's start each of its values lies.
  const std::vector<std::int64_t>& offsets() const { return offsets_; }

 private:
  int side_;
  std::int64_t width_ = 0;
  std::int64_t count_ = 0;
  std::vector<std::int64_t> offsets_;
};

/// All patches or, if there are over `most`, one from each of so many equal runs. They come end to
/// end, without those that have a value that is not finite.
std::vector<double> draw_patches(const Tensor& image, int side, std::int64_t most, Random& draws) {
  const PatchGrid grid(image.shape(), side);
  const std::int64_t runs = std::min(grid.count(), most);
  std::vector<double> patches;
  std::vector<double> patch(grid.offsets().size());
  for (std::int64_t run = 0; run < runs; ++run) {
    const std::int64_t start =
        grid.start(draws.integer(run * grid.count() / runs, (run + 1) * grid.count() / runs - 1));
    visit_dtype(image.dtype(), [&]<typename T>(T) {
      const T* values = image.values<T>().data() + start;
      std::ranges::transform(grid.offsets(), patch.begin(), [&](std::int64_t offset) {
        return static_cast<double>(values[offset]);
      });
    });
    if (!std::ranges::all_of(patch, [](double value) { return std::isfinite(value); })) continue;
    patches.insert(patches.end(), patch.begin(), patch.end());
  }
  return patches;
}

bool fits_float(double number) {
  return std::abs(number) <= std::numeric_limits<float>::max();
}

/// The number with only the digits that float32 keeps, which halves its text.
double with_float_digits(double number) {
  if (!fits_float(number)) fail<DataError>("whiten: the values differ too little for float32");
  const std::string text = fmt::format("{}", static_cast<float>(number));
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

class WhitenStep final : public Step, public FittedToSample {
 public:
  static OptionTable table(WhitenOptions& options) {
    return {Option("patch_size", options.patch_size,
                   "The side of the squares that an image is cut into. A vector is taken whole.")
                .leading(),
            Option("epsilon", options.epsilon,
                   "This share of the mean variance is added to the variance of each direction, so "
                   "that noise is not blown up."),
            Option("mean", options.mean, "Learnt: one for each value of a patch."),
            Option("matrix", options.matrix, "Learnt: a row for each value of the result."),
            sources_option(options.which_sources)};
  }

  explicit WhitenStep(const WhitenOptions& options)
      : Step("whiten", options.which_sources), options_(options) {
    checked_number(name(), "patch_size", options.patch_size, {1, largest_patch_size});
    checked_number(name(), "epsilon", options.epsilon, {0, 1000});
    const std::size_t width = options.mean.size();
    const auto suits = [&](const std::vector<double>& row) {
      return row.size() == width && std::ranges::all_of(row, fits_float);
    };
    if (options.matrix.size() != width || !std::ranges::all_of(options.matrix, suits)) {
      fail<UsageError>("whiten: for a mean of {0} numbers, expected a matrix of {0}x{0} in float32",
                       width);
    }
    if (is_fitted()) checked_values(name(), "mean", options.mean);
    matrix_ = SquareMatrix(options.matrix);
  }

  bool is_fitted() const override { return !options_.mean.empty(); }
  bool is_deterministic() const override { return true; }
  bool looks_at_channels() const override { return true; }
  Effect effect() const override { return Effect::rescales; }

  Pipeline fitted_to(const DataStream& sample) const override {
    // The fewer the images, the more patches each must give.
    const std::size_t examples = Access::impl(sample)->epoch_size();
    const auto most = std::clamp<std::int64_t>(131'072 / examples, 64, 1024);
    const Survey survey(*this, sample, [&](const Tensor& image, Random& draws) {
      return draw_patches(image, options_.patch_size, most, draws);
    });
    const std::int64_t width = patch_width(survey.sources()[0]);
    for (const SourceSpec& source : survey.sources()) expect_patch_width(source, width);
    Zca zca(width);
    survey.run([&](std::span<const double> patches) { return zca.add(patches); });

    WhitenOptions fitted = options_;
    fitted.mean = zca.mean();
    fitted.matrix = zca.matrix(options_.epsilon);
    for (auto& row : fitted.matrix) std::ranges::transform(row, row.begin(), with_float_digits);
    return Whiten(fitted);
  }

  SourceSpec output(SourceSpec input) const override {
    expect_fitted(name());
    require_channels_first(input);
    expect_patch_width(input, std::ssize(options_.mean));
    input.dtype = DType::float32;
    input.id_count = 0;
    return input;
  }

  Tensor apply(Tensor input, const StepCall& /*call*/) const override {
    const PatchGrid grid(input.shape(), options_.patch_size);
    const std::vector<std::int64_t>& offsets = grid.offsets();
    Tensor result = uninitialised_tensor(DType::float32, input.shape());
    float* whitened = result.values<float>().data();
    constexpr std::int64_t group = SquareMatrix::group;
    const std::size_t stride = matrix_.stride();
    std::vector<float> centred(group * stride);
    std::vector<float> products(group * stride);
    for (std::int64_t first = 0; first < grid.count(); first += group) {
      const std::int64_t count = std::min(group, grid.count() - first);
      for (std::int64_t each = 0; each < count; ++each) {
        centre(input, grid.start(first + each), offsets, &centred[each * stride]);
      }
      matrix_.multiply(centred.data(), products.data());
      for (std::int64_t each = 0; each < count; ++each) {
        float* patch = whitened + grid.start(first + each);
        for (std::size_t i = 0; i < offsets.size(); ++i)
          patch[offsets[i]] = products[each * stride + i];
      }
    }
    return result;
  }

 private:
  void centre(const Tensor& input, std::int64_t start, const std::vector<std::int64_t>& offsets,
              float* centred) const {
    visit_dtype(input.dtype(), [&]<typename T>(T) {
      const T* patch = input.values<T>().data() + start;
      for (std::size_t i = 0; i < offsets.size(); ++i) {
        centred[i] = static_cast<float>(static_cast<double>(patch[offsets[i]]) - options_.mean[i]);
      }
    });
  }

  /// The values in a patch. Throws `UsageError` for a source that has none, or too many.
  std::int64_t patch_width(const SourceSpec& source) const {
    const Shape& shape = source.shape;
    const int side = options_.patch_size;
    const std::int64_t depth = shape.size() == 1 ? shape[0] : channels_of(shape);
    if (shape.empty() || shape.size() > 3 || depth < 1) {
      fail<UsageError>(
          "whiten: expected a vector of a fixed length, or an image with a fixed number of "
          "channels, got '{}'",
          to_string(source));
    }
    const auto is_cut_evenly = [&](std::int64_t length) {
      return length == varying || length % side == 0;
    };
    if (shape.size() == 1 && side > 1) {
      fail<UsageError>("whiten: the vector '{}' has no patches; put whiten({}) before flatten",
                       to_string(source), side);
    }
    if (shape.size() > 1 && !std::all_of(shape.end() - 2, shape.end(), is_cut_evenly)) {
      fail<UsageError>("whiten: '{}' cannot be cut into patches of {}", to_string(source), side);
    }
    if (depth <= widest_patch / side / side) return depth * side * side;
    fail<UsageError>(
        "whiten: a patch or a vector may have up to {} values, and '{}' would give {}; whiten "
        "smaller patches of an image, before any flatten",
        widest_patch, to_string(source), static_cast<double>(depth) * side * side);
  }

  void expect_patch_width(const SourceSpec& source, std::int64_t width) const {
    if (patch_width(source) == width) return;
    fail<UsageError>("whiten: its matrix is for {} values at a time, but '{}' gives {}", width,
                     to_string(source), patch_width(source));
  }

  WhitenOptions options_;
  SquareMatrix matrix_;
};

}  // namespace

Declaration declare_whiten() {
  return declare<WhitenStep>(
      {.class_name = "Whiten",
       .group = Group::values,
       .summary = "Decorrelates the values of each patch, or of a vector, by ZCA.",
       .details =
           "It gives `matrix @ (patch - mean)` as float32 in the input's shape, with a variance of "
           "about 1. Of all matrices that whiten, ZCA's changes the data least, so edges stay "
           "where they were. The patches are squares that do not overlap, and `patch_size` must "
           "divide the height and the width. A size of 1 only decorrelates the channels.\n\n"
           "A patch or a vector may have up to 256 values, such as 3x8x8, because the matrix is "
           "kept as pipeline text. So put it before `flatten`. A direction with far less variance "
           "than `epsilon` adds stays small, so `standardize` a table's columns first.\n\n"
           "`fit` finds `mean` and `matrix` from a sample as for `normalize`, with 64 patches of "
           "each image, or up to 1,024 where the images are few. If you give them yourself, a "
           "patch's values are in the order channel, row, column.",
       .example = "random_resized_crop(64, 64) | normalize | whiten(8)"});
}

}  // namespace detail

Whiten::Whiten(const WhitenOptions& options)
    : Transformer(detail::make_operation<detail::WhitenStep>(options)) {}

}  // namespace headrace
