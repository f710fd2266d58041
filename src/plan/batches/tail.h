#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "src/plan/batches/row_pass.h"

namespace headrace::detail {

/// The part of a pipeline that works on whole batches, cut into zones at each regrouping. In the
/// first zone batches are independent, so workers can run it. The others need them in order, and
/// run on the consumer's thread. It is immutable.
class Tail {
 public:
  /// A regrouping, which begins each zone but the first.
  struct Border {
    std::size_t batch_size_before;
    Grouping grouping;
    /// The schema after the regrouping.
    Schema schema;
  };

  /// `stream` must outlive it.
  explicit Tail(const StreamDescription& stream);

  const std::vector<Border>& borders() const { return borders_; }
  bool is_empty() const { return borders_.empty() && zones_[0].empty(); }

  bool has_work(std::size_t zone, const WorkingBatch& batch) const {
    return batch.passes_done < zones_[zone].size();
  }

  /// Takes a batch through the rest of a zone. After `OutOfBudget` it can be taken up again.
  Costs run(std::size_t zone, WorkingBatch& batch, const PassContext& context) const;

  /// A line for each pass or source.
  std::string describe() const;

 private:
  struct BatchPass {
    const PlacedBatchStep* placed;
    Schema input;
  };
  using Pass = std::variant<RowPass, BatchPass>;

  void run_batch_pass(const BatchPass& pass, WorkingBatch& batch, const PassContext& context) const;

  const StreamDescription& stream_;
  std::vector<std::vector<Pass>> zones_;
  std::vector<Border> borders_;
};

}  // namespace headrace::detail
