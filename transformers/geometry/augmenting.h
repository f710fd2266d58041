#pragma once

#include "headrace/transformers.h"
#include "src/base/core/access.h"
#include "src/stream/step.h"

namespace headrace::detail {

/// A step that moves no pixel, and does to the layout of sources what any geometric step does.
inline std::shared_ptr<const Operation> idle_geometry(const std::vector<std::string>& which_sources,
                                                      const std::vector<std::string>& masks) {
  return Access::impl(
      RandomFlip({.probability = 0, .which_sources = which_sources, .masks = masks}));
}

/// A geometric step that validation data does without, unless it has nothing to draw.
template <typename Base>
class Augmenting : public Base {
 public:
  using Base::Base;

  bool only_augments() const final { return true; }

  std::shared_ptr<const Operation> for_evaluation() const final {
    return this->is_deterministic() ? this->shared_from_this() : nullptr;
  }

  std::shared_ptr<const Operation> stand_in() const final {
    return idle_geometry(this->which_sources(), this->masks());
  }
};

}  // namespace headrace::detail
