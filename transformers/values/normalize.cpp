#include <algorithm>

#include "headrace/transformers.h"
#include "src/base/core/elements.h"
#include "src/base/core/fail.h"
#include "src/image/bad_image.h"
#include "src/image/paint.h"
#include "src/image/shape.h"
#include "src/stream/step.h"
#include "transformers/common/options.h"

namespace headrace {
namespace detail {
namespace {

class NormalizeStep final : public PointwiseStep {
 public:
  static OptionTable table(std::vector<double>& mean, std::vector<double>& deviation,
                           TransformerOptions& options) {
    return {Option("mean", mean, "One number, or one for each channel.").required(),
            Option("std", deviation, "One number, or one for each channel.").required(),
            sources_option(options.which_sources)};
  }

  NormalizeStep(const std::vector<double>& mean, const std::vector<double>& deviation,
                const TransformerOptions& options)
      : PointwiseStep("normalize", options.which_sources),
        mean_(checked_values(name(), "mean", mean)),
        deviation_(checked_values(name(), "std", deviation)) {
    if (std::ranges::count(deviation_, 0.0) > 0) fail<UsageError>("normalize: std must not be 0");
  }

  bool looks_at_channels() const override { return mean_.size() > 1 || deviation_.size() > 1; }

  void check_for_bytes(const SourceSpec& input) const override {
    const auto [least, most] = std::ranges::minmax(mean_);
    if (least < 0 || most <= 0 || most > 1 || std::ranges::max(deviation_) > 1) return;
    fail<UsageError>(
        "normalize: its mean and std are for values from 0 to 1, but '{}' holds bytes, from 0 to "
        "255; put scale_and_shift(1/255, 0) before it",
        to_string(input));
  }

  SourceSpec output(SourceSpec input) const override {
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
      "Normalize", "Gives `(value - mean) / std` as float32, computed in double and rounded once.");
}

}  // namespace detail

Normalize::Normalize(const std::vector<double>& mean, const std::vector<double>& std,
                     const TransformerOptions& options)
    : Transformer(detail::make_operation<detail::NormalizeStep>(mean, std, options)) {}

}  // namespace headrace
