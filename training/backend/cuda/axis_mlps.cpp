#include "training/backend/cuda/axis_mlps.h"

namespace headrace::detail::gpu {
namespace {

/// A view of the grid whose lines along the MLP's axis have `length` values.
AxisView view_along(const AxisMlp& mlp, std::size_t length, std::size_t examples) {
  if (mlp.axis == DenseAxis::channels) return {mlp.grid.patches, length, examples};
  return {1, length, mlp.grid.channels * examples};
}

}  // namespace

void AxisMlps::forward(const AxisMlp& mlp, ConstMatrix input, float* output) {
  const float* values = first_input(mlp, input);
  if (mlp.has_hidden()) {
    const AxisView view = view_along(mlp, mlp.hidden.weight.rows, input.columns);
    float* activations = mlp.kept + view.size();
    multiply(mlp.hidden.weight, values, view, {mlp.kept});
    queue_.launch(
        FinishLinesKernel{view, mlp.kept, mlp.hidden.bias, mlp.activation, nullptr, activations});
    values = activations;
  }
  const AxisView view = view_along(mlp, mlp.last.weight.rows, input.columns);
  multiply(mlp.last.weight, values, view, {output});
  queue_.launch(FinishLinesKernel{view, output, mlp.last.bias, Activation::none,
                                  mlp.adds_input ? input.data : nullptr, output});
}

void AxisMlps::backward(const AxisMlp& mlp, ConstMatrix input, const float* from,
                        const AxisMlpGradients& to) {
  const std::size_t size = input.rows * input.columns;
  const LineLayer& first = mlp.has_hidden() ? mlp.hidden : mlp.last;
  const AxisView first_view = view_along(mlp, first.weight.rows, input.columns);
  const float* first_gradient = from;
  if (mlp.has_hidden()) {
    const float* activations = mlp.kept + first_view.size();
    float* gradient = hidden_gradient_.at_least(queue_.context(), first_view.size());
    to_parameters(mlp.last, activations, view_along(mlp, mlp.last.weight.rows, input.columns), from,
                  to.last);
    multiply(mlp.last.weight.transposed(), from, first_view, {gradient});
    const Slope slope{mlp.activation, slope_needs_sums(mlp.activation) ? mlp.kept : activations};
    queue_.launch(SlopeKernel{slope, gradient, first_view.size()});
    first_gradient = gradient;
  }
  to_parameters(first, first_input(mlp, input), first_view, first_gradient,
                mlp.has_hidden() ? to.hidden : to.last);

  const AxisView input_view = view_along(mlp, first.weight.columns, input.columns);
  if (mlp.has_norm()) {
    float* gradient = normalized_.at_least(queue_.context(), size);
    multiply(first.weight.transposed(), first_gradient, input_view, {gradient});
    carry_through_norm(mlp.norm, input, gradient, mlp.adds_input ? from : nullptr,
                       {to.input, to.norm.weight, to.norm.bias});
  } else if (to.input.is_wanted()) {
    multiply(first.weight.transposed(), first_gradient, input_view, to.input);
    if (mlp.adds_input)
      queue_.launch(SpreadKernel{from, size, 1, 1, {to.input.values, Write::add}});
  }
}

void AxisMlps::carry_through_norm(const LayerNorm& norm, ConstMatrix input, const float* from,
                                  const float* addend, const NormGradients& to) const {
  queue_.launch(LayerNormParametersKernel{norm, input, from, to});
  if (to.input.is_wanted())
    queue_.launch(LayerNormInputKernel{norm, input, from, addend, to.input});
}

const float* AxisMlps::first_input(const AxisMlp& mlp, ConstMatrix input) {
  if (!mlp.has_norm()) return input.data;
  float* normalized = normalized_.at_least(queue_.context(), input.rows * input.columns);
  queue_.launch(LayerNormKernel{mlp.norm, input, normalized});
  return normalized;
}

void AxisMlps::multiply(ConstMatrix weight, const float* input, const AxisView& view,
                        GradientPlace to) const {
  products_.multiply_each({view.groups, 0, weight.columns * view.run, view.length * view.run},
                          weight, ConstMatrix::row_major(input, weight.columns, view.run), to.write,
                          Matrix::row_major(to.values, view.length, view.run));
}

void AxisMlps::to_parameters(const LineLayer& layer, const float* input, const AxisView& view,
                             const float* from, const LineLayerGradients& to) {
  if (to.bias.is_wanted()) queue_.launch(LineBiasGradientKernel{view, from, to.bias});
  if (!to.weight.is_wanted()) return;
  const std::size_t inputs = layer.weight.columns;
  const std::size_t size = view.length * inputs;
  float* shares = shares_.at_least(queue_.context(), view.groups * size);
  products_.multiply_each({view.groups, view.length * view.run, inputs * view.run, size},
                          ConstMatrix::row_major(from, view.length, view.run),
                          ConstMatrix::row_major(input, inputs, view.run).transposed(),
                          Write::replace, Matrix::row_major(shares, view.length, inputs));
  queue_.launch(SumColumnsKernel{ConstMatrix::row_major(shares, view.groups, size), 1, to.weight});
}

}  // namespace headrace::detail::gpu
