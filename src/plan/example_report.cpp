// What an `ExamplePlan` can tell of itself, for the profile and the trainer.

#include <algorithm>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "src/base/core/elements.h"
#include "src/base/text/escape.h"
#include "src/image/shape.h"
#include "src/plan/example_plan.h"

namespace headrace::detail {
namespace {

/// Steps that are carried out as one, or a single step that runs plainly.
struct Pass {
  std::vector<const PlannedStep*> steps{};
  bool is_fused = true;
  /// The channels of the bytes that a fused pass starts from.
  std::int64_t channels = 0;
  Deferred deferred{};
};

/// The passes for an example that takes every branch, and finds nothing in the cache.
std::vector<Pass> cut_into_passes(std::span<const PlannedStep* const> steps) {
  std::vector<Pass> passes;
  for (const PlannedStep* step : steps) {
    if (step->placed == nullptr || step->placed->action == Action::copy) continue;
    const bool joins = !passes.empty() && passes.back().is_fused &&
                       passes.back().deferred.admits(*step, passes.back().channels);
    if (!joins) {
      const SourceSpec& input = step->placed->input;
      Pass& pass = passes.emplace_back(Pass{.channels = channels_of(input.shape)});
      pass.is_fused = input.dtype == DType::uint8 && pass.deferred.admits(*step, pass.channels);
    }
    passes.back().steps.push_back(step);
    passes.back().deferred.add(*step);
  }
  return passes;
}

std::string passes_text(std::span<const PlannedStep* const> steps) {
  std::vector<std::string> texts;
  std::optional<std::size_t> last_part;
  for (const Pass& pass : cut_into_passes(steps)) {
    std::vector<std::string> names;
    for (const PlannedStep* step : pass.steps) {
      const PlacedStep& placed = *step->placed;
      if (placed.operation == nullptr || placed.action == Action::restore_padding) continue;
      if (placed.operation->is_part() && std::exchange(last_part, placed.stage) == placed.stage)
        continue;
      names.push_back((placed.branch ? "maybe " : "") + placed.operation->name());
    }
    if (names.empty()) continue;
    texts.push_back(pass.is_fused ? fmt::format("fused({})", fmt::join(names, " | ")) : names[0]);
  }
  return texts.empty() ? "copy" : fmt::format("{}", fmt::join(texts, ", then "));
}

bool is_cache_place(const PlannedStep* step) {
  return step->placed == nullptr;
}

}  // namespace

std::vector<const PlannedStep*> ExamplePlan::steps_for(std::size_t output) const {
  std::vector<const PlannedStep*> found;
  std::size_t slot = outputs_[output].slot;
  for (std::size_t index = steps_.size(); index-- > 0;) {
    const PlacedStep* placed = steps_[index].placed;
    if (placed != nullptr ? placed->result_in(slot) == nullptr : steps_[index].slot != slot)
      continue;
    found.push_back(&steps_[index]);
    if (placed != nullptr && placed->action == Action::copy) slot = *placed->from;
  }
  std::ranges::reverse(found);
  return found;
}

bool ExamplePlan::has_plain_steps() const {
  return std::ranges::any_of(steps_, [](const PlannedStep& step) {
    if (step.placed == nullptr || step.placed->action == Action::copy) return false;
    if (step.fusion == Fusion::moves) return step.placed->input.dtype != DType::uint8;
    return step.fusion == Fusion::none && step.placed->as<RecordStep>() == nullptr;
  });
}

std::optional<ByteTable> ExamplePlan::byte_table(std::size_t output) const {
  const SourceSpec& spec = outputs_[output].spec;
  const std::vector<const PlannedStep*> steps = steps_for(output);
  const std::vector<Pass> passes = cut_into_passes(steps);
  if (passes.empty() || spec.dtype != DType::float32 || !spec.has_fixed_shape()) return {};
  const Pass& last = passes.back();
  if (!last.is_fused || last.deferred.lookup == nullptr) return {};

  // Every example must end with that table still to be applied, and with nothing else.
  const PlannedStep* first = last.deferred.lookup;
  while (first->extends != nullptr) first = first->extends;
  const auto is_uncertain = [](const PlannedStep* step) {
    return step->placed->branch && step->fusion != Fusion::moves;
  };
  if (std::ranges::any_of(last.steps, is_uncertain)) return {};
  if (std::any_of(std::ranges::find(steps, first), steps.end(), is_cache_place)) return {};
  const bool interleaves = last.deferred.interleaving != nullptr;
  return ByteTable{last.deferred.lookup->table->values(),
                   interleaves ? 1 : element_count(spec.shape) / last.channels};
}

std::string ExamplePlan::describe(std::size_t output) const {
  const std::vector<const PlannedStep*> steps = steps_for(output);
  const std::optional<std::size_t> slot = segment_->input_of(outputs_[output].slot);
  const auto input = slot ? std::ranges::find(inputs_, *slot, &PlanInput::slot) : inputs_.end();
  const std::string name = printable_text(outputs_[output].spec.name) + ": ";
  if (input == inputs_.end() || (input->record_cache == nullptr && input->array_cache == nullptr)) {
    return name + passes_text(steps);
  }

  const auto place = std::ranges::find_if(steps, is_cache_place);
  if (input->record_cache == nullptr || place == steps.end() ||
      !input->record_cache->prefers_prefix()) {
    return name + "cache, then " + passes_text(steps);
  }
  return name + passes_text({steps.begin(), place}) + ", then cache, then " +
         passes_text({place, steps.end()});
}

}  // namespace headrace::detail
