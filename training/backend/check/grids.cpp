#include <cmath>
#include <optional>

#include "training/backend/check/derivatives.h"

namespace headrace::detail::check {
namespace {

using Argument = Derivatives::Argument;

/// Large, so that a few values that happen to be alike do not magnify their rounding.
constexpr float trial_epsilon = 0.01F;

struct GridSize {
  Grid grid;
  std::size_t examples;

  std::size_t place(std::size_t patch, std::size_t channel, std::size_t example) const {
    return (patch * grid.channels + channel) * examples + example;
  }

  /// Calls `use(place, patch, channel, example)` for each value.
  template <typename Use>
  void for_each(const Use& use) const {
    for (std::size_t row = 0; row < grid.size(); ++row) {
      for (std::size_t example = 0; example < examples; ++example) {
        use(row * examples + example, row / grid.channels, row % grid.channels, example);
      }
    }
  }
};

/// Either side of a vector, a tile, a panel and a norm's run.
std::vector<GridSize> grid_sizes(const Trial& trial) {
  return trial.cases<GridSize>({{{1, 1}, 2}, {{1, 5}, 3}, {{7, 17}, 19}, {{5, 3}, 131}},
                               {{{9, 8}, 600}});
}

struct PlainMoments {
  Doubles means;
  Doubles variances;
};

/// The moments of each of `groups` equally large groups of the values.
template <typename GroupOf>
PlainMoments plain_moments(const GridSize& size, const Doubles& values, std::size_t groups,
                           const GroupOf& group_of) {
  PlainMoments moments{Doubles(groups), Doubles(groups)};
  const double share = static_cast<double>(groups) / values.size();
  size.for_each([&](std::size_t place, auto... where) {
    moments.means[group_of(where...)] += share * values[place];
  });
  size.for_each([&](std::size_t place, auto... where) {
    const double distance = values[place] - moments.means[group_of(where...)];
    moments.variances[group_of(where...)] += share * distance * distance;
  });
  return moments;
}

/// A norm's parameters, and the room for what it keeps.
struct TrialNorm {
  TrialNorm(Trial& trial, Derivatives& derivatives, const GridSize& grid_size, std::size_t groups)
      : size(grid_size),
        weight(derivatives.add("the norm's weight", size.grid.channels, 1)),
        bias(derivatives.add("the norm's bias", size.grid.channels, 1)),
        means(trial.operand(groups, 1)),
        spreads(trial.operand(groups, 1, trial.noise(groups, 0.5, 2))) {}

  template <typename GroupOf>
  Doubles applied(Doubles values, const PlainMoments& moments, const GroupOf& group_of) const {
    size.for_each(
        [&](std::size_t place, std::size_t patch, std::size_t channel, std::size_t example) {
          const std::size_t group = group_of(patch, channel, example);
          const double deviation = std::sqrt(moments.variances[group] + trial_epsilon);
          const double standardised = (values[place] - moments.means[group]) / deviation;
          values[place] = standardised * weight.plain[channel] + bias.plain[channel];
        });
    return values;
  }

  LayerNorm as_layer_norm() const {
    return {size.grid,         trial_epsilon, weight.value.data(),
            bias.value.data(), means.data(),  spreads.data()};
  }

  Doubles plain_layer_norm(const Doubles& values) const {
    const auto group_of = [&](std::size_t patch, std::size_t /*channel*/, std::size_t example) {
      return patch * size.examples + example;
    };
    return applied(values, plain_moments(size, values, means.values.size(), group_of), group_of);
  }

