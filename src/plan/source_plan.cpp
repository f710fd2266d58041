#include "src/plan/source_plan.h"

#include <algorithm>
#include <array>

#include "src/base/core/elements.h"
#include "src/base/core/fail.h"
#include "src/image/shape.h"

namespace headrace::detail {
namespace {

Tensor charged_tensor(DType dtype, const Shape& shape, Scratch& scratch) {
  scratch.charge(byte_count(dtype, shape));
  return uninitialised_tensor(dtype, shape);
}

Tensor owned_copy(const ArrayRecord& array, DType dtype, Scratch& scratch) {
  Tensor copy = charged_tensor(dtype, Shape(array.shape.begin(), array.shape.end()), scratch);
  std::copy_n(array.data, copy.bytes().size(), copy.bytes().data());
  return copy;
}

/// A user's function may not keep to what was declared for it.
void check_result(const PlacedStep& placed, const Tensor& result, const PlacedExample& example) {
  const SourceSpec& spec = placed.output;
  if (result.dtype() == spec.dtype && fits(spec.shape, result.shape())) return;
  fail<UsageError>("{}: expected '{}', but {} gave {} {}; declare its dtype and shape",
                   placed.step->name(), to_string(spec), example.origin(),
                   to_string(result.dtype()), shape_text(result.shape()));
}

/// A result whose size is known is counted before it is made; any other, as soon as it is.
Tensor apply_plainly(const PlacedStep& placed, Tensor input, const PlacedExample& example,
                     Workspace& workspace) {
  const auto* geometric = dynamic_cast<const GeometricStep*>(placed.step.get());
  if (geometric != nullptr && geometric->needs_equal_sizes()) {
    workspace.mask_sizes.check(placed, image_size(input.shape()));
  }
  Scratch& scratch = workspace.scratch;
  const bool known = !placed.output.is_ragged();
  if (known) scratch.charge(byte_count(placed.output.dtype, placed.output.shape));
  Tensor result = placed.step->apply(std::move(input), {example, placed.occurrence, placed.input});
  check_result(placed, result, example);
  if (!known) scratch.charge(result.bytes().size());
  return result;
}

}  // namespace

SourcePlan::SourcePlan(const SourceSpec& stored, std::span<const PlacedStep> chain,
                       NextRead next_read)
    : output_(chain.empty() ? stored : chain.back().output),
      is_ragged_(output_.is_ragged()),
      dense_bytes_(is_ragged_ ? 0 : byte_count(output_.dtype, output_.shape)),
      record_step_(chain.empty() ? nullptr : dynamic_cast<const RecordStep*>(chain[0].step.get())),
      first_stage_(chain.empty() ? read_stage : chain[0].stage) {
  if (record_step_ != nullptr) return;
  // Only a fused pass decodes, and any source of bytes may be stored encoded.
  bool must_fuse = stored.dtype == DType::uint8;
  while (must_fuse || !chain.empty()) {
    const SourceSpec& input = must_fuse ? stored : chain[0].input;
    const std::size_t fused = input.dtype == DType::uint8 ? FusedPass::reach(chain) : 0;
    if (std::exchange(must_fuse, false) || fused > 0) {
      passes_.emplace_back(FusedPass(input, chain.first(fused)));
      chain = chain.subspan(fused);
      if (chain.empty()) std::get<FusedPass>(passes_.back()).set_next_read(next_read);
      continue;
    }
    // A slot in a dense batch already has the final shape.
    const bool is_reshape = dynamic_cast<const ReshapeStep*>(chain[0].step.get()) != nullptr;
    if (is_ragged_ || !is_reshape || chain.size() > 1) passes_.emplace_back(chain.data());
    chain = chain.subspan(1);
  }
}

bool SourcePlan::has_plain_steps() const {
  return std::ranges::any_of(
      passes_, [](const Pass& pass) { return std::holds_alternative<const PlacedStep*>(pass); });
}

void SourcePlan::run(Record record, const PlacedExample& example, Workspace& workspace,
                     Destination destination) const {
  if (record_step_ != nullptr) {
    const auto bytes = std::as_bytes(record_step_->convert(record, example, workspace.scratch));
    workspace.laps.charge(first_stage_);
    return copy_out({bytes.data(), std::array{std::ssize(bytes)}}, destination);
  }
  // The latest pass's result, which `record` then points into.
  std::optional<Tensor> held;
  for (const Pass& pass : passes_) {
    if (const auto* fused = std::get_if<FusedPass>(&pass)) {
      if (&pass == &passes_.back()) return fused->run(record, example, workspace, destination);
      Tensor result;
      fused->run(record, example, workspace, [&](const Shape& shape) {
        result = charged_tensor(fused->output().dtype, shape, workspace.scratch);
        return result.bytes().data();
      });
      held = std::move(result);
    } else {
      const PlacedStep& placed = *std::get<const PlacedStep*>(pass);
      if (!held)
        held = owned_copy(std::get<ArrayRecord>(record), placed.input.dtype, workspace.scratch);
      held = apply_plainly(placed, std::move(*held), example, workspace);
      workspace.laps.charge(placed.stage);
    }
    record = ArrayRecord{held->bytes().data(), held->shape()};
  }
  copy_out(std::get<ArrayRecord>(record), destination);
}

Window SourcePlan::window_for(Size stored, int orientation, const PlacedExample& example,
                              Route& route) const {
  if (passes_.empty()) return Window::whole(stored);
  return std::get<FusedPass>(passes_.front()).window_for(stored, orientation, example, route);
}

std::optional<ByteTable> SourcePlan::take_table() {
  auto* last = passes_.empty() ? nullptr : std::get_if<FusedPass>(&passes_.back());
  std::optional<ByteTable> table = last != nullptr ? last->take_table() : std::nullopt;
  if (table) output_.dtype = DType::uint8;
  return table;
}

void SourcePlan::copy_out(const ArrayRecord& array, Destination destination) const {
  if (!is_ragged_) {
    std::copy_n(array.data, dense_bytes_, destination(output_.shape));
    return;
  }
  const Shape shape(array.shape.begin(), array.shape.end());
  std::copy_n(array.data, byte_count(output_.dtype, shape), destination(shape));
}

std::string SourcePlan::describe() const {
  std::string text;
  for (const Pass& pass : passes_) {
    if (!text.empty()) text += ", then ";
    const auto* fused = std::get_if<FusedPass>(&pass);
    text += fused != nullptr ? fused->describe() : std::get<const PlacedStep*>(pass)->step->name();
  }
  return text.empty() ? "copy" : text;
}

}  // namespace headrace::detail
