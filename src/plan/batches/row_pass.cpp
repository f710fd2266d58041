#include "src/plan/batches/row_pass.h"

#include <algorithm>

#include "src/base/core/elements.h"
#include "src/base/core/fail.h"
#include "src/plan/gates.h"
#include "src/stream/failure.h"

namespace headrace::detail {
namespace {

bool keeps_elements(const Chain& chain) {
  return std::ranges::all_of(chain.steps, [](const PlacedStep& placed) {
    return placed.input.has_fixed_shape() &&
           dynamic_cast<const ReshapeStep*>(placed.step.get()) != nullptr;
  });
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
  for (const Chain& chain : segment.chains) {
    std::optional<SourcePlan>& plan = plans_.emplace_back();
    if (!keeps_elements(chain)) plan.emplace(chain.input, chain.steps, NextRead::later);
  }
  for (const PlacedGate& gate : segment.gates) {
    std::vector<SourcePlan>& plans = gate_plans_.emplace_back();
    for (const Chain& chain : gate.chains) plans.emplace_back(chain.input, chain.steps);
  }
}

bool RowPass::is_idle(const Segment& segment, const Schema& input) {
  const auto is_untouched = [](const Chain& chain) {
    return chain.steps.empty() && chain.name == chain.input.name;
  };
  return segment.gates.empty() && segment.chains.size() == input.sources.size() &&
         std::ranges::all_of(segment.chains, is_untouched);
}

void RowPass::run(Parcel& parcel, const PassContext& context) const {
  std::vector<Result> results(plans_.size());
  for (std::size_t source = 0; source < plans_.size(); ++source) {
    const SourceSpec& spec = segment_->schema.sources[source];
    if (!plans_[source] || !spec.has_fixed_shape()) continue;
    Shape shape = with_rows(parcel.contents.size, spec.shape);
    context.memory.charge(byte_count(spec.dtype, shape));
    results[source].dense = uninitialised_tensor(spec.dtype, std::move(shape));
  }

  Parcel output{{.keys = parcel.contents.keys}, parcel.epoch, {}, parcel.bad, parcel.passes_done};
  std::vector<std::size_t> kept;
  for (std::size_t row = 0; row < parcel.contents.size; ++row) {
    if (context.stop.stop_requested()) throw Cancelled("loader: the batch is no longer wanted");
    const PlacedExample example{*stream_->reader,      parcel.contents.indices[row],
                                stream_->options.seed, parcel.epoch,
                                parcel.positions[row], context.stop};
    context.workspace.scratch.reset();
    context.workspace.laps.begin_example(example.index, true, 0);
    try {
      if (!passes_gates(parcel, row, example, context.workspace)) continue;
      make_row(parcel, row, example, kept.size(), results, context);
    } catch (const std::exception&) {
      Failure failure = current_failure(example.reader, example.index);
      if (!failure.bad || stream_->options.on_error != OnError::skip) {
        std::rethrow_exception(failure.error);
      }
      output.bad.push_back(std::move(*failure.bad));
      continue;
    }
    kept.push_back(row);
    output.add_identity(parcel, row);
  }

  for (std::size_t source = 0; source < plans_.size(); ++source) {
    output.contents.sources.push_back(
        finish(source, parcel, kept, std::move(results[source]), context.memory));
  }
  parcel = std::move(output);
}

bool RowPass::passes_gates(const Parcel& input, std::size_t row, const PlacedExample& example,
                           Workspace& workspace) const {
  for (std::size_t number = 0; number < gate_plans_.size(); ++number) {
    const PlacedGate& gate = segment_->gates[number];
    const auto run_chain = [&](std::size_t chain, Destination destination) {
      const ArrayRecord record = row_of(input.contents.sources[gate.chains[chain].source], row);
      gate_plans_[number][chain].run(record, example, workspace, destination);
    };
    if (!passes_gate(gate, example, workspace, run_chain)) return false;
  }
  return true;
}

void RowPass::make_row(const Parcel& input, std::size_t row, const PlacedExample& example,
                       std::size_t place, std::vector<Result>& results,
                       const PassContext& context) const {
  for (std::size_t source = 0; source < plans_.size(); ++source) {
    if (!plans_[source]) continue;
    const SourceSpec& spec = segment_->schema.sources[source];
    Result& result = results[source];
    const auto destination = [&](const Shape& shape) {
      const std::size_t bytes = byte_count(spec.dtype, shape);
      if (spec.has_fixed_shape()) return result.dense.bytes().data() + place * bytes;
      context.memory.charge(bytes);
      result.rows.resize(place + 1);
      result.rows[place] = uninitialised_tensor(spec.dtype, shape);
      return result.rows[place].bytes().data();
    };
    const ArrayRecord record = row_of(input.contents.sources[segment_->chains[source].source], row);
    plans_[source]->run(record, example, context.workspace, destination);
  }
}

Source RowPass::finish(std::size_t source, const Parcel& input,
                       const std::vector<std::size_t>& kept, Result result, Scratch& memory) const {
  const SourceSpec& spec = segment_->schema.sources[source];
  const Source& before = input.contents.sources[segment_->chains[source].source];
  if (plans_[source] && spec.has_fixed_shape()) {
    const auto owner = std::make_shared<Tensor>(std::move(result.dense));
    return {spec.name,
            Tensor(spec.dtype, with_rows(kept.size(), spec.shape), {owner, owner->bytes().data()})};
  }
  Source after{spec.name, before.data};
  if (plans_[source] || kept.size() < input.contents.size) {
    std::vector<ArrayRecord> rows(kept.size());
    for (std::size_t place = 0; place < kept.size(); ++place) {
      rows[place] = plans_[source] ? record_of(result.rows[place]) : row_of(before, kept[place]);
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
  for (std::size_t source = 0; source < plans_.size(); ++source) {
    if (!plans_[source]) continue;
    text += fmt::format("{}: {}\n", segment_->chains[source].name, plans_[source]->describe());
  }
  return text;
}

}  // namespace headrace::detail
