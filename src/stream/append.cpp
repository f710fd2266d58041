// Gives each kind of operation its place in a stream's segments.

#include <algorithm>

#include "src/base/core/access.h"
#include "src/base/core/named.h"
#include "src/stream/description.h"

namespace headrace::detail {
namespace {

struct Placement {
  std::uint64_t occurrence;
  std::size_t stage;
};

void add_step(Segment& segment, const std::shared_ptr<const Step>& step, Placement place) {
  // Any other step may give the examples of a batch different shapes.
  const bool keeps_padding = dynamic_cast<const PointwiseStep*>(step.get()) != nullptr ||
                             dynamic_cast<const ReshapeStep*>(step.get()) != nullptr;
  for (const std::size_t source : step->select(segment.schema)) {
    SourceSpec& spec = segment.schema.sources[source];
    const bool was_padded = std::exchange(spec.is_padded, false);
    std::vector<PlacedStep>& steps = segment.chains[source].steps;
    if (!steps.empty()) step->check_after(*steps.back().step);
    steps.push_back({step, place.occurrence, spec, step->output(spec), place.stage});
    spec = steps.back().output;
    spec.is_padded = was_padded && keeps_padding;
  }
}

void add_gate(Segment& segment, const std::shared_ptr<const Gate>& gate, Placement place) {
  std::vector<Chain> chains;
  for (const std::size_t source : gate->select(segment.schema)) {
    chains.push_back(segment.chains[source]);
  }
  segment.gates.push_back({gate, std::move(chains), place.stage});
}

void choose_sources(Segment& segment, const SourceChoice& choice) {
  const std::vector<std::optional<std::string>> names = choice.names(segment.schema);
  Schema schema;
  std::vector<Chain> chains;
  for (std::size_t source = 0; source < names.size(); ++source) {
    if (!names[source]) continue;
    if (schema.contains(*names[source])) {
      fail<UsageError>("{}: two sources would be called '{}'", choice.name(), *names[source]);
    }
    schema.sources.emplace_back(segment.schema.sources[source]).name = *names[source];
    chains.emplace_back(segment.chains[source]).name = *names[source];
    // The classes describe `targets`, and mean nothing for another source that takes its name.
    if (*names[source] == "targets" && segment.chains[source].name == "targets") {
      schema.classes = segment.schema.classes;
    }
  }
  segment.schema = std::move(schema);
  segment.chains = std::move(chains);
}

}  // namespace

void StreamDescription::append(const Transformer& transformer) {
  const std::shared_ptr<const Operation>& operation = Access::impl(transformer);
  const auto same_name = [&](const Transformer& earlier) {
    return Access::impl(earlier)->name() == operation->name();
  };
  const Placement place{
      static_cast<std::uint64_t>(std::ranges::count_if(pipeline.transformers(), same_name)),
      stages.size()};
  pipeline |= transformer;
  stages.push_back(operation->name());

  Segment& last = segments.back();
  if (const auto step = std::dynamic_pointer_cast<const Step>(operation)) {
    add_step(last, step, place);
  } else if (const auto gate = std::dynamic_pointer_cast<const Gate>(operation)) {
    become_sequential(gate->name());
    add_gate(last, gate, place);
    last.regrouping = grouping();
  } else if (const auto* choice = dynamic_cast<const SourceChoice*>(operation.get())) {
    choose_sources(last, *choice);
  } else if (const auto* regrouping = dynamic_cast<const Regrouping*>(operation.get())) {
    become_sequential(regrouping->name());
    // Two regroupings are as one, unless the first leaves something out.
    if (last.regrouping && last.regrouping->drop_last) segments.emplace_back(schema);
    segments.back().regrouping = regrouping->grouping();
  } else {
    const auto batch_step = std::dynamic_pointer_cast<const BatchStep>(operation);
    const Schema output = batch_step->output(schema);
    last.batch_step = {batch_step, place.occurrence, output, place.stage};
    segments.emplace_back(output);
  }
  schema = segments.back().regrouped_schema();
}

}  // namespace headrace::detail
