#include "src/plan/step_runner.h"

#include <algorithm>
#include <utility>

#include "headrace/literals.h"
#include "src/base/core/elements.h"
#include "src/base/core/fail.h"
#include "src/image/bad_image.h"
#include "src/image/shape.h"
#include "src/plan/annotations.h"
#include "src/stream/example_operations.h"
#include "src/stream/kinds.h"

namespace headrace::detail {
namespace {

/// Making all of a larger prefix's result could cost far more than the window that is wanted.
bool is_worth_keeping(const LazySource& result) {
  double bytes = size_of(result.dtype());
  for (const std::int64_t length : result.shape()) bytes *= static_cast<double>(length);
  return bytes <= 8_MiB;
}

/// A user's function may not keep to what was declared for it.
void check_result(const PlacedStep& step, const SourceSpec& spec, const Tensor& result,
                  const PlacedExample& example) {
  if (result.dtype() == spec.dtype && fits(spec.shape, result.shape())) return;
  fail<UsageError>("{}: expected '{}', but {} gave {} {}; declare its dtype and shape",
                   step.operation->name(), to_string(spec), example.origin(),
                   to_string(result.dtype()), shape_text(result.shape()));
}

}  // namespace

void StepRunner::draw(const PlannedStep& step) const {
  if (step.placed == nullptr) return reach_cache_place(step.slot);
  StepState& state = state_.steps[step.number];
  state.chosen.reset();
  state.is_done = !is_taken(*step.placed) || try_without_pixels(step);
  if (!state.is_done) block(*step.placed);
}

bool StepRunner::is_taken(const PlacedStep& step) const {
  return !step.branch || state_.steps[step.branch->step].chosen == step.branch->number;
}

bool StepRunner::try_without_pixels(const PlannedStep& step) const {
  const PlacedStep& placed = *step.placed;
  if (placed.action == Action::choose) {
    Random draws = draws_for(*placed.operation, example_, placed.occurrence);
    state_.steps[step.number].chosen = placed.as<Choice>()->choose(draws);
    return true;
  }
  if (placed.action == Action::copy) {
    if (state_.slots[*placed.from].is_blocked) return false;
    state_.slots[step.slot] = state_.slots[*placed.from];
    return true;
  }
  if (step.is_in_prefix && records_[input_in(step.slot)].prefix_result != nullptr) {
    // The cache has the result, but the image's annotations still need its moves.
    if (placed.action == Action::move && !source(step.slot).start_shape().empty()) move(step);
    return true;
  }
  if (step.fusion == Fusion::none) {
    return placed.action == Action::apply && !state_.slots[step.slot].is_blocked &&
           is_skipped(placed);
  }
  if (state_.slots[step.slot].is_blocked || !placed.given.empty()) return false;
  if (placed.action == Action::follow && !state_.steps[*placed.from].is_done) return false;
  if (!source(step.slot).admits(step)) return false;
  defer(step);
  return true;
}

bool StepRunner::is_skipped(const PlacedStep& step) const {
  // A step must see an image that it might refuse: one that is empty, or of unknown channels.
  return step.action == Action::apply && channels_of(step.input.shape) > 0 &&
         std::ranges::count(source(step.slot).start_shape(), 0) == 0 &&
         static_cast<const Step&>(*step.operation).skips(call(step));
}

void StepRunner::block(const PlacedStep& step) const {
  for (const SlotSpec& result : step.results) state_.slots[result.slot].is_blocked = true;
  for (const SlotSpec& given : step.given) state_.slots[given.slot].is_blocked = true;
  if (step.action != Action::apply_to_example) state_.slots[step.slot].is_blocked = true;
  if (step.action == Action::restore_padding) state_.slots[*step.from].is_blocked = true;
}

void StepRunner::finish(const PlannedStep& step, Scratch& scratch, StageTimer& timer) const {
  if (step.placed == nullptr) return cache_prefix(step.slot, scratch, timer);
  StepState& state = state_.steps[step.number];
  if (state.is_done) return;
  const PlacedStep& placed = *step.placed;
  if (placed.action == Action::apply_to_example) return apply_to_example(placed, scratch, timer);
  LazySource& own = source(step.slot);
  if (placed.action == Action::copy) {
    own = source(*placed.from);
    return;
  }
  if (step.fusion == Fusion::none && is_skipped(placed)) return;
  if (step.fusion != Fusion::none && !own.admits(step)) own.settle(scratch, timer);
  for (const auto& [slot, spec] : placed.given) {
    state.boxes =
        read_boxes(source(slot).settle(scratch, timer), spec.box_format, own.route().size());
    for (Box& box : state.boxes) box = clipped(box, own.route().size());
  }
  if (own.admits(step)) return defer(step);
  if (placed.action == Action::apply) return apply(placed, scratch, timer);

  Tensor& elements = own.settle(scratch, timer);
  if (placed.action == Action::restore_padding) {
    restore_padding(elements, source(*placed.from).settle(scratch, timer), placed.padding);
  } else if (placed.action == Action::keep_rows) {
    own.start(kept_rows(elements, state_.steps[*placed.from].kept, placed.input));
  } else {
    const StepState* moves = placed.from ? &state_.steps[*placed.from] : nullptr;
    own.start(mapped_coordinates(elements, placed, moves, state.kept));
  }
  timer.charge(placed.stage);
}

void StepRunner::defer(const PlannedStep& step) const {
  if (step.placed->action == Action::move) move(step);
  if (step.placed->action == Action::follow) follow(step);
  source(step.slot).defer(step);
}

void StepRunner::move(const PlannedStep& step) const {
  const PlacedStep& placed = *step.placed;
  LazySource& image = source(step.slot);
  Route& route = image.route();
  const Size before = route.size();
  const std::size_t earlier_moves = route.moves().size();
  if (placed.operation != nullptr) {
    if (std::ranges::count(image.start_shape(), 0) > 0) {
      fail<BadImage>("{}: the image is empty", placed.operation->name());
    }
    route.set_stage(placed.stage);
    StepCall drawing = call(placed);
    if (!placed.given.empty()) drawing.boxes = state_.steps[step.number].boxes;
    static_cast<const GeometricStep&>(*placed.operation).extend(route, drawing);
  }
  if (!step.is_followed) return;
  StepState& drawn = state_.steps[step.number];
  drawn.before = before;
  drawn.route.start(before);
  for (const Move& next : route.moves().subspan(earlier_moves)) drawn.route.add(next);
}

void StepRunner::follow(const PlannedStep& step) const {
  const PlacedStep& placed = *step.placed;
  const auto& geometric = static_cast<const GeometricStep&>(*placed.operation);
  const StepState& image = state_.steps[*placed.from];
  LazySource& map = source(step.slot);
  Route& route = map.route();
  // With a mask for each box and no boxes, there is no size to go by.
  if (channels_of(map.start_shape()) == 0) return route.start(image.route.size());
  if (route.size() == image.before) {
    route.set_stage(placed.stage);
    for (const Move& next : image.route.moves()) route.add(geometric.for_map(next, placed.input));
    return;
  }
  if (geometric.needs_equal_sizes() ||
      (geometric.counts_pixels() && have_same_proportions(route.size(), image.before))) {
    fail<BadImage>("{}: '{}' is {}x{} and '{}' is {}x{}, so they would not line up",
                   geometric.name(), placed.input.belongs_to, image.before.height,
                   image.before.width, placed.input.name, route.size().height, route.size().width);
  }
  move(step);
}

void StepRunner::reach_cache_place(std::size_t slot) const {
  SlotState& state = state_.slots[slot];
  const Loaded& loaded = records_[input_in(slot)];
  if (loaded.prefix_result != nullptr) {
    state.source.start(loaded.prefix_result->dtype, std::get<ArrayRecord>(loaded.record));
    state.input.reset();
    return;
  }
  if (loaded.from != Loaded::From::reader_for_cache) return;
  const Cache::RecordCache& record_cache = *inputs_[input_in(slot)].record_cache;
  const bool is_wanted = record_cache.wants_samples() || record_cache.prefers_prefix();
  state.caches_prefix = is_wanted && (state.is_blocked || is_worth_keeping(state.source));
  state.is_blocked |= state.caches_prefix;
}

void StepRunner::cache_prefix(std::size_t slot, Scratch& scratch, StageTimer& timer) const {
  bool& caches_prefix = state_.slots[slot].caches_prefix;
  if (!std::exchange(caches_prefix, false) || !is_worth_keeping(source(slot))) return;
  const std::size_t input = input_in(slot);
  Cache::RecordCache& record_cache = *inputs_[input].record_cache;
  const DType dtype = source(slot).dtype();
  if (record_cache.wants_samples()) {
    record_cache.add_sample(
        bytes_to_keep(records_[input].record, size_of(inputs_[input].stored_type)),
        bytes_to_keep(ArrayRecord{nullptr, source(slot).shape()}, size_of(dtype)));
  }
  caches_prefix = record_cache.prefers_prefix();
  if (!caches_prefix) return;
  const StoredSource& stored = state_.inputs[input];
  const CacheEntry entry{
      .record = record_of(source(slot).settle(scratch, timer)),
      .stored_size = has_picture_axes(*inputs_[input].spec) ? stored.size() : Size{},
      .dtype = dtype,
      .orientation = static_cast<std::uint8_t>(stored.orientation()),
      .is_prefix_result = true};
  record_cache.keep(example_.index, entry, size_of(dtype));
}

void StepRunner::apply(const PlacedStep& step, Scratch& scratch, StageTimer& timer) const {
  LazySource& own = source(step.slot);
  if (const auto* converting = step.as<RecordStep>()) {
    const Bytes bytes =
        converting->convert(records_[input_in(step.slot)].record, example_, scratch);
    const std::span shape(&scratch.keep<std::int64_t>(std::ssize(bytes)), 1);
    own.start(DType::uint8, ArrayRecord{std::as_bytes(bytes).data(), shape});
    return timer.charge(step.stage);
  }
  Tensor input = own.settle(scratch, timer);
  own.clear();
  // A result whose size is known is counted before it is made; any other, as soon as it is.
  const bool is_known = step.output.has_fixed_shape();
  if (is_known) scratch.charge(byte_count(step.output.dtype, step.output.shape));
  Tensor result = step.as<Step>()->apply(std::move(input), call(step));
  check_result(step, step.output, result, example_);
  if (!is_known) scratch.charge(result.bytes().size());
  own.start(std::move(result), step.as<Step>()->effect() == Step::Effect::anything);
  timer.charge(step.stage);
}

void StepRunner::apply_to_example(const PlacedStep& step, Scratch& scratch,
                                  StageTimer& timer) const {
  Example sources;
  for (const auto& [slot, spec] : step.given)
    sources[spec.name] = source(slot).settle(scratch, timer);
  Example results = step.as<ExampleStep>()->apply(sources, example_, step.occurrence);
  // What the function leaves out stays.
  results.merge(sources);
  for (const auto& [slot, spec] : step.results) {
    auto result = results.extract(spec.name);
    if (result.empty()) {
      fail<UsageError>("{}: {} gave no '{}'", step.operation->name(), example_.origin(), spec.name);
    }
    check_result(step, spec, result.mapped(), example_);
    scratch.charge(result.mapped().bytes().size());
    source(slot).start(std::move(result.mapped()), true);
  }
  if (!results.empty()) {
    fail<UsageError>("{}: {} gave '{}', which it was not given; declare it in adds",
                     step.operation->name(), example_.origin(), results.begin()->first);
  }
  timer.charge(step.stage);
}

std::size_t StepRunner::input_in(std::size_t slot) const {
  return std::ranges::find(inputs_, slot, &PlanInput::slot) - inputs_.begin();
}

}  // namespace headrace::detail
