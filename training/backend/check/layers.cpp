#include <algorithm>
#include <cmath>

#include "training/backend/check/trial.h"

namespace headrace::detail::check {
namespace {

struct LayerSize {
  std::size_t outputs;
  std::size_t inputs;
  std::size_t examples;
};

struct MatrixSize {
  std::size_t rows;
  std::size_t columns;
};

/// Either side of a warp and a block, and with every stride 1.
std::vector<MatrixSize> matrix_sizes(const Trial& trial) {
  return trial.cases<MatrixSize>({{1, 1}, {1, 7}, {7, 1}, {33, 70}, {3, 300}}, {{700, 900}});
}

/// An activation's input: hidden values are row-major, and a batch's features are not.
struct LayerInput {
  LayerInput(Trial& trial, std::size_t rows, std::size_t columns, bool are_features)
      : operand(are_features ? trial.operand(columns, rows) : trial.operand(rows, columns)),
        matrix(are_features ? operand.matrix.transposed() : operand.matrix) {}

  float at(std::size_t row, std::size_t column) const {
    return operand.values[row * matrix.row_stride + column * matrix.column_stride];
  }

  Operand operand;
  Matrix matrix;
};

Estimate plain_product(double first, std::size_t terms, FunctionRef<double(std::size_t)> term) {
  PlainSum sum(first);
  for (std::size_t each = 0; each < terms; ++each) sum.add(term(each));
  return sum.estimate();
}

void check_dense_forward(Trial& trial, const Operand& weight, const LayerInput& input) {
  const Operand bias = trial.operand(weight.matrix.rows, 1);
  const Operand output = trial.operand(weight.matrix.rows, input.matrix.columns);
  trial.backend().dense(weight.matrix, input.matrix, {bias.data(), Activation::relu},
                        output.matrix);
  trial.expect("dense", output, [&](std::size_t row, std::size_t example) {
    const Estimate sum = plain_product(bias.at(row, 0), input.matrix.rows, [&](std::size_t each) {
      return double{weight.at(row, each)} * input.at(each, example);
    });
    return Estimate{std::max(sum.value, 0.0), sum.tolerance};
  });
}

void check_input_gradient(Trial& trial, const Operand& weight, const Operand& from, Write write) {
  const Operand saved = trial.operand(weight.matrix.columns, from.matrix.columns);
  const Operand to = trial.operand(weight.matrix.columns, from.matrix.columns);
  const Slope slope = write == Write::add ? Slope{} : Slope{Activation::relu, saved.data()};
  trial.backend().dense_input_gradient(weight.matrix, from.matrix, slope, write, to.matrix);
  trial.expect("dense_input_gradient", to, [&](std::size_t row, std::size_t example) {
    if (slope.saved != nullptr && saved.at(row, example) <= 0) return Estimate{};
    return plain_product(kept(write, to.at(row, example)), from.matrix.rows, [&](std::size_t each) {
      return double{weight.at(each, row)} * from.at(each, example);
    });
  });
}

void check_parameter_gradients(Trial& trial, const Operand& from, const LayerInput& input,
                               Write write) {
  const std::size_t examples = from.matrix.columns;
  const Operand bias = trial.operand(from.matrix.rows, 1);
  const Operand gradient = trial.operand(from.matrix.rows, input.matrix.rows);
  const Operand weight = trial.operand(from.matrix.rows, input.matrix.rows);
  trial.backend().bias_gradient(from.matrix, write, bias.data());
  trial.backend().dense_weight_gradient(from.matrix, input.matrix, write, gradient.matrix);
  trial.backend().dense_update(from.matrix, input.matrix, SgdRule({.learning_rate = 0.5}, {}),
                               {weight.data()});
  trial.expect("bias_gradient", bias, [&](std::size_t row, std::size_t /*column*/) {
    return plain_product(kept(write, bias.at(row, 0)), examples,
                         [&](std::size_t each) { return double{from.at(row, each)}; });
  });
  const auto plus_gradient = [&](double first, double factor, std::size_t row, std::size_t column) {
    return plain_product(first, examples, [&](std::size_t each) {
      return factor * from.at(row, each) * input.at(column, each);
    });
  };
  trial.expect("dense_weight_gradient", gradient, [&](std::size_t row, std::size_t column) {
    return plus_gradient(kept(write, gradient.at(row, column)), 1, row, column);
  });
  trial.expect("dense_update", weight, [&](std::size_t row, std::size_t column) {
    return plus_gradient(weight.at(row, column), -0.5, row, column);
  });
}

void check_activation(Trial& trial, Activation activation, MatrixSize size) {
  const auto [rows, columns] = size;
  const Operand values = trial.operand(rows, columns, trial.noise(rows * columns, -6, 6));
  const Operand bias = trial.operand(rows, 1);
  const Operand sums = trial.operand(rows, columns);
  const Operand gradient = trial.operand(rows, columns);
  const bool keeps_sums = slope_needs_sums(activation);
  trial.backend().finish({bias.data(), activation, keeps_sums ? sums.data() : nullptr},
                         values.matrix);
  trial.backend().activation_gradient({activation, (keeps_sums ? sums : values).data()},
                                      gradient.matrix);
  const auto sum_at = [&](std::size_t row, std::size_t column) -> double {
    return values.at(row, column) + bias.at(row, 0);
  };
  trial.expect("finish", values, [&](std::size_t row, std::size_t column) {
    const double sum = sum_at(row, column);
    return Estimate{plain_activation(activation, sum), 1e-6 * (1 + std::abs(sum))};
  });
  trial.expect("activation_gradient", gradient, [&](std::size_t row, std::size_t column) {
    // From below, which is how ReLU's slope at zero is taken.
    const double sum = sum_at(row, column);
    const double rise =
        plain_activation(activation, sum) - plain_activation(activation, sum - 1e-8);
    return Estimate{gradient.at(row, column) * rise / 1e-8, 2e-6};
  });
}

void check_copy(Trial& trial, MatrixSize size, Write write) {
  const auto [rows, columns] = size;
  for (const bool are_features : {false, true}) {
    const LayerInput from(trial, rows, columns, are_features);
    const Operand to = trial.operand(rows, columns);
    trial.backend().copy(Phase::forward, from.matrix, write, to.matrix);
    trial.expect("copy", to, [&](std::size_t row, std::size_t column) {
      return Estimate{kept(write, to.at(row, column)) + from.at(row, column), 2e-7};
    });
  }
  const DropoutMask mask(rows, 0.25, 5);
  const Operand from = trial.operand(rows, columns);
  const Operand to = trial.operand(rows, columns);
  trial.backend().dropout(Phase::forward, mask, from.matrix, write, to.matrix);
  trial.expect("dropout", to, [&](std::size_t row, std::size_t column) {
    const double dropped = double{mask.factor(row, column)} * from.at(row, column);
    return Estimate{kept(write, to.at(row, column)) + dropped, 4e-7};
  });
}

}  // namespace

void check_products(Trial& trial) {
  for (const LayerSize size : trial.cases<LayerSize>(
           {{1, 1, 1}, {1, 4, 3}, {4, 1, 3}, {4, 3, 1}, {10, 33, 47}, {3, 5, 300}},
           {{600, 20, 600}, {64, 3072, 128}})) {
    const Operand weight = trial.operand(size.outputs, size.inputs);
    const Operand from = trial.operand(size.outputs, size.examples);
    for (const bool are_features : {false, true}) {
      const LayerInput input(trial, size.inputs, size.examples, are_features);
      const Write write = are_features ? Write::replace : Write::add;
      check_dense_forward(trial, weight, input);
      check_input_gradient(trial, weight, from, write);
      check_parameter_gradients(trial, from, input, write);
    }
  }
}

void check_activations(Trial& trial) {
  for (const MatrixSize size : matrix_sizes(trial)) {
    for (const Activation activation : {Activation::none, Activation::relu, Activation::tanh,
                                        Activation::sigmoid, Activation::gelu}) {
      check_activation(trial, activation, size);
    }
  }
}

void check_copies(Trial& trial) {
  for (const MatrixSize size : matrix_sizes(trial)) {
    check_copy(trial, size, Write::replace);
    check_copy(trial, size, Write::add);
  }
  // More tiles than the emulator has blocks, so that each block uses its shared memory again.
  check_copy(trial, {65, 97}, Write::replace);
}

}  // namespace headrace::detail::check
