// Takes panels through the layers of an `AxisMlp`, and back. Highway includes this once for each
// instruction set.

#if defined(HEADRACE_AXIS_MLP_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef HEADRACE_AXIS_MLP_INL_H
#undef HEADRACE_AXIS_MLP_INL_H
#else
#define HEADRACE_AXIS_MLP_INL_H
#endif

#include <algorithm>
#include <cstddef>

#include <hwy/highway.h>

#include "training/backend/cpu/epilogues-inl.h"
#include "training/backend/cpu/panels-inl.h"
#include "training/backend/cpu/small_products-inl.h"

HWY_BEFORE_NAMESPACE();
namespace headrace::detail::HWY_NAMESPACE {

inline Tile whole_panel(const float* panel, std::size_t rows) {
  return {panel, panel_width, {0, rows}, {0, panel_width}, panel_width};
}

/// Adds the bias to the hidden layer's sums, and gives their activations and then their slopes.
HWY_NOINLINE HWY_FLATTEN inline void activate_panel(const AxisMlp& mlp, const float* sums,
                                                    float* kept) {
  with_activation(mlp.activation, [&](auto activation) HWY_ATTR {
    const Tile tile = whole_panel(sums, mlp.hidden.weight.rows);
    float* slopes = kept + tile.rows.end * panel_width;
    for (std::size_t row = 0; row < tile.rows.end; ++row) {
      const float bias = mlp.hidden.bias != nullptr ? mlp.hidden.bias[row] : 0;
      for_each_sum(tile.only_row(row), [=](float sum, std::size_t place, auto...) HWY_ATTR {
        const float output = activated<activation.value>(sum + bias);
        const float saved = slope_needs_sums(activation.value) ? sum + bias : output;
        slopes[place] = through_slope<activation.value>(1, saved);
        kept[place] = output;
      });
    }
  });
}

inline void multiply_panel(const float* factors, std::size_t rows, float* panel) {
  for (std::size_t place = 0; place < rows * panel_width; place += lanes) {
    hn::Store(hn::Mul(hn::Load(tag, panel + place), hn::Load(tag, factors + place)), tag,
              panel + place);
  }
}

/// Adds each row of a panel to a vector of `sums`.
inline void add_panel_rows(const float* panel, std::size_t rows, float* sums) {
  for (std::size_t row = 0; row < rows; ++row) {
    Vector sum = hn::Load(tag, sums + row * lanes);
    for (std::size_t column = 0; column < panel_width; column += lanes) {
      sum = hn::Add(sum, hn::Load(tag, panel + row * panel_width + column));
    }
    hn::Store(sum, tag, sums + row * lanes);
  }
}

/// A panel of the hidden activations, and then one of their slopes.
inline float* kept_of(const AxisMlpTask& task, std::size_t panel) {
  return task.mlp.kept + 2 * panel * task.layout.hidden * panel_width;
}

/// Lists the next panel's input and kept values. This thread is likely to get that panel, even if
/// it is another task's.
inline void list_next_panel(const AxisMlpTask& task, std::size_t panel, LinesToFetch& lines) {
  if (panel + 1 == task.layout.panels) return;
  list_panel(PanelPlaces(task, panel + 1, task.layout.inputs), task.input.data, lines);
  lines.add(kept_of(task, panel + 1),
            2 * task.layout.hidden * panel_width / LinesToFetch::floats_in_line);
}

inline void axis_mlp(const AxisMlpTask& task, float* output) {
  const AxisMlp& mlp = task.mlp;
  const AxisMlpLayout& layout = task.layout;
  float* inputs = task.scratch + layout.input_panel;
  float* hidden = task.scratch + layout.hidden_panel;
  float* outputs = task.scratch + layout.output_panel;
  for (std::size_t panel = task.panels.begin; panel < task.panels.end; ++panel) {
    const PanelPlaces output_places(task, panel, layout.outputs);
    LinesToFetch upcoming;
    list_panel(output_places, output, upcoming);
    list_next_panel(task, panel, upcoming);

    fill_input_panel(task, PanelPlaces(task, panel, layout.inputs), inputs);
    if (mlp.has_hidden()) {
      multiply_small({mlp.hidden.weight, inputs, panel_width, Write::replace, hidden}, upcoming);
      activate_panel(mlp, hidden, kept_of(task, panel));
    }
    const float* before = mlp.has_hidden() ? kept_of(task, panel) : inputs;
    multiply_small({mlp.last.weight, before, panel_width, Write::replace, outputs}, upcoming);
    empty_panel(output_places, outputs, mlp.last.bias, mlp.adds_input ? task.input.data : nullptr,
                {output});
  }
}

/// Lanes without an example have a gradient of zero throughout, and so add nothing to `sums`.
inline void axis_mlp_gradients(const AxisMlpTask& task, const float* from, GradientPlace to,
                               float* sums) {
  const AxisMlp& mlp = task.mlp;
  const AxisMlpLayout& layout = task.layout;
  float* inputs = task.scratch + layout.input_panel;
  float* outputs = task.scratch + layout.output_panel;
  float* transposed = task.scratch + layout.transposed_panel;
  const ConstMatrix first_weight = mlp.has_hidden() ? mlp.hidden.weight : mlp.last.weight;
  float* first_gradient = mlp.has_hidden() ? task.scratch + layout.hidden_panel : outputs;
  std::fill_n(sums, layout.sums_size, 0);
  for (std::size_t panel = task.panels.begin; panel < task.panels.end; ++panel) {
    const PanelPlaces input_places(task, panel, layout.inputs);
    LinesToFetch upcoming;
    list_panel(input_places, to.values, upcoming);
    list_next_panel(task, panel, upcoming);
    list_panel(PanelPlaces(task, panel + 1, layout.outputs), from, upcoming);
    // Adds `left` times the transpose of `right` to a weight's gradient.
    const auto add_to_weight = [&](const float* left, const float* right, std::size_t columns,
                                   std::size_t weight) HWY_ATTR {
      transpose_panel(right, columns, transposed);
      multiply_small({ConstMatrix::row_major(left, first_weight.rows, panel_width), transposed,
                      columns, Write::add, sums + weight},
                     upcoming);
    };

    fill_panel(PanelPlaces(task, panel, layout.outputs), from, outputs);
    if (mlp.has_hidden()) {
      add_panel_rows(outputs, layout.outputs, sums + layout.second_bias);
      multiply_small(
          {mlp.last.weight.transposed(), outputs, panel_width, Write::replace, first_gradient},
          upcoming);
      const float* kept = kept_of(task, panel);
      multiply_panel(kept + layout.hidden * panel_width, layout.hidden, first_gradient);
      add_to_weight(kept, outputs, layout.padded_outputs, layout.second_weight);
    }
    fill_input_panel(task, input_places, inputs);
    add_panel_rows(first_gradient, first_weight.rows, sums + layout.first_bias);
    add_to_weight(first_gradient, inputs, layout.padded_inputs, layout.first_weight);
    if (!to.is_wanted()) continue;
    multiply_small({first_weight.transposed(), first_gradient, panel_width, Write::replace, inputs},
                   upcoming);
    const bool adds_gradient = mlp.adds_input && !mlp.has_norm();
    empty_panel(input_places, inputs, nullptr, adds_gradient ? from : nullptr, to);
  }
}

}  // namespace headrace::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
