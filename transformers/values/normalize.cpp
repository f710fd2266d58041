#include <algorithm>
#include <optional>

#include "headrace/transformers.h"
#include "src/base/core/elements.h"
#include "src/base/core/fail.h"
#include "src/image/bad_image.h"
#include "src/image/paint.h"
#include "src/image/shape.h"
#include "src/stream/description.h"
#include "transformers/common/options.h"
#include "transformers/values/channel_moments.h"
#include "transformers/values/survey.h"

namespace headrace {
namespace detail {
namespace {

/// One number, or one for each channel; nothing until it is fitted.
using PerChannel = std::optional<std::vector<double>>;

bool is_for_unit_range(const std::vector<double>& mean, const std::vector<double>& deviation) {
  const auto [least, most] = std::ranges::minmax(mean);
  return least >= 0 && most > 0 && most <= 1 && std::ranges::max(deviation) <= 1;
}

class NormalizeStep final : public PointwiseStep, public FittedToSample {
 public:
  static OptionTable table(PerChannel& mean, PerChannel& deviation, TransformerOptions& options) {
    return {Option("mean", mean, "One number, or one for each channel.").leading(),
            Option("std", deviation, "One number, or one for each channel.").leading(),
            sources_option(options.which_sources)};
  }

  NormalizeStep(const PerChannel& mean, const PerChannel& deviation,
                const TransformerOptions& options)
      : PointwiseStep("normalize", options.which_sources) {
    if (!mean && !deviation) return;
    if (!mean || !deviation) {
      fail<UsageError>("normalize needs '{}' too; with neither, it is fitted to the data",
                       mean ? "std" : "mean");
    }
    mean_ = checked_values(name(), "mean", *mean);
    deviation_ = checked_values(name(), "std", *deviation);
    if (std::ranges::count(deviation_, 0.0) > 0) fail<UsageError>("normalize: std must not be 0");
  }

  bool is_fitted() const override { return !mean_.empty(); }

  Pipeline fitted_to(const DataStream& sample) const override {
    const Survey survey(*this, sample, [](const Tensor& image, Random& /*draws*/) {
      return ChannelMoments::summarize(image);
    });
    ChannelMoments moments(channels_of(survey.sources()[0].shape));
    survey.run([&](std::span<const double> summary) { return moments.add(summary); });
    const std::vector<double> mean = moments.means();
    const std::vector<double> deviation = moments.deviations();
    const Normalize fitted(mean, deviation, {which_sources()});

    // Bytes that are all 0 or 1 give numbers that `check_for_bytes` would take for a mistake.
    const auto holds_bytes = [&](std::size_t source) {
      return Access::impl(sample)->segments.back().histories[source].holds_bytes;
    };
    if (is_for_unit_range(mean, deviation) &&
        std::ranges::any_of(select(sample.schema()), holds_bytes)) {
      return ScaleAndShift(1, 0, {which_sources()}) | fitted;
    }
    return fitted;
  }

  bool looks_at_channels() const override { return mean_.size() > 1 || deviation_.size() > 1; }

  void check_for_bytes(const SourceSpec& input) const override {
    if (!is_fitted() || !is_for_unit_range(mean_, deviation_)) return;
    fail<UsageError>(
        "normalize: its mean and std are for values from 0 to 1, but '{}' holds bytes, from 0 to "
        "255; put scale_and_shift(1/255, 0) before it",
        to_string(input));
  }

  SourceSpec output(SourceSpec input) const override {
    expect_fitted(name());
    if (looks_at_channels()) require_channels_first(input);
    try {
      check_channels(input.shape);
    } catch (const BadImage& error) {
      fail<UsageError>("'{}': {}", to_string(input), error.what());
    }
    input.dtype = DType::float32;
    input.id_count = 0;
    return input;
  }

  Tensor map(const Tensor& input) const override {
    check_channels(input.shape());
    Tensor result = uninitialised_tensor(DType::float32, input.shape());
    const std::size_t channels = channels_of(input.shape());
    visit_dtype(input.dtype(), [&]<typename T>(T) {
      float* next = result.values<float>().data();
      for (std::size_t channel = 0; channel < channels; ++channel) {
        const double mean = mean_[channel % mean_.size()];
        const double deviation = deviation_[channel % deviation_.size()];
        const std::size_t length = input.size() / channels;
        for (const T value : input.values<T>().subspan(channel * length, length)) {
          *next++ = static_cast<float>((static_cast<double>(value) - mean) / deviation);
        }
      }
    });
    return result;
  }

 private:
  void check_channels(const Shape& shape) const {
    check_per_channel(mean_, channels_of(shape), "normalize's mean");
    check_per_channel(deviation_, channels_of(shape), "normalize's std");
  }

  std::vector<double> mean_;
  std::vector<double> deviation_;
};

}  // namespace

Declaration declare_normalize() {
  return declare<NormalizeStep>(
      {.class_name = "Normalize",
       .group = Group::values,
       .summary = "Gives `(value - mean) / std` as float32.",
       .details =
           "It computes in double and rounds once. It does not scale, so means and deviations of "
           "at most 1 on raw bytes are an error: put `scale_and_shift(1/255, 0)` before it.\n\n"
           "Without arguments, `fit` finds the mean and the deviation of each channel. A vector "
           "has one channel, and the deviation of a constant is 1. It reads a sample through the "
           "transformers before it: 2,048 examples, or more until it has 100,000 pixels or "
           "vectors, but at most 100,000 examples. The sample does not depend on the seed or the "
           "workers, so every rank and every resumed run fits the same numbers. Bad examples and "
           "values that are not finite are passed over. Several sources, such as views, share one "
           "set of numbers.",
       .example =
           "scale_and_shift(1/255, 0) | normalize([0.485, 0.456, 0.406], [0.229, 0.224, 0.225])"});
}

}  // namespace detail

Normalize::Normalize(const TransformerOptions& options)
    : Transformer(detail::make_operation<detail::NormalizeStep>(detail::PerChannel(),
                                                                detail::PerChannel(), options)) {}

Normalize::Normalize(const std::vector<double>& mean, const std::vector<double>& std,
                     const TransformerOptions& options)
    : Transformer(detail::make_operation<detail::NormalizeStep>(
          detail::PerChannel(mean), detail::PerChannel(std), options)) {}

}  // namespace headrace
