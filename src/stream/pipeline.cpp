#include "headrace/pipeline.h"

#include "src/base/core/access.h"
#include "src/stream/operation.h"

namespace headrace {

using detail::Access;

Transformer::Transformer(std::shared_ptr<const detail::Operation> impl) : impl_(std::move(impl)) {}

Pipeline::Pipeline(const Transformer& transformer) : transformers_{transformer} {}

Pipeline Pipeline::for_evaluation() const {
  Pipeline result;
  for (const Transformer& transformer : transformers_) {
    if (auto step = Access::impl(transformer)->for_evaluation()) {
      result |= Access::make<Transformer>(std::move(step));
    }
  }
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
