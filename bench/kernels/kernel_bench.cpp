// The CPU back end's matrix products, and whole training steps on data already in memory.

#include <algorithm>
#include <vector>

#include <benchmark/benchmark.h>

#include "headrace/train.h"
#include "training/cpu/cpu_backend.h"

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
    layer.backend->dense(layer.weight, layer.bias.data, layer.input, Activation::relu,
                         layer.output);
  });
}

void input_gradient(benchmark::State& state) {
  Operands layer(state);
  const Matrix input = layer.matrix(layer.inputs, batch_size);
  const Matrix gradient = layer.matrix(layer.inputs, batch_size);
  time_product(state, [&] {
    layer.backend->dense_input_gradient(layer.weight, layer.output, input, Activation::relu,
                                        gradient);
  });
}

void weight_gradient(benchmark::State& state) {
  Operands layer(state);
  time_product(state, [&] {
    layer.backend->dense_parameter_gradients(layer.output, layer.input, layer.weight,
                                             layer.bias.data);
  });
}

void weight_gradient_with_adam(benchmark::State& state) {
  Operands layer(state);
  const auto trainable = [&](const Matrix& like) {
    const auto moment = [&] { return layer.matrix(like.rows, like.columns).data; };
    return Trainable{like.data, {moment(), moment()}};
  };
  const Trainable weight = trainable(layer.weight);
  const Trainable bias = trainable(layer.bias);
  time_product(state, [&] {
    layer.backend->dense_update(layer.output, layer.input, AdamRule({}, 1), weight, bias);
  });
}

void step(benchmark::State& state, const char* model, std::int64_t inputs, int classes) {
  // Enough batches that, as in real training, each comes from memory and not from a cache.
  std::vector<Batch> batches;
  for (std::uint64_t seed = 0; seed < 64; ++seed) {
    Random random(seed, "labels", {});
    std::vector<std::int64_t> labels(batch_size);
    std::ranges::generate(labels, [&] { return random.integer(0, classes - 1); });
    const Tensor features(noise(batch_size * inputs, seed), {batch_size, inputs});
    batches.push_back(Batch({{"features", features}, {"targets", Tensor(labels, {batch_size})}}));
  }
  const Schema schema{{{"features", DType::float32, {inputs}}, {"targets", DType::int64}},
                      std::vector<std::string>(classes)};
  Trainer trainer(parse_model(model), schema,
                  {.threads = static_cast<std::size_t>(state.range(0))});
  std::size_t turn = 0;
  for ([[maybe_unused]] auto iteration : state) trainer.step(batches[turn++ % batches.size()]);
  state.counters["examples"] = {batch_size, benchmark::Counter::kIsIterationInvariantRate};
}

void layer_sizes(benchmark::internal::Benchmark* benchmark) {
  benchmark->ArgNames({"inputs", "outputs", "threads"})->UseRealTime();
  for (const int threads : {1, 2}) {
    benchmark->Args({3072, 512, threads})->Args({784, 256, threads})->Args({512, 256, threads});
  }
}

void thread_counts(benchmark::internal::Benchmark* benchmark) {
  benchmark->ArgName("threads")->Arg(1)->Arg(2)->UseRealTime();
}

BENCHMARK(forward)->Apply(layer_sizes);
BENCHMARK(input_gradient)->Apply(layer_sizes);
BENCHMARK(weight_gradient)->Apply(layer_sizes);
BENCHMARK(weight_gradient_with_adam)->Apply(layer_sizes);
BENCHMARK_CAPTURE(step, mlp, "mlp(512, 256)", 3072, 2)->Apply(thread_counts);
BENCHMARK_CAPTURE(step, small_mlp, "mlp(256, 128)", 784, 10)->Apply(thread_counts);

}  // namespace
}  // namespace headrace::detail