  GridSize size;
  const Argument& weight;
  const Argument& bias;
  Operand means;
  Operand spreads;
};

void check_layer_norm(Trial& trial, const GridSize& size, Write write) {
  Derivatives derivatives(trial, write);
  const Argument& input = derivatives.add("its input", size.grid.size(), size.examples);
  const TrialNorm norm(trial, derivatives, size, size.grid.patches * size.examples);
  const Operand output = trial.operand(size.grid.size(), size.examples);
  const Operand from = trial.operand(size.grid.size(), size.examples);
  GridOperations& grids = trial.backend().grids();
  grids.layer_norm(norm.as_layer_norm(), input.value.matrix, output.data());
  grids.layer_norm_gradients(norm.as_layer_norm(), input.value.matrix, from.data(),
                             {input.place, norm.weight.place, norm.bias.place});
  derivatives.expect("layer_norm", output, from,
                     [&] { return norm.plain_layer_norm(input.plain); });
}

void check_batch_norm(Trial& trial, const GridSize& size, Write write, bool measures) {
  const std::size_t channels = size.grid.channels;
  Derivatives derivatives(trial, write);
  const Argument& input = derivatives.add("its input", size.grid.size(), size.examples);
  const TrialNorm norm(trial, derivatives, size, channels);
  const Operand output = trial.operand(size.grid.size(), size.examples);
  const Operand from = trial.operand(size.grid.size(), size.examples);
  const Operand mean = trial.operand(channels, 1);
  const Operand variance = trial.operand(channels, 1);
  const BatchNorm view{
      size.grid, trial_epsilon,     norm.weight.value.data(), norm.bias.value.data(),
      measures,  norm.means.data(), norm.spreads.data()};
  GridOperations& grids = trial.backend().grids();
  grids.batch_norm(view, input.value.matrix, output.data());
  grids.batch_norm_gradients(
      view, input.value.matrix, from.data(),
      {{input.place, norm.weight.place, norm.bias.place}, {mean.data()}, {variance.data()}, -0.5});

  const auto group_of = [](std::size_t /*patch*/, std::size_t channel, std::size_t /*example*/) {
    return channel;
  };
  const auto moments = [&] {
    if (measures) return plain_moments(size, input.plain, channels, group_of);
    return PlainMoments{{norm.means.values.begin(), norm.means.values.end()},
                        {norm.spreads.values.begin(), norm.spreads.values.end()}};
  };
  derivatives.expect("batch_norm", output, from,
                     [&] { return norm.applied(input.plain, moments(), group_of); });
  const PlainMoments expected = moments();
  const auto count = static_cast<double>(size.grid.patches * size.examples);
  trial.expect("batch_norm's mean", mean, [&](std::size_t channel, std::size_t /*column*/) {
    return Estimate{-0.5 * expected.means[channel], 1e-6};
  });
  trial.expect("batch_norm's variance", variance, [&](std::size_t channel, std::size_t /*column*/) {
    return Estimate{-0.5 * expected.variances[channel] * (measures ? count / (count - 1) : 1),
                    1e-6};
  });
}

struct TrialLineLayer {
  TrialLineLayer(Derivatives& derivatives, std::size_t outputs, std::size_t inputs, bool has_bias)
      : weight(derivatives.add("a weight", outputs, inputs)),
        bias(has_bias ? &derivatives.add("a bias", outputs, 1) : nullptr) {}

  LineLayer view() const {
    return {weight.value.matrix, bias != nullptr ? bias->value.data() : nullptr};
  }
  LineLayerGradients places() const {
    return {weight.place, bias != nullptr ? bias->place : GradientPlace{}};
  }

  /// `size` is that of the values, and becomes that of the result.
  Doubles applied(const Doubles& values, DenseAxis axis, GridSize& size) const {
    const GridSize before = size;
    const std::size_t inputs = weight.value.matrix.columns;
    const bool is_along_channels = axis == DenseAxis::channels;
    size.grid = size.grid.with_length(axis, weight.value.matrix.rows);
    Doubles result(size.grid.size() * size.examples);
    size.for_each(
        [&](std::size_t place, std::size_t patch, std::size_t channel, std::size_t example) {
          const std::size_t output = is_along_channels ? channel : patch;
          result[place] = bias != nullptr ? bias->plain[output] : 0;
          for (std::size_t each = 0; each < inputs; ++each) {
            const std::size_t read = is_along_channels ? before.place(patch, each, example)
                                                       : before.place(each, channel, example);
            result[place] += weight.plain[output * inputs + each] * values[read];
          }
        });
    return result;
  }

