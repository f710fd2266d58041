#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace headrace {

namespace detail {
struct Access;
class Operation;
}  // namespace detail

/// One operation on examples, as an immutable handle. Its subclasses, such as `Resize`, only
/// construct one.
class Transformer {
 protected:
  explicit Transformer(std::shared_ptr<const detail::Operation> impl);

 private:
  friend struct detail::Access;

  std::shared_ptr<const detail::Operation> impl_;
};

/// Transformers in the order in which they apply.
class Pipeline {
 public:
  Pipeline() = default;
  Pipeline(const Transformer& transformer);

  const std::vector<Transformer>& transformers() const { return transformers_; }

  /// The same pipeline for validation data: random crops are centred, and other randomness is left
  /// out. Your own functions stay as they are.
  Pipeline for_evaluation() const;

  Pipeline& operator|=(const Pipeline& next);

 private:
  std::vector<Transformer> transformers_;
};

Pipeline operator|(Pipeline first, const Pipeline& next);

/// Reads text such as "resize(64, 64) | flatten"; a mistake is a `UsageError` that shows its place.
Pipeline parse_pipeline(std::string_view text);

/// Text that `parse_pipeline` reads back to an equal pipeline, unless it has your own functions.
std::string to_string(const Pipeline& pipeline);

}  // namespace headrace
