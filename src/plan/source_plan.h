#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "src/plan/fused_pass.h"

namespace headrace::detail {

/// How one source gets from its record to its place in a batch: its chain of steps, cut into as few
/// passes as their kinds allow. It is immutable, and any threads may run it.
class SourcePlan {
 public:
  /// `chain` must outlive the plan. `next_read` is that of its result: later, for a batch's row.
  SourcePlan(const SourceSpec& stored, std::span<const PlacedStep> chain,
             NextRead next_read = NextRead::soon);

  const SourceSpec& output() const { return output_; }
  bool has_plain_steps() const;

  void run(Record record, const PlacedExample& example, Workspace& workspace,
           Destination destination) const;

  /// For a uint8 image: the part of it that `run` will need. `route` is working memory.
  Window window_for(Size stored, int orientation, const PlacedExample& example, Route& route) const;

  /// As `FusedPass::take_table`, if it ends in such a pass.
  std::optional<ByteTable> take_table();

  /// As in "fused(resize), then mapping".
  std::string describe() const;

 private:
  using Pass = std::variant<FusedPass, const PlacedStep*>;

  void copy_out(const ArrayRecord& array, Destination destination) const;

  SourceSpec output_;
  bool is_ragged_;
  /// One example's bytes, unless it is ragged.
  std::size_t dense_bytes_;
  const RecordStep* record_step_;
  std::size_t first_stage_;
  std::vector<Pass> passes_;
};

}  // namespace headrace::detail