  const Argument& weight;
  const Argument* bias;
};

struct MlpParts {
  bool has_norm;
  std::size_t hidden;
  Activation activation;
  bool adds_input;
  bool has_biases;
  Write write;
};

void check_axis_mlp(Trial& trial, const GridSize& size, DenseAxis axis, const MlpParts& parts) {
  const std::size_t length = size.grid.length(axis);
  const std::size_t outputs = parts.adds_input ? length : 4;
  Derivatives derivatives(trial, parts.write);
  const Argument& input = derivatives.add("its input", size.grid.size(), size.examples);
  std::optional<TrialNorm> norm;
  if (parts.has_norm) norm.emplace(trial, derivatives, size, size.grid.patches * size.examples);
  std::optional<TrialLineLayer> hidden;
  if (parts.hidden > 0) hidden.emplace(derivatives, parts.hidden, length, parts.has_biases);
  const TrialLineLayer last(derivatives, outputs, hidden ? parts.hidden : length, parts.has_biases);
  const Operand output = trial.operand(size.grid.with_length(axis, outputs).size(), size.examples);
  const Operand from = trial.operand(output.matrix.rows, size.examples);
  const Buffer room = trial.backend().allocate(
      1 + AxisMlp::room_to_keep(size.grid.lines(axis), parts.hidden, size.examples));

  const AxisMlp mlp{size.grid,
                    axis,
                    norm ? norm->as_layer_norm() : LayerNorm{},
                    hidden ? hidden->view() : LineLayer{},
                    parts.activation,
                    last.view(),
                    parts.adds_input,
                    room.get()};
  AxisMlpGradients to{.input = input.place, .last = last.places()};
  if (norm) to.norm = {norm->weight.place, norm->bias.place};
  if (hidden) to.hidden = hidden->places();
  trial.backend().grids().axis_mlp(mlp, input.value.matrix, output.data());
  trial.backend().grids().axis_mlp_gradients(mlp, input.value.matrix, from.data(), to);

  derivatives.expect("axis_mlp", output, from, [&] {
    GridSize now = size;
    Doubles values = norm ? norm->plain_layer_norm(input.plain) : input.plain;
    if (hidden) values = hidden->applied(values, axis, now);
    for (double& value : values) value = plain_activation(parts.activation, value);
    values = last.applied(values, axis, now);
    for (std::size_t place = 0; parts.adds_input && place < values.size(); ++place) {
      values[place] += input.plain[place];
    }
    return values;
  });
}

void check_cut(Trial& trial, const PatchCut& cut, std::size_t examples) {
  const Grid grid = cut.grid();
  const Operand images = trial.operand(examples, grid.size());
  const Operand output = trial.operand(grid.size(), examples);
  trial.backend().grids().cut_patches(cut, images.matrix.transposed(), output.matrix);
  trial.expect("cut_patches", output, [&](std::size_t row, std::size_t example) {
    const std::size_t patch = row / grid.channels;
    const std::size_t within = row % grid.channels;
    const std::size_t across = cut.width / cut.size;
    const std::size_t channel = within / cut.size / cut.size;
    const std::size_t y = patch / across * cut.size + within / cut.size % cut.size;
    const std::size_t x = patch % across * cut.size + within % cut.size;
    const std::size_t place = cut.is_channels_last ? (y * cut.width + x) * cut.channels + channel
                                                   : (channel * cut.height + y) * cut.width + x;
    return Estimate{images.at(example, place)};
  });
}

void check_mean_pool(Trial& trial, const GridSize& size, Write write) {
  Derivatives derivatives(trial, write);
  const Argument& input = derivatives.add("its input", size.grid.size(), size.examples);
  const Operand output = trial.operand(size.grid.channels, size.examples);
  const Operand from = trial.operand(size.grid.channels, size.examples);
  trial.backend().grids().mean_pool(size.grid.patches, input.value.data(), output.matrix);
  trial.backend().grids().mean_pool_gradients(size.grid.patches, from.matrix, input.place);
  derivatives.expect("mean_pool", output, from, [&] {
    Doubles means(output.values.size());
    for (std::size_t place = 0; place < input.plain.size(); ++place) {
      means[place % means.size()] += input.plain[place] / size.grid.patches;
    }
    return means;
  });
}

}  // namespace

void check_patches(Trial& trial) {
  check_cut(trial, {1, 1, 1, 1, false}, 1);
  check_cut(trial, {3, 10, 20, 5, false}, 19);
  check_cut(trial, {3, 6, 4, 2, true}, 33);
  for (const GridSize& size : grid_sizes(trial)) {
    check_mean_pool(trial, size, Write::replace);
    check_mean_pool(trial, size, Write::add);
  }
}

void check_norms(Trial& trial) {
  for (const GridSize& size : grid_sizes(trial)) {
    const Write write = size.examples % 2 == 0 ? Write::add : Write::replace;
    check_layer_norm(trial, size, write);
    check_batch_norm(trial, size, write, true);
  }
  check_layer_norm(trial, {{2, 3}, 17}, Write::add);
  check_batch_norm(trial, {{2, 3}, 17}, Write::add, false);
}

void check_axis_mlps(Trial& trial) {
  for (const DenseAxis axis : {DenseAxis::channels, DenseAxis::patches}) {
    for (const GridSize& size : grid_sizes(trial)) {
      check_axis_mlp(trial, size, axis, {true, 7, Activation::gelu, true, true, Write::replace});
    }
    const GridSize size{{3, 5}, 17};
    check_axis_mlp(trial, size, axis, {false, 0, Activation::none, false, true, Write::replace});
    check_axis_mlp(trial, size, axis, {true, 0, Activation::none, false, false, Write::add});
    check_axis_mlp(trial, size, axis, {false, 2, Activation::tanh, true, false, Write::add});
    check_axis_mlp(trial, size, axis, {false, 13, Activation::relu, false, false, Write::add});
  }
}

}  // namespace headrace::detail::check
