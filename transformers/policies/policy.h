#pragma once

#include <functional>
#include <vector>

#include "headrace/policies.h"
#include "src/stream/example_operations.h"
#include "transformers/common/options.h"
#include "transformers/policies/changes.h"

namespace headrace::detail {

/// An operation that makes a few random changes to an image, one after the other. Each becomes a
/// geometric step and a step of color, of which the one that the change suits does the work. So
/// masks and boxes follow as they follow any other geometry.
class Policy : public Choice {
 public:
  /// Draws all of an image's changes. Which kinds they are must not depend on its size.
  using Draw = std::function<std::vector<ImageChange>(Size image, Random& draws)>;

  /// What an option that is left out stands for.
  struct Defaults {
    Resample resample;
    std::vector<double> fill;
  };

  Policy(const std::string& name, int changes, const Draw& draw, const PolicyOptions& options,
         const Defaults& defaults = {Resample::nearest, {0}});

  /// The rows that end a table, or are all of it.
  static OptionTable table(PolicyOptions& options);

  const std::vector<Pipeline>& branches() const final { return steps_; }
  std::size_t choose(Random& /*draws*/) const final { return 0; }
  bool only_augments() const final { return true; }
  bool names_masks() const final { return !masks_.empty(); }
  std::shared_ptr<const Operation> for_evaluation() const final { return nullptr; }
  std::shared_ptr<const Operation> stand_in() const final;

 private:
  /// Its only branch.
  std::vector<Pipeline> steps_;
  std::vector<std::string> masks_;
};

}  // namespace headrace::detail
