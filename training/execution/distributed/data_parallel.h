#pragma once

#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "training/execution/distributed/gradient_buckets.h"
#include "training/execution/distributed/row_exchange.h"
#include "training/execution/single_device.h"

namespace headrace::detail {

class TraceLog;

/// One of several ranks that hold the same weights, and learn from their batches as if those were
/// one, end to end. Its calls, but for `infer`, belong inside `RankGroup::together`.
///
/// A step has four parts:
///
/// 1. The ranks tell each other their batch sizes, so that each scales its loss by the whole batch.
/// 2. Dense gradients set out in buckets during the backward pass, as sums that do not block.
/// 3. Each rank merges the rows that it looked up in each table, and all get all those rows, so the
///    traffic goes by the batch and not by the table's size.
/// 4. Every rank clips and applies the same gradients. A GPU's pass through the host's memory.
class DataParallel final : public SingleDevice {
 public:
  /// `ranks` must outlive it. `trace` may be null.
  DataParallel(const TrainingTask& task, std::unique_ptr<Backend> backend, RankGroup& ranks,
               std::shared_ptr<TraceLog> trace);

  /// Comes before each step: takes the size of this rank's batch, if it has one left, and returns
  /// that of all together, if any has.
  std::optional<std::size_t> agree_on_batch(std::optional<std::size_t> examples);

  /// The batch may be empty, if another rank's is not. `sink` gets the sums of all ranks.
  void step(const BatchView& batch, const UpdateStep& step, TallySink sink) override;

  /// The time since the last call in which it exchanged gradients, or waited for other ranks.
  double take_exchange_seconds() { return std::exchange(exchange_seconds_, 0); }

 private:
  /// Sends the dense gradients on their way, and writes the tally and the rows to `message_`.
  void find_gradients(const BatchView& batch, std::uint64_t step);
  void exchanging(FunctionRef<void()> work);

  RankGroup& ranks_;
  std::shared_ptr<TraceLog> trace_;
  GradientBuckets buckets_;
  RowExchange rows_;
  std::string message_;
  std::size_t all_examples_ = 0;
  double exchange_seconds_ = 0;
};

}  // namespace headrace::detail
