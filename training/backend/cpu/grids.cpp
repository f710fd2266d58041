#include "training/backend/cpu/grids.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace headrace::detail {
namespace {

/// Each share of a gradient must be cleared and added, which a task's work should outweigh.
constexpr std::size_t fewest_panels_for_a_share = 8;
constexpr std::size_t most_shares = 64;

/// In floats, for all shares together; wide layers get fewer, but at least four.
constexpr std::size_t room_for_shares = 1 << 24;

struct LoneThread {
  static std::size_t first() { return 0; }
  static std::size_t step() { return 1; }
  static double sum(double value) { return value; }
};

void put_matrix(ConstMatrix sums, GradientPlace to) {
  for (std::size_t row = 0; row < sums.rows; ++row) {
    for (std::size_t column = 0; column < sums.columns; ++column) {
      to.put(row * sums.columns + column, *sums.at(row, column));
    }
  }
}

void put_row_sums(ConstMatrix sums, GradientPlace to) {
  for (std::size_t row = 0; row < sums.rows; ++row) {
    to.put(row, std::accumulate(sums.at(row, 0), sums.at(row, sums.columns), 0.0F));
  }
}

}  // namespace

AxisMlpLayout::AxisMlpLayout(const AxisMlp& mlp, std::size_t examples, std::size_t lanes,
                             std::size_t panel_width)
    : panels(parts_in(mlp.grid.lines(mlp.axis) * parts_in(examples, lanes) * lanes, panel_width)),
      inputs(mlp.grid.length(mlp.axis)),
      hidden(mlp.hidden.weight.rows),
      outputs(mlp.last.weight.rows),
      padded_inputs(parts_in(inputs, lanes) * lanes),
      padded_outputs(parts_in(outputs, lanes) * lanes) {
  // Each array has rows to spare, for the tiles that overhang it.
  const auto append = [](std::size_t& size, std::size_t rows, std::size_t columns) {
    return std::exchange(size, size + (rows + tile_rows) * columns);
  };
  input_panel = append(scratch_size, padded_inputs, panel_width);
  hidden_panel = append(scratch_size, hidden, panel_width);
  output_panel = append(scratch_size, padded_outputs, panel_width);
  transposed_panel = append(scratch_size, std::max(padded_inputs, padded_outputs), panel_width);
  const std::size_t first_outputs = mlp.has_hidden() ? hidden : outputs;
  first_weight = append(sums_size, first_outputs, padded_inputs);
  first_bias = append(sums_size, first_outputs, lanes);
  if (!mlp.has_hidden()) return;
  second_weight = append(sums_size, hidden, padded_outputs);
  second_bias = append(sums_size, outputs, lanes);
}

void CpuGrids::cut_patches(const PatchCut& cut, ConstMatrix images, Matrix output) {
  const CpuOperation operation(clock_, Phase::forward);
  const bool is_large = images.rows * images.columns >= fewest_shared_elements;
  const std::size_t parts = parts_in(images.rows, values_to_cut);
  tasks_.run(parts_in(images.columns, example_run) * parts, is_large, [&](std::size_t task) {
    const Stripe run = part_of(images.columns, example_run, task / parts);
    kernels_.grids.cut_patches(cut, images.some_columns(run.begin, run.size()),
                               part_of(images.rows, values_to_cut, task % parts),
                               output.some_columns(run.begin, run.size()));
  });
}

template <typename Kernel>
void CpuGrids::run_panels(const AxisMlp& mlp, const AxisMlpLayout& layout, ConstMatrix input,
                          std::size_t panels_in_task, const Kernel& kernel) {
  float* scratch = scratch_.at_least(tasks_.threads() * layout.scratch_size);
  const std::size_t weights =
      layout.inputs * layout.hidden + layout.outputs * mlp.last.weight.columns;
  const bool is_large = weights * layout.panels * kernels_.panel_width >= fewest_shared_products;
  tasks_.run_in_slots(
      parts_in(layout.panels, panels_in_task), is_large, [&](std::size_t task, std::size_t slot) {
        const Stripe panels = part_of(layout.panels, panels_in_task, task);
        kernel(AxisMlpTask{mlp, layout, input, panels, scratch + slot * layout.scratch_size}, task);
      });
}

void CpuGrids::axis_mlp(const AxisMlp& mlp, ConstMatrix input, float* output) {
  const CpuOperation operation(clock_, Phase::forward);
  if (mlp.has_norm()) normalize(mlp.norm, input, nullptr);
  const AxisMlpLayout layout(mlp, input.columns, kernels_.grids.lanes, kernels_.panel_width);
  run_panels(mlp, layout, input, parts_in(layout.panels, 8 * tasks_.threads()),
             [&](const AxisMlpTask& task, std::size_t /*number*/) {
               kernels_.grids.axis_mlp(task, output);
             });
}

