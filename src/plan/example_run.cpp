// One example's way through an `ExamplePlan`, from its headers to its rows of a batch.

#include <algorithm>

#include "src/base/core/elements.h"
#include "src/base/core/fail.h"
#include "src/image/bad_image.h"
#include "src/plan/cache/records.h"
#include "src/plan/example_plan.h"
#include "src/plan/orientation.h"
#include "src/plan/step_runner.h"
#include "src/stream/kinds.h"

namespace headrace::detail {
namespace {

/// An image file's size is known only now, and a dense batch has no room for another.
void check_size(const SourceSpec& spec, Size upright) {
  const std::array<std::int64_t, 2> sides{upright.height, upright.width};
  if (fits(std::span(spec.shape).last(2), sides)) return;
  fail<BadImage>("it is {}x{}, but its data set's images are {}", upright.height, upright.width,
                 shape_text(spec.shape));
}

/// Tensors that steps made are counted only until the example ends, so they must go with it.
class TensorRelease {
 public:
  TensorRelease(std::span<const std::size_t> slots, ExampleState& state)
      : slots_(slots), state_(state) {}
  TensorRelease(const TensorRelease&) = delete;
  TensorRelease& operator=(const TensorRelease&) = delete;
  ~TensorRelease() {
    for (const std::size_t slot : slots_) state_.slots[slot].source.clear();
  }

