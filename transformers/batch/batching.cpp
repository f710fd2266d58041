#include "headrace/batch_transformers.h"
#include "src/base/core/fail.h"
#include "src/stream/batch_operations.h"
#include "transformers/common/declaration.h"

namespace headrace {
namespace detail {
namespace {

class BatchingOperation final : public Regrouping {
 public:
  static OptionTable table(Grouping& grouping) {
    return {Option("batch_size", grouping.batch_size).required(),
            Option("drop_last", grouping.drop_last,
                   "Leaves out an epoch's last batch when it is short.")};
  }

  explicit BatchingOperation(Grouping grouping) : Regrouping("batch", {}), grouping_(grouping) {
    if (grouping.batch_size == 0) fail<UsageError>("batch: batch_size must be at least 1");
  }

  Grouping grouping() const override { return grouping_; }

  std::shared_ptr<const Operation> for_evaluation() const override {
    return make_operation<BatchingOperation>(Grouping{grouping_.batch_size});
  }

 private:
  Grouping grouping_;
};

class UnpackOperation final : public Regrouping {
 public:
  static OptionTable table() { return {}; }

  UnpackOperation() : Regrouping("unpack", {}) {}

  Grouping grouping() const override { return {1}; }
};

}  // namespace

Declaration declare_batch() {
  return declare<BatchingOperation>(
      {.class_name = "Batching",
       .group = Group::batches,
       .summary = "Deals the examples into batches of another size.",
       .details = "It is Fuel's `Batch`. The stream becomes sequential, so it has no length and "
                  "cannot be sharded or resumed.\n\n"
                  "`drop_last` goes by the examples that are left after the filters and skips that "
                  "follow, up to the next transformer that works on batches. Validation data keeps "
                  "its last batch.",
       .example = "batch(32, drop_last=true)"});
}

Declaration declare_unpack() {
  return declare<UnpackOperation>(
      {.class_name = "Unpack",
       .group = Group::batches,
       .summary = "Delivers the examples one at a time, as batches of one.",
       .details =
           "The stream becomes sequential, so it has no length and cannot be sharded or resumed.",
       .example = "unpack"});
}

}  // namespace detail

Batching::Batching(std::size_t batch_size, const BatchingOptions& options)
    : Transformer(detail::make_operation<detail::BatchingOperation>(
          detail::Grouping{batch_size, options.drop_last})) {}

Unpack::Unpack() : Transformer(detail::make_operation<detail::UnpackOperation>()) {}

}  // namespace headrace