void CpuGrids::axis_mlp_gradients(const AxisMlp& mlp, ConstMatrix input, const float* from,
                                  const AxisMlpGradients& to) {
  const CpuOperation operation(clock_, Phase::backward);
  const std::size_t lanes = kernels_.grids.lanes;
  const AxisMlpLayout layout(mlp, input.columns, lanes, kernels_.panel_width);
  const std::size_t most =
      std::clamp<std::size_t>(room_for_shares / layout.sums_size, 4, most_shares);
  const std::size_t panels_in_task = std::max(
      parts_in(layout.panels, most), fewest_panels_for_a_share * 64 / kernels_.panel_width);
  const std::size_t count = parts_in(layout.panels, panels_in_task);
  float* sums = shares_.at_least(count * layout.sums_size);
  GradientPlace to_input = to.input;
  if (mlp.has_norm()) to_input = {norm_output_gradient_.at_least(input.rows * input.columns)};
  run_panels(mlp, layout, input, panels_in_task, [&](const AxisMlpTask& task, std::size_t number) {
    kernels_.grids.axis_mlp_gradients(task, from, to_input, sums + number * layout.sums_size);
  });
  add_shares(sums, count, layout.sums_size);

  const LineLayerGradients& first = mlp.has_hidden() ? to.hidden : to.last;
  const std::size_t rows = mlp.has_hidden() ? layout.hidden : layout.outputs;
  put_matrix({sums + layout.first_weight, rows, layout.inputs, layout.padded_inputs}, first.weight);
  put_row_sums(ConstMatrix::row_major(sums + layout.first_bias, rows, lanes), first.bias);
  if (mlp.has_hidden()) {
    put_matrix({sums + layout.second_weight, layout.outputs, rows, 1, layout.padded_outputs},
               to.last.weight);
    put_row_sums(ConstMatrix::row_major(sums + layout.second_bias, layout.outputs, lanes),
                 to.last.bias);
  }
  if (!mlp.has_norm()) return;
  carry_through_norm(mlp.norm, input, to_input.values, mlp.adds_input ? from : nullptr,
                     {to.input, to.norm.weight, to.norm.bias});
}

void CpuGrids::layer_norm(const LayerNorm& norm, ConstMatrix input, float* output) {
  const CpuOperation operation(clock_, Phase::forward);
  normalize(norm, input, output);
}

void CpuGrids::layer_norm_gradients(const LayerNorm& norm, ConstMatrix input, const float* from,
                                    const NormGradients& to) {
  const CpuOperation operation(clock_, Phase::backward);
  carry_through_norm(norm, input, from, nullptr, to);
}

void CpuGrids::normalize(const LayerNorm& norm, ConstMatrix input, float* output) {
  tasks_.run_stripes(norm.grid.patches * parts_in(input.columns, example_run),
                     norm.grid.channels * std::min(input.columns, example_run),
                     [&](Stripe runs) { kernels_.grids.layer_norm(norm, input, runs, output); });
}

void CpuGrids::carry_through_norm(const LayerNorm& norm, ConstMatrix input, const float* from,
                                  const float* addend, const NormGradients& to) {
  const std::size_t channels = norm.grid.channels;
  const std::size_t runs = norm.grid.patches * parts_in(input.columns, example_run);
  const std::size_t runs_in_task = parts_in(runs, most_shares / 2);
  const std::size_t count = parts_in(runs, runs_in_task);
  float* sums = shares_.at_least(most_shares * channels);
  tasks_.run(count, input.rows * input.columns >= fewest_shared_elements, [&](std::size_t task) {
    kernels_.grids.layer_norm_gradients(norm, input, part_of(runs, runs_in_task, task), from,
                                        addend, to.input, sums + task * 2 * channels);
  });
  add_shares(sums, count, 2 * channels);
  put_matrix(ConstMatrix::row_major(sums, 1, channels), to.weight);
  put_matrix(ConstMatrix::row_major(sums + channels, 1, channels), to.bias);
}

void CpuGrids::add_shares(float* shares, std::size_t count, std::size_t size) {
  tasks_.run_stripes(size, count, [&](Stripe places) {
    for (std::size_t share = 1; share < count; ++share) {
      kernels_.finish(AddSums{shares}, ConstMatrix::row_major(shares + share * size, 1, size),
                      {0, 1}, places);
    }
  });
}

void CpuGrids::batch_norm(const BatchNorm& norm, ConstMatrix input, float* output) {
  const CpuOperation operation(clock_, Phase::forward);
  tasks_.run_stripes(norm.grid.channels, 4 * norm.grid.patches * input.columns, [&](Stripe own) {
    for (std::size_t channel = own.begin; channel < own.end; ++channel) {
      normalize_channel(LoneThread(), norm, input, channel, output);
    }
  });
}

void CpuGrids::batch_norm_gradients(const BatchNorm& norm, ConstMatrix input, const float* from,
                                    const BatchNormGradients& to) {
  const CpuOperation operation(clock_, Phase::backward);
  tasks_.run_stripes(norm.grid.channels, 4 * norm.grid.patches * input.columns, [&](Stripe own) {
    for (std::size_t channel = own.begin; channel < own.end; ++channel) {
      channel_gradients(LoneThread(), norm, input, channel, from, to);
    }
  });
}

void CpuGrids::mean_pool(std::size_t patches, const float* input, Matrix output) {
  const CpuOperation operation(clock_, Phase::forward);
  const std::size_t size = output.rows * output.columns;
  const float share = 1.0F / patches;
  tasks_.run_stripes(size, parts_in(patches, 4), [=](Stripe places) {
    std::fill(output.data + places.begin, output.data + places.end, 0);
    for (std::size_t patch = 0; patch < patches; ++patch) {
      for (std::size_t place = places.begin; place < places.end; ++place) {
        output.data[place] += share * input[patch * size + place];
      }
    }
  });
}

void CpuGrids::mean_pool_gradients(std::size_t patches, ConstMatrix from, GradientPlace to) {
  const CpuOperation operation(clock_, Phase::backward);
  const std::size_t size = from.rows * from.columns;
  const float share = 1.0F / patches;
  tasks_.run_stripes(patches, size, [=](Stripe own) {
    for (std::size_t patch = own.begin; patch < own.end; ++patch) {
      for (std::size_t place = 0; place < size; ++place) {
        to.put(patch * size + place, share * from.data[place]);
      }
    }
  });
}

}  // namespace headrace::detail
