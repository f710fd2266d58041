#pragma once

// Augmentation policies, which draw some of about fifteen changes to a uint8 image. They have the
// distributions of torchvision's and timm's, and Pillow's pixels.

#include <optional>
#include <string>
#include <vector>

#include "headrace/transformers.h"

namespace headrace {

struct PolicyOptions {
  /// For shears, shifts and turns. By default nearest; or for timm's policies, bilinear.
  std::optional<Resample> resample{};
  /// The value of bare pixels. By default 0; or for timm's policies, 128.
  std::vector<double> fill{};
  double mask_fill = 0;
  std::vector<std::string> which_sources{};
  std::vector<std::string> masks{};
};

/// torchvision's `TrivialAugmentWide`: one change, of any strength.
class TrivialAugment : public Transformer {
 public:
  explicit TrivialAugment(const PolicyOptions& options = {});
};

/// Makes several random changes of one strength.
class RandAugment : public Transformer {
 public:
  /// torchvision's, whose `magnitude` is from 0 to 30.
  RandAugment(int operations, int magnitude, const PolicyOptions& options = {});
  /// timm's, from its text, such as "rand-m9-mstd0.5-inc1".
  explicit RandAugment(const std::string& config, const PolicyOptions& options = {});
};

/// The data set for which a policy was learnt.
enum class AutoAugmentPolicy { imagenet, cifar10, svhn };

/// Makes one of 25 learnt pairs of changes, as torchvision's `AutoAugment` does.
class AutoAugment : public Transformer {
 public:
  explicit AutoAugment(AutoAugmentPolicy policy = {}, const PolicyOptions& options = {});
};

struct AugMixOptions {
  /// The strength of the changes, from 1 to 10.
  int severity = 3;
  int chains = 3;
  /// The changes in each chain.
  Bounds depth{1, 3};
  /// The parameter of the Beta and Dirichlet distributions that the shares are drawn from.
  double alpha = 1;
  /// Whether brightness, saturation, contrast and sharpness are among the changes.
  bool all_operations = true;
  Resample resample = Resample::bilinear;
  std::vector<double> fill{0};
  std::vector<std::string> which_sources{};
};

/// Blends an image with the results of several chains of changes. Masks and boxes cannot follow it.
class AugMix : public Transformer {
 public:
  explicit AugMix(const AugMixOptions& options = {});
};

}  // namespace headrace
