// Gives each kind of operation its place in a stream's segments.

#include <algorithm>

#include "src/base/core/access.h"
#include "src/base/core/named.h"
#include "src/stream/kinds.h"
#include "src/stream/placer.h"

namespace headrace::detail {
namespace {

bool is_declaration(const Transformer& transformer) {
  return dynamic_cast<const InputChange*>(Access::impl(transformer).get()) != nullptr;
}

void add_gate(Segment& segment, const PlacedStep& begun) {
  const auto gate = std::static_pointer_cast<const Gate>(begun.operation);
  std::vector<SlotSpec> sources;
  for (const std::size_t source : gate->select(segment.schema)) {
    sources.push_back({segment.histories[source].slot, segment.schema.sources[source]});
  }
  segment.gates.push_back({gate, segment.steps.size(), std::move(sources), begun.stage});
}

/// The segment that takes up what `earlier` and its batch step give.
Segment segment_after(const Segment& earlier, const Schema& input) {
  Segment segment(input);
  segment.take_histories_from(earlier);
  return segment;
}

}  // namespace

void StreamDescription::start_from(const Schema& stored,
                                   std::vector<std::optional<PixelForm>> forms) {
  segments = {Segment(stored)};
  Segment& first = segments[0];
  first.forms = std::move(forms);
  first.forms.resize(stored.sources.size());
  for (std::size_t source = 0; source < stored.sources.size(); ++source) {
    const SourceSpec& spec = stored.sources[source];
    const bool is_for_boxes = owner_of(spec, SourceKind::boxes, stored) != nullptr;
    first.histories[source].needs_channels_first =
        !is_for_boxes && !first.forms[source] && spec.shape.size() == 3 &&
        (spec.is_channels_last || seems_channels_last(spec));
  }
  Placer(*this).convert_stored_coordinates();
  schema = first.schema;
}

void StreamDescription::append(const Transformer& transformer) {
  Placer placer(*this);
  const PlacedStep begun = placer.begin(Access::impl(transformer));
  Segment& last = segments.back();
  if (const auto* declaration = begun.as<InputChange>()) {
    if (!std::ranges::all_of(pipeline.transformers(), is_declaration)) {
      fail<UsageError>("{}: it describes the stored data, so it must come first in the pipeline",
                       declaration->name());
    }
    Segment declared = last;
    declaration->declare(*reader, declared.inputs, declared.forms);
    start_from(with_kinds(declared.inputs), declared.forms);
  } else if (begun.as<Gate>() != nullptr) {
    become_sequential(begun.operation->name());
    add_gate(last, begun);
    last.regrouping = grouping();
  } else if (const auto* regrouping = begun.as<Regrouping>()) {
    become_sequential(regrouping->name());
    // Two regroupings are as one, unless the first leaves something out.
    if (last.regrouping && last.regrouping->drop_last) {
      segments.push_back(segment_after(last, schema));
    }
    segments.back().regrouping = regrouping->grouping();
  } else if (const auto step = std::dynamic_pointer_cast<const BatchStep>(begun.operation)) {
    if (reader != nullptr) step->check_data(*reader);
    last.batch_step = {step, begun.occurrence, with_kinds(step->output(schema)), begun.stage};
    segments.push_back(segment_after(last, last.batch_step->output));
  } else {
    placer.place(begun);
  }
  pipeline |= transformer;
  schema = segments.back().regrouped_schema();
}

}  // namespace headrace::detail
