#include "src/plan/batches/tail.h"

#include <fmt/format.h>

#include "src/system/machine/floating_point.h"

namespace headrace::detail {

Tail::Tail(const StreamDescription& stream) : stream_(stream), zones_(1) {
  const DefaultFloatingPoint for_the_tables;
  Schema input = stream.reader->schema();
  std::size_t batch_size = stream.ordering->grouping().batch_size;
  for (const Segment& segment : stream.segments) {
    const bool runs_as_read = &segment == stream.segments.data() && stream.feed == nullptr;
    if (!runs_as_read && !RowPass::is_idle(segment, input)) {
      zones_.back().emplace_back(RowPass(stream, segment));
    }
    input = segment.regrouped_schema();
    if (segment.regrouping) {
      borders_.push_back({batch_size, *segment.regrouping, input});
      batch_size = segment.regrouping->batch_size;
      zones_.emplace_back();
    }
    if (!segment.batch_step) continue;
    zones_.back().emplace_back(BatchPass{&*segment.batch_step, input});
    input = segment.batch_step->output;
  }
}

Costs Tail::run(std::size_t zone, WorkingBatch& batch, const PassContext& context) const {
  const DefaultFloatingPoint floating_point;
  Costs costs;
  context.workspace.timer.begin_task(costs, stream_.stages.size());
  for (; has_work(zone, batch); ++batch.passes_done) {
    const Pass& pass = zones_[zone][batch.passes_done];
    if (const auto* rows = std::get_if<RowPass>(&pass)) {
      rows->run(batch, context);
    } else {
      run_batch_pass(std::get<BatchPass>(pass), batch, context);
    }
  }
  return costs;
}

void Tail::run_batch_pass(const BatchPass& pass, WorkingBatch& batch,
                          const PassContext& context) const {
  const auto& [step, occurrence, output, stage] = *pass.placed;
  const std::size_t position = batch.positions.empty() ? 0 : batch.positions[0];
  const auto origin = [&](std::size_t row) {
    return stream_.reader->origin(batch.contents.indices[row]);
  };
  BatchCall call{pass.input,
                 output,
                 batch.contents.size,
                 Random(stream_.options.seed, step->name(), {batch.epoch, position, occurrence}),
                 context.memory,
                 origin};
  context.workspace.timer.begin_example(0, true, 0);
  step->apply(batch.contents.sources, call);
  context.workspace.timer.charge(stage);
}

std::string Tail::describe() const {
  std::string text;
  for (std::size_t zone = 0; zone < zones_.size(); ++zone) {
    if (zone > 0) {
      text += fmt::format("then, on the consumer's thread: batches of {}\n",
                          borders_[zone - 1].grouping.batch_size);
    }
    for (const Pass& pass : zones_[zone]) {
      const auto* whole = std::get_if<BatchPass>(&pass);
      text += whole != nullptr ? fmt::format("each batch: {}\n", whole->placed->step->name())
                               : std::get<RowPass>(pass).describe();
    }
  }
  return text;
}

}  // namespace headrace::detail
