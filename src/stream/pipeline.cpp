#include "headrace/pipeline.h"

#include <utility>

#include "src/base/core/access.h"
#include "src/stream/operation.h"

namespace headrace {

using detail::Access;

Transformer::Transformer(std::shared_ptr<const detail::Operation> impl) : impl_(std::move(impl)) {}

Pipeline::Pipeline(const Transformer& transformer) : transformers_{transformer} {}

Pipeline Pipeline::for_evaluation() const {
  Pipeline result;
  bool is_arranged = false;
  const auto add = [&](std::shared_ptr<const detail::Operation> operation) {
    is_arranged |= operation->arranges_all_images();
    result |= Access::make<Transformer>(std::move(operation));
  };
  // What is left out may have moved the channels first, and what follows it must find them so.
  std::vector<std::shared_ptr<const detail::Operation>> stand_ins;
  const auto add_stand_ins = [&](bool next_arranges) {
    for (auto& stand_in : std::exchange(stand_ins, {})) {
      if (stand_in->names_masks() || !(is_arranged || next_arranges)) add(std::move(stand_in));
    }
  };
  for (const Transformer& transformer : transformers_) {
    if (auto kept = Access::impl(transformer)->for_evaluation()) {
      add_stand_ins(kept->arranges_all_images());
      add(std::move(kept));
    } else if (auto stand_in = Access::impl(transformer)->stand_in()) {
      stand_ins.push_back(std::move(stand_in));
    }
  }
  add_stand_ins(false);
  return result;
}

Pipeline& Pipeline::operator|=(const Pipeline& next) {
  const std::vector<Transformer> added = next.transformers_;  // `next` may be this pipeline.
  transformers_.insert(transformers_.end(), added.begin(), added.end());
  return *this;
}

Pipeline operator|(Pipeline first, const Pipeline& next) {
  first |= next;
  return first;
}

std::string to_string(const Pipeline& pipeline) {
  std::string text;
  for (const Transformer& transformer : pipeline.transformers()) {
    if (!text.empty()) text += " | ";
    text += Access::impl(transformer)->text();
  }
  return text;
}

}  // namespace headrace
