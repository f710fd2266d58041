#include "src/stream/segment.h"

#include <algorithm>
#include <numeric>

#include "src/base/core/named.h"

namespace headrace::detail {
namespace {

/// The elements that one element of a padded source's mask stands for, or 0 if they are scattered.
std::int64_t padding_run(const Shape& shape) {
  const auto first = std::ranges::find(shape, varying);
  const auto after = std::find_if(first, shape.end(), [](auto axis) { return axis != varying; });
  if (std::find(after, shape.end(), varying) != shape.end()) return 0;
  return std::accumulate(after, shape.end(), std::int64_t{1}, std::multiplies());
}

}  // namespace

const SourceSpec* PlacedStep::result_in(std::size_t other_slot) const {
  if (action == Action::choose) return nullptr;
  if (action != Action::apply_to_example) return slot == other_slot ? &output : nullptr;
  const auto found = std::ranges::find(results, other_slot, &SlotSpec::slot);
  return found != results.end() ? &found->spec : nullptr;
}

Segment::Segment(const Schema& input) : inputs(input), forms(input.sources.size()), schema(input) {
  for (SourceSpec& spec : inputs.sources) {
    // Steps see one example at a time, and to them a padded source varies like any other.
    spec.is_padded = false;
    histories.push_back({.slot = slot_count++, .holds_bytes = spec.dtype == DType::uint8});
  }
}

void Segment::take_histories_from(const Segment& earlier) {
  const std::optional<double> filling =
      earlier.batch_step ? earlier.batch_step->step->padding_value() : std::nullopt;
  for (std::size_t source = 0; source < histories.size(); ++source) {
    const SourceSpec& spec = schema.sources[source];
    const SourceSpec* old = find_named(earlier.schema.sources, spec.name);
    if (old == nullptr) continue;
    const SourceHistory& past = earlier.histories[old - earlier.schema.sources.data()];
    SourceHistory& history = histories[source];
    history.holds_bytes = past.holds_bytes;
    history.needs_channels_first = past.needs_channels_first;

    const SourceSpec* mask = find_named(schema.sources, padding_mask_name(spec.name));
    if (mask == nullptr) continue;
    history.padding = past.padding;
    if (filling && !earlier.schema.contains(mask->name)) {
      history.padding = {.value = *filling, .run = padding_run(spec.shape)};
    }
    if (history.padding) history.padding->mask_slot = mask - schema.sources.data();
  }
}

std::vector<SlotSpec> Segment::outputs() const {
  std::vector<SlotSpec> result;
  result.reserve(histories.size());
  for (std::size_t source = 0; source < histories.size(); ++source) {
    result.push_back({histories[source].slot, schema.sources[source]});
  }
  return result;
}

std::vector<const PlacedStep*> Segment::steps_for(std::size_t slot) const {
  std::vector<const PlacedStep*> found;
  for (std::size_t number = steps.size(); number-- > 0;) {
    const PlacedStep& step = steps[number];
    if (step.result_in(slot) == nullptr) continue;
    found.push_back(&step);
    if (step.action == Action::copy) slot = *step.from;
  }
  std::ranges::reverse(found);
  return found;
}

std::optional<std::size_t> Segment::input_of(std::size_t slot) const {
  const std::vector<const PlacedStep*> own = steps_for(slot);
  const auto copy = std::ranges::find(own, Action::copy, &PlacedStep::action);
  if (copy != own.end()) slot = *(*copy)->from;
  return slot < inputs.sources.size() ? std::optional(slot) : std::nullopt;
}

Schema Segment::regrouped_schema() const {
  Schema result = schema;
  if (!regrouping || regrouping->batch_size == 1) return result;
  for (SourceSpec& spec : result.sources) spec.is_padded = false;
  return result;
}

}  // namespace headrace::detail
