#include "headrace/batch_transformers.h"
#include "src/base/core/fail.h"
#include "src/base/text/arguments.h"
#include "src/stream/batch_operations.h"

namespace headrace {
namespace detail {
namespace {

class BatchingOperation final : public Regrouping {
 public:
  explicit BatchingOperation(Grouping grouping) : Regrouping("batch", {}), grouping_(grouping) {
    if (grouping.batch_size == 0) fail<UsageError>("batch: batch_size must be at least 1");
  }

  Grouping grouping() const override { return grouping_; }

  std::shared_ptr<const Operation> for_evaluation() const override {
    return std::make_shared<BatchingOperation>(Grouping{grouping_.batch_size});
  }

 private:
  std::vector<std::string> arguments() const override {
    std::vector<std::string> parts = {std::to_string(grouping_.batch_size)};
    if (grouping_.drop_last) parts.emplace_back("drop_last=true");
    return parts;
  }

  Grouping grouping_;
};

class UnpackOperation final : public Regrouping {
 public:
  UnpackOperation() : Regrouping("unpack", {}) {}

  Grouping grouping() const override { return {1}; }
};

}  // namespace

Transformer build_batch(Arguments& arguments) {
  return Batching{arguments.count("batch_size"), {arguments.flag("drop_last", false)}};
}

Transformer build_unpack(Arguments& /*arguments*/) {
  return Unpack();
}

}  // namespace detail

Batching::Batching(std::size_t batch_size, const BatchingOptions& options)
    : Transformer(std::make_shared<detail::BatchingOperation>(
          detail::Grouping{batch_size, options.drop_last})) {}

Unpack::Unpack() : Transformer(std::make_shared<detail::UnpackOperation>()) {}

}  // namespace headrace
