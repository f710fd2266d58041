#include "src/plan/batches/row_pass.h"

#include <algorithm>

#include "src/base/core/elements.h"
#include "src/base/core/fail.h"
#include "src/stream/failure.h"

namespace headrace::detail {
namespace {

bool keeps_elements(const Segment& segment, std::size_t slot) {
  if (slot >= segment.inputs.sources.size()) return false;
  return std::ranges::all_of(segment.steps_for(slot), [](const PlacedStep* step) {
    return step->input.has_fixed_shape() && step->as<ReshapeStep>() != nullptr;
  });
}

/// Draws an example that is a row of a batch, and gives its records.
std::vector<Loaded> draw_row(const ExamplePlan& plan, const WorkingBatch& batch, std::size_t row,
                             const PlacedExample& example, Workspace& workspace) {
  std::vector<Loaded> records;
  for (const PlanInput& input : plan.inputs()) {
    records.push_back({row_of(batch.contents.sources[input.slot], row)});
  }
  plan.draw(example, records, workspace.scratch, workspace.example);
  return records;
}

Source counted_gather(const SourceSpec& spec, const std::vector<ArrayRecord>& rows,
                      Scratch& memory) {
  std::size_t elements = 0;
  for (const ArrayRecord& row : rows) elements += row.elements();
  memory.charge(elements * size_of(spec.dtype));
  return gather(spec, rows);
}

}  // namespace

RowPass::RowPass(const StreamDescription& stream, const Segment& segment)
    : stream_(&stream), segment_(&segment) {
  ExamplePlan::Options options{.takes_stored_data = &segment == stream.segments.data()};
  for (const PlacedGate& gate : segment.gates) {
    options.step_count = gate.steps_before;
    plans_.emplace_back(segment, gate.sources, options, *stream.reader);
  }
  std::vector<SlotSpec> outputs;
  for (const SlotSpec& output : segment.outputs()) {
    if (keeps_elements(segment, output.slot)) {
      kept_inputs_.emplace_back(output.slot);
      continue;
    }
    computed_.push_back(kept_inputs_.size());
    kept_inputs_.emplace_back();
    outputs.push_back(output);
  }
  options.step_count.reset();
  options.next_read = NextRead::later;
  plans_.emplace_back(segment, std::move(outputs), options, *stream.reader);
}

bool RowPass::is_idle(const Segment& segment, const Schema& input) {
  return segment.gates.empty() && segment.steps.empty() &&
         std::ranges::equal(segment.schema.sources, input.sources, {}, &SourceSpec::name,
                            &SourceSpec::name) &&
         std::ranges::is_sorted(segment.histories, {}, &SourceHistory::slot);
}

void RowPass::run(WorkingBatch& batch, const PassContext& context) const {
  std::vector<Result> results(kept_inputs_.size());
  for (const std::size_t source : computed_) {
    const SourceSpec& spec = segment_->schema.sources[source];
    if (!spec.has_fixed_shape()) continue;
    Shape shape = with_rows(batch.contents.size, spec.shape);
    context.memory.charge(byte_count(spec.dtype, shape));
    results[source].dense = uninitialised_tensor(spec.dtype, std::move(shape));
  }

  WorkingBatch output{{.keys = batch.contents.keys}, batch.epoch, {}, batch.bad, batch.passes_done};
  std::vector<std::size_t> kept;
  for (std::size_t row = 0; row < batch.contents.size; ++row) {
    if (context.stop.stop_requested()) throw Cancelled("loader: the batch is no longer wanted");
    const PlacedExample example{*stream_->reader,      batch.contents.indices[row],
                                stream_->options.seed, batch.epoch,
                                batch.positions[row],  context.stop};
    context.workspace.scratch.reset();
    context.workspace.timer.begin_example(example.index, true, 0);
    try {
      if (!passes_gates(batch, row, example, context.workspace)) continue;
      make_row(batch, row, example, kept.size(), results, context);
    } catch (const std::exception&) {
      Failure failure = current_failure(example.reader, example.index);
      if (!failure.bad || stream_->options.on_error != OnError::skip) {
        std::rethrow_exception(failure.error);
      }
      output.bad.push_back(std::move(*failure.bad));
      continue;
    }
    kept.push_back(row);
    output.add_identity(batch, row);
  }

  for (std::size_t source = 0; source < results.size(); ++source) {
    output.contents.sources.push_back(
        finish(source, batch, kept, std::move(results[source]), context.memory));
  }
  batch = std::move(output);
}

bool RowPass::passes_gates(const WorkingBatch& input, std::size_t row, const PlacedExample& example,
                           Workspace& workspace) const {
  for (std::size_t number = 0; number < segment_->gates.size(); ++number) {
    const std::vector<Loaded> records = draw_row(plans_[number], input, row, example, workspace);
    if (!passes_gate(segment_->gates[number], plans_[number], example, records, workspace)) {
      return false;
    }
  }
  return true;
}

void RowPass::make_row(const WorkingBatch& input, std::size_t row, const PlacedExample& example,
                       std::size_t place, std::vector<Result>& results,
                       const PassContext& context) const {
  const auto destination = [&](std::size_t output, const Shape& shape) -> ExamplePlan::Target {
    const SourceSpec& spec = segment_->schema.sources[computed_[output]];
    Result& result = results[computed_[output]];
    const std::size_t bytes = byte_count(spec.dtype, shape);
    if (spec.has_fixed_shape()) return {result.dense.bytes().data() + place * bytes};
    context.memory.charge(bytes);
    result.rows.resize(place + 1);
    result.rows[place] = uninitialised_tensor(spec.dtype, shape);
    return {result.rows[place].bytes().data()};
  };
  const std::vector<Loaded> records =
      draw_row(plans_.back(), input, row, example, context.workspace);
  plans_.back().make(example, records, context.workspace, destination);
}

Source RowPass::finish(std::size_t source, const WorkingBatch& input,
                       const std::vector<std::size_t>& kept, Result result, Scratch& memory) const {
  const SourceSpec& spec = segment_->schema.sources[source];
  const std::optional<std::size_t> kept_input = kept_inputs_[source];
  if (!kept_input && spec.has_fixed_shape()) {
    const auto owner = std::make_shared<Tensor>(std::move(result.dense));
    return {spec.name,
            Tensor(spec.dtype, with_rows(kept.size(), spec.shape), {owner, owner->bytes().data()})};
  }
  Source after{spec.name};
  if (kept_input && kept.size() == input.contents.size) {
    after.data = input.contents.sources[*kept_input].data;
  } else {
    std::vector<ArrayRecord> rows(kept.size());
    for (std::size_t place = 0; place < kept.size(); ++place) {
      rows[place] = kept_input ? row_of(input.contents.sources[*kept_input], kept[place])
                               : record_of(result.rows[place]);
    }
    after = counted_gather(spec, rows, memory);
  }
  if (spec.has_fixed_shape()) {
    after.data = std::get<Tensor>(after.data).reshape(with_rows(kept.size(), spec.shape));
  }
  return after;
}

std::string RowPass::describe() const {
  std::string text;
  for (std::size_t output = 0; output < computed_.size(); ++output) {
    text += plans_.back().describe(output) + '\n';
  }
  return text;
}

}  // namespace headrace::detail
