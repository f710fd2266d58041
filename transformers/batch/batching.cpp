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
  return declare<BatchingOperation>("Batching",
                                    "Deals the examples into batches of another size, as Fuel's "
                                    "`Batch` does. The stream becomes sequential.");
}

Declaration declare_unpack() {
  return declare<UnpackOperation>(
      "Unpack",
      "Delivers the examples one at a time, as batches of one. The stream becomes sequential.");
}

}  // namespace detail

Batching::Batching(std::size_t batch_size, const BatchingOptions& options)
    : Transformer(detail::make_operation<detail::BatchingOperation>(
          detail::Grouping{batch_size, options.drop_last})) {}

Unpack::Unpack() : Transformer(detail::make_operation<detail::UnpackOperation>()) {}

}  // namespace headrace
