#pragma once

#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "src/plan/batches/working_batch.h"
#include "src/plan/example_plan.h"
#include "src/stream/description.h"

namespace headrace::detail {

/// What a pass over a batch works with.
struct PassContext {
  Workspace& workspace;
  /// The results are charged to this.
  Scratch& memory;
  const std::stop_token& stop;
};

/// A segment's gates and steps, on examples that are already in a batch. It is immutable.
class RowPass {
 public:
  /// `stream` and `segment` must outlive it.
  RowPass(const StreamDescription& stream, const Segment& segment);

  /// Whether it would leave every batch as it is.
  static bool is_idle(const Segment& segment, const Schema& input);

  /// If it throws, the batch is unchanged.
  void run(WorkingBatch& batch, const PassContext& context) const;

  /// A line for each source that it computes.
  std::string describe() const;

 private:
  /// One source's rows so far: in `dense` if their shape is fixed, and else in `rows`.
  struct Result {
    Tensor dense{};
    std::vector<Tensor> rows{};
  };

  bool passes_gates(const WorkingBatch& input, std::size_t row, const PlacedExample& example,
                    Workspace& workspace) const;
  void make_row(const WorkingBatch& input, std::size_t row, const PlacedExample& example,
                std::size_t place, std::vector<Result>& results, const PassContext& context) const;
  Source finish(std::size_t source, const WorkingBatch& input, const std::vector<std::size_t>& kept,
                Result result, Scratch& memory) const;

  const StreamDescription* stream_;
  const Segment* segment_;
  /// For each source, the input whose elements it keeps as they are, if there is one.
  std::vector<std::optional<std::size_t>> kept_inputs_;
  /// The other sources, which are the outputs of the last plan.
  std::vector<std::size_t> computed_;
  /// A plan for each gate, and last the one that makes a row.
  std::vector<ExamplePlan> plans_;
};

}  // namespace headrace::detail
