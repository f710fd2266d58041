// The part of `Placer` for operations that move no pixels and hold no pipelines.

#include <algorithm>
#include <utility>

#include "src/base/core/named.h"
#include "src/image/shape.h"
#include "src/stream/channels_first.h"
#include "src/stream/kinds.h"
#include "src/stream/placer.h"

namespace headrace::detail {
namespace {

/// The run of a source's padding after a step that is not geometric.
std::int64_t run_after(const PlacedStep& step, std::int64_t run) {
  if (step.as<ChannelsFirstStep>() != nullptr) {
    return run / std::max<std::int64_t>(step.input.shape.back(), 1);
  }
  const bool adds_last_axis = step.output.is_channels_last && !step.input.is_channels_last;
  return adds_last_axis ? run * std::max<std::int64_t>(step.output.shape.back(), 0) : run;
}

/// A source that a function declares anew keeps its meaning, unless another is stated or it has
/// other axes now.
SourceSpec redeclared(SourceSpec added, const SourceSpec& old) {
  if (added.kind.value_or(*old.kind) != old.kind || added.shape.size() != old.shape.size()) {
    return added;
  }
  if (!added.kind) added.box_format = old.box_format;
  if (added.belongs_to.empty()) added.belongs_to = old.belongs_to;
  added.kind = old.kind;
  return added;
}

}  // namespace

PlacedStep Placer::begin(const std::shared_ptr<const Operation>& operation) {
  const std::size_t next_stage = stream_.stages.size() - (operation->is_part() ? 1 : 0);
  const auto [stage, is_new] = stages_.try_emplace(operation.get(), next_stage);
  if (is_new && !operation->is_part()) stream_.stages.push_back(operation->name());
  return {.operation = operation,
          .branch = branch_,
          .occurrence = stream_.occurrences[operation->name()]++,
          .stage = stage->second};
}

bool Placer::place(const PlacedStep& begun) {
  if (begun.as<GeometricStep>() != nullptr) {
    place_geometry(begun);
  } else if (begun.as<Step>() != nullptr) {
    place_step(begun);
  } else if (begun.as<ExampleStep>() != nullptr) {
    place_example_step(begun);
  } else if (begun.as<Choice>() != nullptr) {
    place_choice(begun);
  } else if (begun.as<Branching>() != nullptr) {
    place_views(begun);
  } else if (const auto* conversion = begun.as<BoxConversion>()) {
    for (const std::size_t source : conversion->select(segment_.schema)) {
      convert_coordinates(source, conversion->format(), begun);
    }
  } else if (const auto* choice = begun.as<SourceChoice>()) {
    choose_sources(*choice);
  } else {
    return false;
  }
  return true;
}

std::size_t Placer::add(PlacedStep step, std::size_t source, SourceSpec output) {
  step.slot = history(source).slot;
  step.output = output;
  step.output.is_padded = false;
  step.input.is_padded = false;
  spec(source) = std::move(output);
  history(source).is_as_stored = false;
  segment_.steps.push_back(std::move(step));
  return segment_.steps.size() - 1;
}

void Placer::place_step(const PlacedStep& begun) {
  const Step& step = *begun.as<Step>();
  for (const std::size_t source : step.select(segment_.schema)) {
    if (step.looks_at_channels()) bring_channels_first(source, begun);
    apply_to(source, begun);
  }
}

void Placer::apply_to(std::size_t source, PlacedStep placed) {
  const Step* step = placed.as<Step>();
  SourceHistory& past = history(source);
  if (past.holds_bytes) step->check_for_bytes(spec(source));

  placed.action = Action::apply;
  placed.input = spec(source);
  placed.input.is_padded = false;
  placed.output = step->output(placed.input);
  placed.output.kind = placed.input.kind;
  placed.output.belongs_to = placed.input.belongs_to;
  placed.output.box_format = placed.input.box_format;
  if (has_coordinates(placed.input) && placed.output.shape != placed.input.shape) {
    placed.output.kind = SourceKind::other;
  }
  // Any other step may give the examples of a batch different shapes.
  const bool keeps_sizes = placed.as<PointwiseStep>() || placed.as<ReshapeStep>();
  placed.output.is_padded = spec(source).is_padded && keeps_sizes;
  add(placed, source, placed.output);

  past.holds_bytes = placed.output.dtype == DType::uint8 ||
                     (past.holds_bytes && step->effect() < Step::Effect::rescales);
  if (placed.output.shape != placed.input.shape) {
    past.needs_channels_first &=
        !placed.as<ChannelsFirstStep>() && seems_channels_last(placed.output);
  }
  if (step->effect() == Step::Effect::anything) past.padding.reset();
  if (!past.padding) return;
  past.padding->run = run_after(placed, past.padding->run);
  if (step->effect() != Step::Effect::keeps_values) restore_padding(source, placed);
}

void Placer::restore_padding(std::size_t source, PlacedStep step) {
  PaddedWith& padding = *history(source).padding;
  if (padding.run == 0) {
    fail<UsageError>("{0}: it cannot tell the padding of '{1}' from its data; put {0} before that",
                     step.operation->name(), to_string(spec(source)));
  }
  // A class number has become a vector, and its padding belongs to no class.
  if (step.output.shape.size() > step.input.shape.size()) padding.value = 0;
  step.action = Action::restore_padding;
  step.from = padding.mask_slot;
  step.padding = padding;
  step.input = spec(source);
  add(std::move(step), source, spec(source));
}

void Placer::bring_channels_first(std::size_t source, PlacedStep step) {
  if (!std::exchange(history(source).needs_channels_first, false)) return;
  step.operation = std::make_shared<const ChannelsFirstStep>();
  apply_to(source, std::move(step));
}

void Placer::place_example_step(PlacedStep step) {
  const ExampleStep& function = *step.as<ExampleStep>();
  step.action = Action::apply_to_example;
  std::vector<std::size_t> results = function.select(segment_.schema);
  for (const std::size_t source : results) {
    spec(source).is_padded = false;
    step.given.push_back({history(source).slot, spec(source)});
  }
  for (const SourceSpec& added : function.added()) {
    const SourceSpec* old = find_named(segment_.schema.sources, added.name);
    const std::size_t source = old != nullptr ? index_of(*old) : source_count();
    if (old == nullptr) {
      segment_.schema.sources.emplace_back();
      segment_.histories.push_back({.slot = segment_.slot_count++});
    }
    const bool is_new = old == nullptr;
    spec(source) = is_new ? added : redeclared(added, *old);
    bool& needs_channels_first = history(source).needs_channels_first;
    needs_channels_first = (is_new || needs_channels_first) && seems_channels_last(added);
    if (std::ranges::count(results, source) == 0) results.push_back(source);
  }
  segment_.schema = with_kinds(std::move(segment_.schema));
  for (const std::size_t source : results) {
    SourceHistory& past = history(source);
    past.holds_bytes = spec(source).dtype == DType::uint8;
    past.padding.reset();
    past.is_as_stored = false;
    step.results.push_back({past.slot, spec(source)});
  }
  segment_.steps.push_back(std::move(step));
}

void Placer::choose_sources(const SourceChoice& choice) {
  const std::vector<std::optional<std::string>> names = choice.names(segment_.schema);
  Schema schema;
  std::vector<SourceHistory> histories;
  for (std::size_t source = 0; source < names.size(); ++source) {
    if (!names[source]) continue;
    if (schema.contains(*names[source])) {
      fail<UsageError>("{}: two sources would be called '{}'", choice.name(), *names[source]);
    }
    SourceSpec& chosen = schema.sources.emplace_back(spec(source));
    rename_source(chosen, *names[source]);
    if (const SourceSpec* owner = find_named(segment_.schema.sources, chosen.belongs_to)) {
      chosen.belongs_to = names[index_of(*owner)].value_or(owner->name);
    }
    histories.push_back(history(source));
    // The classes describe `targets`, and mean nothing for another source that takes its name.
    if (chosen.name == "targets" && spec(source).name == "targets") {
      schema.classes = segment_.schema.classes;
    }
  }
  segment_.schema = with_new_kinds(std::move(schema));
  segment_.histories = std::move(histories);
}

}  // namespace headrace::detail
