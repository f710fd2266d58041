#include <utility>

#include "src/base/core/access.h"
#include "src/base/core/elements.h"
#include "training/model/layers/axis_mlp.h"
#include "training/model/layers/text.h"
#include "training/model/operation.h"
#include "training/model/planner.h"

namespace headrace {
namespace detail {
namespace {

/// It reads only an input, which needs no gradient.
class PatchesOperation final : public LayerOperation {
 public:
  explicit PatchesOperation(const PatchCut& cut) : cut_(cut) {}

  void forward(const NodePass& pass) const override {
    pass.backend().grids().cut_patches(cut_, pass.input(), pass.output());
  }

 private:
  PatchCut cut_;
};

PatchCut cut_for(const SourceSpec& images, int size) {
  Shape shape = images.shape;
  if (shape.size() != 2 && shape.size() != 3) {
    fail<UsageError>("trainer: patches are cut from images, but the data has {}{}",
                     to_string(images),
                     shape.size() == 1 ? "; leave flatten out of the pipeline" : "");
  }
  if (!std::in_range<std::int32_t>(element_count(shape))) {
    fail<UsageError>("trainer: patches are cut from at most 2^31 values, not {}",
                     to_string(images));
  }
  if (shape.size() == 2) {
    shape = with_rows(1, shape);
  } else if (images.is_channels_last) {
    shape = {shape[2], shape[0], shape[1]};
  }
  if (shape[1] % size != 0 || shape[2] % size != 0) {
    fail<UsageError>(
        "trainer: patches of {0}x{0} do not fill images of {1}x{2}; resize or crop them to a "
        "multiple of {0}, or choose another size of patch",
        size, shape[1], shape[2]);
  }
  const auto narrow = [](std::int64_t length) { return static_cast<std::uint32_t>(length); };
  return {narrow(shape[0]), narrow(shape[1]), narrow(shape[2]), narrow(size),
          images.is_channels_last};
}

std::size_t plan_patches(const PatchOptions& options, Planner& planner, const PlannedLayer& layer) {
  const std::size_t input = layer.inputs[0].node;
  const PatchCut cut =
      cut_for(planner.source(*planner.node(input).source).take_as_image(), options.size);
  const std::size_t place = planner.add_after(input, std::make_shared<PatchesOperation>(cut));
  planner.node(place).patches = cut.grid().patches;
  if (options.width == 0) return place;
  const Shape shape = {options.width, cut.channels, cut.size, cut.size};
  return plan_line_layer(planner, {place, true}, {layer.name, DenseAxis::channels, shape, true});
}

}  // namespace

Layer read_patches(const LayerCall& call) {
  return layers::patches(*call.before, {call.arguments.integer("size", PatchOptions().size),
                                        call.arguments.integer("width", 0), call.word("name")});
}

}  // namespace detail

Layer layers::patches(const Layer& images, const PatchOptions& options) {
  using namespace detail;
  if (options.size < 1)
    fail<UsageError>("patches: the size must be at least 1, not {}", options.size);
  check_width("patches", options.width);
  if (Access::impl(images)->spec.call != "input") {
    fail<UsageError>("patches: it must come straight after input(...), not after {}",
                     Access::impl(images)->spec.call);
  }
  std::vector<std::string> arguments = {std::to_string(options.size)};
  if (options.width > 0) arguments.push_back(fmt::format("width={}", options.width));
  return linked({.call = "patches",
                 .arguments = arguments,
                 .name = options.name,
                 .plan = std::bind_front(plan_patches, options)},
                {images});
}

}  // namespace headrace
