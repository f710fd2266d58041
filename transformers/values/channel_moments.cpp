#include "transformers/values/channel_moments.h"

#include <algorithm>
#include <cmath>

#include "src/base/core/elements.h"
#include "src/image/shape.h"

namespace headrace::detail {

std::vector<double> ChannelMoments::summarize(const Tensor& image) {
  const std::size_t channels = channels_of(image.shape());
  const std::size_t length = image.size() / channels;
  std::vector<double> summary;
  for (std::size_t channel = 0; channel < channels; ++channel) {
    // Differences from the first value keep the digits of data far from 0, and a constant exact.
    double first = 0;
    double count = 0;
    double sum = 0;
    double squares = 0;
    visit_dtype(image.dtype(), [&]<typename T>(T) {
      for (const T stored : image.values<T>().subspan(channel * length, length)) {
        const auto value = static_cast<double>(stored);
        if (!std::isfinite(value)) continue;
        if (count++ == 0) first = value;
        sum += value - first;
        squares += (value - first) * (value - first);
      }
    });
    const double shift = count > 0 ? sum / count : 0;
    summary.insert(summary.end(), {count, first + shift, squares - shift * sum});
  }
  return summary;
}

std::size_t ChannelMoments::add(std::span<const double> summary) {
  double fullest = 0;
  for (Channel& channel : channels_) {
    const Channel more{summary[0], summary[1], summary[2]};
    summary = summary.subspan(3);
    if (more.count == 0) continue;
    // Chan's rule for joining two groups.
    const double gap = more.mean - channel.mean;
    const double share = more.count / (channel.count + more.count);
    channel.squares += more.squares + channel.count * share * gap * gap;
    channel.mean += share * gap;
    channel.count += more.count;
    fullest = std::max(fullest, more.count);
  }
  return static_cast<std::size_t>(fullest);
}

std::vector<double> ChannelMoments::means() const {
  std::vector<double> result(channels_.size());
  std::ranges::transform(channels_, result.begin(), &Channel::mean);
  return result;
}

std::vector<double> ChannelMoments::deviations() const {
  std::vector<double> result(channels_.size());
  std::ranges::transform(channels_, result.begin(), [](const Channel& channel) {
    return channel.squares <= 0 ? 1 : std::sqrt(channel.squares / channel.count);
  });
  return result;
}

}  // namespace headrace::detail
