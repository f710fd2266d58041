// What an `ExamplePlan` works out once. example_run.cpp has what it does for each example.

#include "src/plan/example_plan.h"

#include <algorithm>

#include "src/image/shape.h"
#include "src/stream/declarations.h"
#include "src/stream/kinds.h"

namespace headrace::detail {
namespace {

/// Beyond this, a lookup table for each channel would no longer fit in the processor's cache.
constexpr std::int64_t most_table_channels = 64;

bool is_geometric(const PlacedStep& step) {
  return step.action == Action::move || step.action == Action::follow;
}

Fusion fusion_of(const PlacedStep& step) {
  if (is_geometric(step)) return Fusion::moves;
  if (step.action != Action::apply) return Fusion::none;
  if (step.as<PointwiseStep>() != nullptr) return Fusion::looks_up;
  if (step.as<InterleaveStep>() != nullptr) return Fusion::interleaves;
  return step.as<ReshapeStep>() != nullptr ? Fusion::reshapes : Fusion::none;
}

/// Whether a step reads or changes a slot.
bool touches(const PlacedStep& step, std::size_t slot) {
  const bool reads_from = step.action == Action::copy || step.action == Action::restore_padding;
  const bool is_given = std::ranges::count(step.given, slot, &SlotSpec::slot) > 0;
  return step.result_in(slot) != nullptr || is_given || (reads_from && step.from == slot);
}

/// Whether it gives a source the same result in every epoch, whatever the other sources do.
bool is_deterministic(const PlacedStep& step) {
  if (step.branch || (step.action != Action::apply && !is_geometric(step))) return false;
  return step.operation == nullptr || step.as<Step>()->is_deterministic();
}

/// An image's annotations were all made on the same pixels, unless one is declared otherwise.
void find_uprightness(PlanInput& input, const Schema& schema) {
  input.is_upright = input.spec->is_upright;
  for (const SourceSpec& other : schema.sources) {
    if (image_of(other, schema) != image_of(*input.spec, schema)) continue;
    if (!input.is_upright) input.is_upright = other.is_upright;
    input.is_beside_coordinates |= has_coordinates(other);
  }
}

}  // namespace

ExamplePlan::ExamplePlan(const Segment& segment, std::vector<SlotSpec> outputs,
                         const Options& options, const Reader& reader, Cache* cache)
    : segment_(&segment), options_(options), outputs_(std::move(outputs)) {
  keep_needed_steps(options.step_count.value_or(segment.steps.size()));
  for (const std::size_t slot : std::vector(slots_)) {
    if (slot < segment.inputs.sources.size()) add_input(slot, reader);
  }
  if (cache != nullptr) add_cache_places(reader, *cache);
  for (PlanInput& input : inputs_) {
    input.is_ready = !has_picture_axes(*input.spec) && !has_coordinates(*input.spec) &&
                     input.record_cache == nullptr;
  }
  if (options.entry_point_bytes > 0) remember_checks(reader);
  find_fusions();
}

void ExamplePlan::keep_needed_steps(std::size_t step_count) {
  std::vector<bool> needs_slot(segment_->slot_count);
  std::vector<bool> needs_step(step_count);
  for (const SlotSpec& output : outputs_) needs_slot[output.slot] = true;
  const auto is_needed = [&](const SlotSpec& result) { return needs_slot[result.slot]; };

  for (std::size_t number = step_count; number-- > 0;) {
    const PlacedStep& step = segment_->steps[number];
    const bool has_slot = step.action != Action::choose && step.action != Action::apply_to_example;
    const bool gives_needed =
        has_slot ? needs_slot[step.slot] : std::ranges::any_of(step.results, is_needed);
    if (!gives_needed && !needs_step[number]) continue;
    steps_.push_back({&step, number, step.slot, needs_step[number]});

    if (has_slot) needs_slot[step.slot] = true;
    if (step.branch) needs_step[step.branch->step] = true;
    for (const SlotSpec& given : step.given) needs_slot[given.slot] = true;
    for (const SlotSpec& result : step.results) needs_slot[result.slot] = true;
    if (!step.from) continue;
    const bool is_slot = step.action == Action::copy || step.action == Action::restore_padding;
    (is_slot ? needs_slot : needs_step)[*step.from] = true;
  }
  std::ranges::reverse(steps_);
  for (std::size_t slot = 0; slot < needs_slot.size(); ++slot) {
    if (needs_slot[slot]) slots_.push_back(slot);
  }
}

void ExamplePlan::add_input(std::size_t slot, const Reader& reader) {
  if (std::ranges::count(inputs_, slot, &PlanInput::slot) > 0) return;
  if (std::ranges::count(slots_, slot) == 0) slots_.push_back(slot);
  const Schema& schema = segment_->inputs;
  const SourceSpec& spec = schema.sources[slot];
  const std::optional<PixelForm>& asked = segment_->forms[slot];
  const SourceSpec& stored = options_.takes_stored_data ? reader.schema().sources[slot] : spec;
  PlanInput input{slot, &spec, stored.dtype, asked.value_or(usual_form(spec)), asked.has_value()};
  input.accepts_damage = options_.accepts_damage;
  input.stays_encoded = std::ranges::any_of(steps_, [&](const PlannedStep& step) {
    return step.slot == slot && step.placed->as<RecordStep>() != nullptr;
  });

  const SourceSpec* image = image_of(spec, schema);
  const bool is_annotation = is_pixel_map(spec) || has_coordinates(spec);
  if (options_.takes_stored_data && is_annotation && image != nullptr && has_picture_axes(*image)) {
    // An image's input comes before those of its annotations.
    const std::size_t image_slot = image - schema.sources.data();
    add_input(image_slot, reader);
    input.image = std::ranges::find(inputs_, image_slot, &PlanInput::slot) - inputs_.begin();
    find_uprightness(input, schema);
    input.becomes_float = std::ranges::any_of(steps_, [&](const PlannedStep& step) {
      return step.slot == slot && step.placed->action == Action::map_coordinates;
    });
  }
  inputs_.push_back(input);
}

const PlannedStep* ExamplePlan::prefix_end(std::size_t slot) const {
  // Per-pixel steps after the last move are nearly free to repeat, and would make bytes into floats
  // four times their size.
  const PlannedStep* end = nullptr;
  for (const PlannedStep& step : steps_) {
    if (step.placed == nullptr || !touches(*step.placed, slot)) continue;
    if (step.slot != slot || !is_deterministic(*step.placed)) break;
    if (is_geometric(*step.placed) && step.placed->operation != nullptr) end = &step;
  }
  return end;
}

std::vector<const PlacedStep*> ExamplePlan::prefix_ends() const {
  std::vector<const PlacedStep*> ends;
  for (const PlanInput& input : inputs_) {
    if (const PlannedStep* end = prefix_end(input.slot)) ends.push_back(end->placed);
  }
  return ends;
}

void ExamplePlan::add_cache_places(const Reader& reader, Cache& cache) {
  if (cache.capacity() > 0) determinism_ = &cache.determinism();
  for (PlanInput& input : inputs_) {
    const PlannedStep* end = prefix_end(input.slot);
    if (end == nullptr && reader.is_in_memory(input.slot)) continue;
    const SourceSpec& stored = reader.schema().sources[input.slot];
    if (end == nullptr && ArrayCache::suits(stored) && ArrayCache::suits(*input.spec)) {
      input.array_cache = cache.add_array_cache(stored);
      continue;
    }
    input.record_cache = cache.add_record_cache();
    if (input.record_cache == nullptr || input.stays_encoded || has_coordinates(*input.spec))
      continue;

    // Pixels that are kept decoded could not be decoded again at another scale.
    const auto reduces_later = [&](const PlannedStep& step) {
      if (step.placed == nullptr || step.placed->action != Action::move) return false;
      const auto* geometric = step.placed->as<GeometricStep>();
      return geometric != nullptr && geometric->reduces_decoding();
    };
    if (end == nullptr && has_picture_axes(*input.spec) &&
        std::ranges::any_of(steps_, reduces_later)) {
      continue;
    }
    const std::size_t place = end != nullptr ? end - steps_.data() + 1 : 0;
    for (PlannedStep& step : std::span(steps_).first(place)) {
      step.is_in_prefix |= step.placed != nullptr && step.placed->result_in(input.slot) != nullptr;
    }
    steps_.insert(steps_.begin() + place, {.slot = input.slot});
  }
}

void ExamplePlan::remember_checks(const Reader& reader) {
  const auto is_image = [](const PlanInput& input) {
    return input.spec->kind == SourceKind::image;
  };
  const std::size_t images = std::ranges::count_if(inputs_, is_image);
  for (PlanInput& input : inputs_) {
    if (!is_image(input)) continue;
    input.checked =
        std::make_shared<CheckedJpegs>(options_.entry_point_bytes / images, reader.size());
  }
}

void ExamplePlan::find_fusions() {
  // What is put off on each slot if every step runs, and the channels of the bytes under that.
  std::vector<const PlannedStep*> lookups(segment_->slot_count);
  std::vector<std::int64_t> channels(segment_->slot_count);
  for (const PlanInput& input : inputs_) channels[input.slot] = channels_of(input.spec->shape);

  for (PlannedStep& step : steps_) {
    if (step.placed == nullptr) continue;
    const PlacedStep& placed = *step.placed;
    for (const auto& [slot, spec] : placed.results) {
      lookups[slot] = nullptr;
      channels[slot] = channels_of(spec.shape);
    }
    if (placed.action == Action::choose || placed.action == Action::apply_to_example) continue;
    const PlannedStep*& lookup = lookups[step.slot];
    std::int64_t& count = channels[step.slot];
    if (placed.action == Action::copy) {
      lookup = lookups[*placed.from];
      count = channels[*placed.from];
      continue;
    }
    if (lookup != nullptr && lookup->placed->branch && lookup->placed->branch != placed.branch) {
      lookup = nullptr;
    }
    if (lookup == nullptr && has_picture_axes(placed.input) && !placed.input.is_channels_last) {
      count = channels_of(placed.input.shape);
    }
    step.fusion = fusion_of(placed);
    const bool has_bytes = lookup != nullptr || placed.input.dtype == DType::uint8;
    const bool suits_table = has_bytes && count > 0 && count <= most_table_channels;
    if (step.fusion == Fusion::moves) {
      const auto* geometric = placed.as<GeometricStep>();
      step.keeps_values = geometric == nullptr || geometric->keeps_values(placed.input);
      if (!step.keeps_values) lookup = nullptr;
    } else if (step.fusion == Fusion::looks_up && suits_table) {
      const auto map = [&](const Tensor& values) {
        return placed.as<PointwiseStep>()->map(values);
      };
      const ValueTable before = lookup != nullptr ? *lookup->table : ValueTable(count);
      step.table = std::make_shared<const ValueTable>(before.then(map));
      step.extends = std::exchange(lookup, &step);
    } else if (step.fusion == Fusion::interleaves && suits_table) {
      step.table = std::make_shared<const ValueTable>(count);
    } else if (step.fusion != Fusion::reshapes) {
      step.fusion = Fusion::none;
      lookup = nullptr;
      count = channels_of(placed.output.shape);
    }
  }
}

}  // namespace headrace::detail