 private:
  std::span<const std::size_t> slots_;
  ExampleState& state_;
};

}  // namespace

bool ExamplePlan::fetch(const PlacedExample& example, const Fetch& fetch,
                        std::span<Loaded> records) const {
  const CustomExample custom =
      determinism_ != nullptr ? example.reader.custom(example.index) : CustomExample();
  if (custom.code == nullptr) return fetch_inputs(example, fetch, true, records);

  if (!fetch_inputs(example, fetch, determinism_->may_serve(example, custom), records))
    return false;
  const std::span<Loaded> fetched = records.first(inputs_.size());
  if (std::ranges::all_of(fetched, &Loaded::is_hit)) return true;
  if (determinism_->admit(example, custom, fetch)) return true;
  for (Loaded& loaded : fetched) {
    if (loaded.is_miss()) loaded.from = Loaded::From::reader_past_cache;
  }
  return true;
}

bool ExamplePlan::fetch_inputs(const PlacedExample& example, const Fetch& fetch, bool may_use_cache,
                               std::span<Loaded> records) const {
  using From = Loaded::From;
  for (std::size_t number = 0; number < inputs_.size(); ++number) {
    const Cache::RecordCache* record_cache = inputs_[number].record_cache;
    const CacheEntry* entry =
        may_use_cache && record_cache != nullptr ? record_cache->find(example.index) : nullptr;
    if (entry != nullptr) {
      records[number] = {entry->record, From::cache, entry->is_prefix_result ? entry : nullptr};
      continue;
    }
    const ArrayCache* arrays = inputs_[number].array_cache;
    if (const auto array =
            may_use_cache && arrays != nullptr ? arrays->find(example.index) : std::nullopt) {
      records[number] = {*array, From::cache};
      continue;
    }
    records[number] = {example.reader.fetch(example.index, inputs_[number].slot, fetch)};
    if (is_pending(records[number].record)) return false;
    // A label in a long shuffled array is rarely in the processor's cache, and is not needed yet.
    if (const auto* array = std::get_if<ArrayRecord>(&records[number].record)) {
      __builtin_prefetch(array->data);
    }
    if (arrays != nullptr) records[number].from = From::reader_for_cache;
    if (record_cache == nullptr) continue;
    records[number].from =
        record_cache->has_room() ? From::reader_for_cache : From::reader_past_cache;
  }
  return true;
}

void ExamplePlan::draw(const PlacedExample& example, std::span<const Loaded> records,
                       Scratch& scratch, ExampleState& state) const {
  start_sources(example, records, scratch, state);
  const StepRunner runner(example, inputs_, records, state);
  for (const PlannedStep& step : steps_) runner.draw(step);
  find_windows(state);
}

void ExamplePlan::start_sources(const PlacedExample& example, std::span<const Loaded> records,
                                Scratch& scratch, ExampleState& state) const {
  const auto make_room = [](auto& items, std::size_t count) {
    if (items.size() < count) items.resize(count);
  };
  make_room(state.inputs, inputs_.size());
  make_room(state.slots, segment_->slot_count);
  make_room(state.steps, segment_->steps.size());
  for (const std::size_t slot : slots_) state.slots[slot].reset();

  for (std::size_t number = 0; number < inputs_.size(); ++number) {
    const PlanInput& input = inputs_[number];
    SlotState& slot = state.slots[input.slot];
    if (input.is_ready) {
      slot.source.start(input.spec->dtype, std::get<ArrayRecord>(records[number].record));
      continue;
    }
    StoredSource& stored = state.inputs[number];
    stored.open(input, records[number], example, scratch);
    slot.input = number;
    slot.source.start(input.spec->dtype, stored.shape());

    if (has_coordinates(*input.spec)) {
      slot.is_blocked = input.image.has_value();
      continue;
    }
    int orientation = stored.orientation();
    const bool follows = input.image && state.inputs[*input.image].orientation() != 1 &&
                         orientation == 1 && records[number].prefix_result == nullptr;
    if (follows && std::ranges::count(stored.shape(), 0) == 0) {
      orientation = orientation_to_follow(input, stored.size(), state.inputs[*input.image]);
    }
    if (orientation != 1) slot.source.route().orient(orientation);
    const bool is_file = stored.is_decoded() && records[number].prefix_result == nullptr;
    if (is_file || orientation != 1) check_size(*input.spec, slot.source.route().size());
  }
}

void ExamplePlan::find_windows(ExampleState& state) const {
  for (const SlotSpec& output : outputs_) state.slots[output.slot].is_blocked = true;
  for (const std::size_t number : slots_) {
    SlotState& slot = state.slots[number];
    // An image whose steps are all drawn and that is no output was needed only for its size.
    if (!slot.is_blocked) slot.input.reset();
    if (!slot.input) continue;
    StoredSource& stored = state.inputs[*slot.input];
    const bool moves_bytes =
        slot.source.has_moves() && inputs_[*slot.input].spec->dtype == DType::uint8;
    if (!stored.has_windows() && !moves_bytes) continue;
    Route& route = slot.source.route();
    if (stored.can_reduce()) slot.reduction = route.reduce();
    stored.want({route.trace_back(), slot.reduction});
  }
}

bool ExamplePlan::read(const Fetch& fetch, const ExampleState& state,
                       std::span<Loaded> records) const {
  for (std::size_t number = 0; number < inputs_.size(); ++number) {
    Loaded& loaded = records[number];
    const auto* unread = std::get_if<const UnreadImage*>(&loaded.record);
    if (unread == nullptr) continue;
    const StoredSource& stored = state.inputs[number];
    // Reading all of a packed image checks all of its checksums.
    const bool needs_all =
        options_.verifies || !stored.has_windows() || loaded.from == Loaded::From::reader_for_cache;
    const auto window = needs_all ? Window::whole((*unread)->size) : stored.wanted_window();
    if (window) loaded.record = (*unread)->read(*window, fetch);
    if (is_pending(loaded.record)) return false;
  }
  return true;
}

void ExamplePlan::make(const PlacedExample& example, std::span<const Loaded> records,
                       Workspace& workspace, Destination destination) const {
  ExampleState& state = workspace.example;
  const TensorRelease release(slots_, state);
  decode(records, workspace);
  const StepRunner runner(example, inputs_, records, state);
  for (const PlannedStep& step : steps_) runner.finish(step, workspace.scratch, workspace.timer);

  for (std::size_t output = 0; output < outputs_.size(); ++output) {
    const SourceSpec& spec = outputs_[output].spec;
    LazySource& source = state.slots[outputs_[output].slot].source;
    const Target target = spec.has_fixed_shape() ? destination(output, spec.shape)
                                                 : destination(output, source.shape());
    source.write(target.memory, options_.next_read, target.takes_bytes, workspace.scratch,
                 workspace.timer);
  }
  // The cache is filled last, so that a bad example stays out of it.
  fill_cache(example, records, workspace);
}

Example ExamplePlan::make(const PlacedExample& example, std::span<const Loaded> records,
                          Workspace& workspace) const {
  Example result;
  make(example, records, workspace, [&](std::size_t output, const Shape& shape) {
    const SourceSpec& spec = outputs_[output].spec;
    workspace.scratch.charge(byte_count(spec.dtype, shape));
    return Target{(result[spec.name] = uninitialised_tensor(spec.dtype, shape)).bytes().data()};
  });
  return result;
}

void ExamplePlan::decode(std::span<const Loaded> records, Workspace& workspace) const {
  auto& [scratch, state, jpeg, timer] = workspace;
  for (std::size_t number = 0; number < inputs_.size(); ++number) {
    const Loaded& loaded = records[number];
    if (!std::holds_alternative<EncodedImage>(loaded.record)) continue;
    if (inputs_[number].record_cache == nullptr) continue;
    // The cache is going to index it anyway, and a window of that is quicker to decode.
    if (loaded.from == Loaded::From::reader_for_cache &&
        !inputs_[number].record_cache->prefers_prefix()) {
      state.inputs[number].index(scratch);
    }
  }
  for (const std::size_t number : slots_) {
    SlotState& slot = state.slots[number];
    if (!slot.input) continue;
    const PlanInput& input = inputs_[*slot.input];
    slot.source.supply(state.inputs[*slot.input].decode(slot.reduction, jpeg, scratch, timer));
    if (!input.image || !has_coordinates(*input.spec)) continue;
    const Tensor& numbers = slot.source.settle(scratch, timer);
    slot.source.start(oriented_coordinates(input, numbers, state.inputs[*input.image]));
  }
}

void ExamplePlan::fill_cache(const PlacedExample& example, std::span<const Loaded> records,
                             Workspace& workspace) const {
  for (std::size_t number = 0; number < inputs_.size(); ++number) {
    const PlanInput& input = inputs_[number];
    if (records[number].from != Loaded::From::reader_for_cache) continue;
    if (input.array_cache != nullptr) {
      const auto* array = std::get_if<ArrayRecord>(&records[number].record);
      if (array != nullptr) input.array_cache->keep(example.index, *array);
      continue;
    }
    if (workspace.example.slots[input.slot].caches_prefix) continue;
    if (example.reader.is_in_memory(input.slot)) continue;
    input.record_cache->keep(example.index,
                             {workspace.example.inputs[number].index(workspace.scratch)},
                             size_of(input.stored_type));
  }
}

bool passes_gate(const PlacedGate& gate, const ExamplePlan& plan, const PlacedExample& example,
                 std::span<const Loaded> records, Workspace& workspace) {
  const Example sources = plan.make(example, records, workspace);
  const bool passes = gate.gate->passes(sources, example.reader, example.index);
  workspace.timer.charge(gate.stage);
  return passes;
}

}  // namespace headrace::detail
