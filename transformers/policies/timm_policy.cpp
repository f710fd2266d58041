#include "transformers/policies/timm_policy.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "src/base/random/distributions.h"
#include "transformers/common/options.h"

namespace headrace::detail {

TimmPolicy::TimmPolicy(std::string_view config) {
  const auto refuse = [&](std::string_view part) {
    fail<UsageError>(
        "rand_augment: expected timm's text, such as \"rand-m9-mstd0.5-inc1\", with numbers for m, "
        "n, p, mstd, mmax and inc; got '{}'",
        part);
  };
  std::string_view rest = config.substr(std::min(config.find('-'), config.size()));
  if (config.substr(0, config.size() - rest.size()) != "rand") refuse(config);
  while (!rest.empty()) {
    const std::string_view part = rest.substr(1, rest.find('-', 1) - 1);
    rest.remove_prefix(1 + part.size());
    const std::string_view key = part.substr(0, part.find_first_of("0123456789"));
    const std::string_view digits = part.substr(key.size());
    double value = 0;
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value);
    if (error != std::errc() || end != digits.end() || !set(key, value)) refuse(part);
  }
}

bool TimmPolicy::set(std::string_view key, double value) {
  const auto checked = [&](Bounds limits) {
    return checked_number("rand_augment", key, value, limits);
  };
  const bool is_whole = value == std::floor(value);
  if (key == "n" && is_whole) {
    operations_ = static_cast<int>(checked({1, most_policy_changes}));
  } else if (key == "p") {
    probability_ = checked({0, 1});
  } else if (key == "m") {
    magnitude_ = checked({0, 100});
  } else if (key == "mstd") {
    deviation_ = value;
  } else if (key == "mmax") {
    most_magnitude_ = checked({1, 100});
  } else if (key == "inc" && is_whole) {
    increases_ = value != 0;
  } else {
    return false;
  }
  return true;
}

double TimmPolicy::draw_magnitude(Random& draws) const {
  // So large a deviation stands for a uniform draw.
  const double drawn = deviation_ > 100 ? magnitude_ * draws.uniform()
                                        : magnitude_ + deviation_ * NormalDraws()(draws);
  return std::clamp(drawn, 0.0, most_magnitude_);
}

double TimmPolicy::amount_of(ImageChange::Kind kind, double share, Size image,
                             Random& draws) const {
  using enum ImageChange::Kind;
  const double signed_share = with_random_sign(share, draws);
  const auto whole_up_to = [&](double most) { return std::min(std::floor(share * most), most); };
  switch (kind) {
    case shear_x:
    case shear_y:
      return signed_share * 0.3;
    case shift_x:
    case shift_y:
      return signed_share * 0.45 * (kind == shift_x ? image.width : image.height);
    case rotate:
      return signed_share * 30;
    case posterize:
      return increases_ ? 4 - whole_up_to(4) : std::min(std::floor(share * 4), 8.0);
    case solarize:
      return increases_ ? 256 - whole_up_to(256) : whole_up_to(256);
    case solarize_add:
      return std::min(std::floor(share * 110), 128.0);
    default:
      return increases_ ? std::max(1 + signed_share * 0.9, 0.1) : share * 1.8 + 0.1;
  }
}

std::vector<ImageChange> TimmPolicy::operator()(Size image, Random& draws) const {
  using enum ImageChange::Kind;
  static constexpr std::array kinds = {shear_x,    shear_y,      shift_x,      shift_y,   rotate,
                                       brightness, saturation,   contrast,     sharpness, posterize,
                                       solarize,   solarize_add, autocontrast, equalize,  invert};
  std::vector<ImageChange> changes(operations_);
  for (ImageChange& change : changes) {
    if (draws.uniform() >= probability_) continue;
    change.kind = draw_kind(kinds, draws);
    const double share = draw_magnitude(draws) / 10;
    change.amount = amount_of(change.kind, share, image, draws);
  }
  return changes;
}

}  // namespace headrace::detail
