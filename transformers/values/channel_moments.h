#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "headrace/tensor.h"

namespace headrace::detail {

/// Gathers the mean and the standard deviation of each channel's finite values.
class ChannelMoments {
 public:
  explicit ChannelMoments(std::size_t channels) : channels_(channels) {}

  /// For each channel: how many finite values it has, their mean, and the sum of their squared
  /// differences from that.
  static std::vector<double> summarize(const Tensor& image);

  /// Takes a summary, and returns the number of values in its fullest channel.
  std::size_t add(std::span<const double> summary);

  std::vector<double> means() const;

  /// The deviation of a constant channel is taken as 1.
  std::vector<double> deviations() const;

 private:
  struct Channel {
    double count = 0;
    double mean = 0;
    double squares = 0;
  };

  std::vector<Channel> channels_;
};

}  // namespace headrace::detail
