// The CPU back end's matrix products.

#include <algorithm>
#include <set>
#include <vector>

#include <benchmark/benchmark.h>

#include "headrace/random.h"
#include "src/system/machine/cores.h"
#include "training/backend/cpu/cpu_backend.h"

namespace headrace::detail {
namespace {

constexpr std::int64_t batch_size = 128;

std::vector<float> noise(std::size_t count, std::uint64_t seed) {
  Random random(seed, "noise", {});
  std::vector<float> values(count);
  std::ranges::generate(values, [&] { return random.uniform(); });
  return values;
}

/// One dense layer's operands, of the sizes that a benchmark's arguments give.
struct Operands {
  explicit Operands(const benchmark::State& state)
      : inputs(state.range(0)),
        outputs(state.range(1)),
        backend(make_cpu_backend(state.range(2))) {}

  Matrix matrix(std::size_t rows, std::size_t columns) {
    buffers.push_back(backend->allocate(rows * columns));
    backend->upload(noise(rows * columns, buffers.size()), buffers.back().get());
    return Matrix::row_major(buffers.back().get(), rows, columns);
  }

  std::size_t inputs;
  std::size_t outputs;
  std::unique_ptr<Backend> backend;
  std::vector<Buffer> buffers;
  Matrix weight = matrix(outputs, inputs);
  Matrix bias = matrix(outputs, 1);
  Matrix input = matrix(batch_size, inputs).transposed();
  Matrix output = matrix(outputs, batch_size);
};

template <typename Operation>
void time_product(benchmark::State& state, const Operation& operation) {
  for ([[maybe_unused]] auto iteration : state) operation();
  const double operations = 2.0 * batch_size * state.range(0) * state.range(1);
  state.counters["FLOP"] = {operations, benchmark::Counter::kIsIterationInvariantRate};
}

void forward(benchmark::State& state) {
  Operands layer(state);
  time_product(state, [&] {
    layer.backend->dense(layer.weight, layer.input, {layer.bias.data, Activation::relu},
                         layer.output);
  });
}

void input_gradient(benchmark::State& state) {
  Operands layer(state);
  const Matrix input = layer.matrix(layer.inputs, batch_size);
  const Matrix gradient = layer.matrix(layer.inputs, batch_size);
  time_product(state, [&] {
    layer.backend->dense_input_gradient(layer.weight, layer.output, {Activation::relu, input.data},
                                        Write::replace, gradient);
  });
}

void weight_gradient(benchmark::State& state) {
  Operands layer(state);
  time_product(state, [&] {
    layer.backend->dense_weight_gradient(layer.output, layer.input, Write::replace, layer.weight);
  });
}

void weight_gradient_with_adam(benchmark::State& state) {
  Operands layer(state);
  const auto moment = [&] { return layer.matrix(layer.outputs, layer.inputs).data; };
  const Trainable weight{layer.weight.data, {moment(), moment()}};
  time_product(state, [&] {
    layer.backend->dense_update(layer.output, layer.input, AdamRule({}, {}), weight);
  });
}

/// The layers of the photo-mlp and fashion-mlp workloads, on one core and on all.
void layer_sizes(benchmark::internal::Benchmark* benchmark) {
  benchmark->ArgNames({"inputs", "outputs", "threads"})->UseRealTime();
  for (const int threads : std::set{1, static_cast<int>(available_cores())}) {
    benchmark->Args({3072, 512, threads})->Args({512, 256, threads})->Args({256, 2, threads});
    benchmark->Args({784, 256, threads})->Args({256, 128, threads})->Args({128, 10, threads});
  }
}

BENCHMARK(forward)->Apply(layer_sizes);
BENCHMARK(input_gradient)->Apply(layer_sizes);
BENCHMARK(weight_gradient)->Apply(layer_sizes);
BENCHMARK(weight_gradient_with_adam)->Apply(layer_sizes);

}  // namespace
}  // namespace headrace::detail
