// Takes training steps on data that is already in memory, and prints their speed as JSON.
// usage: bench_trainer WORKLOAD THREADS WARM_UP_SECONDS SECONDS [STAGES MICROBATCHES SCHEDULE]
// A WORKLOAD that is a path names the data on which to train mlp's model.

#include <algorithm>
#include <chrono>
#include <cmath>
#include <functional>
#include <iostream>
#include <random>
#include <string>
#include <vector>

#include <headrace/train.h>

namespace hr = headrace;

namespace {

using Clock = std::chrono::steady_clock;

/// Some steps; it gives their examples, and the seconds that it spent on anything else.
struct Stretch {
  std::size_t examples = 0;
  double untimed_seconds = 0;
};

struct Workload {
  hr::Trainer trainer;
  std::function<Stretch(hr::Trainer&)> advance;
};

double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

template <typename Value, typename Distribution>
hr::Tensor drawn(const hr::Shape& shape, Distribution distribution, hr::Random& random) {
  hr::Tensor tensor(hr::dtype_of<Value>(), shape);
  std::ranges::generate(tensor.values<Value>(), [&] { return distribution(random); });
  return tensor;
}

hr::Tensor ids_below(std::int64_t count, const hr::Shape& shape, hr::Random& random) {
  return drawn<std::int64_t>(shape, std::uniform_int_distribution<std::int64_t>(0, count - 1),
                             random);
}

/// There are enough batches that, as in real training, each comes from memory and not a cache.
std::function<Stretch(hr::Trainer&)> in_turn(std::vector<hr::Batch> batches) {
  return [batches = std::move(batches), turn = std::size_t{0}](hr::Trainer& trainer) mutable {
    const hr::Batch& batch = batches[turn++ % batches.size()];
    trainer.step(batch);
    return Stretch{batch.size()};
  };
}

Workload mlp(std::int64_t inputs, const std::vector<int>& widths, int classes,
             const hr::TrainerOptions& options, std::int64_t examples = 128) {
  hr::Random random(1, "data", {});
  std::vector<hr::Batch> batches;
  while (std::ssize(batches) * examples < 8192) {
    const std::uniform_real_distribution<float> pixels;
    batches.push_back(hr::Batch({{"features", drawn<float>({examples, inputs}, pixels, random)},
                                 {"targets", ids_below(classes, {examples}, random)}}));
  }
  const hr::Schema schema{
      {{"features", hr::DType::float32, {inputs}}, {"targets", hr::DType::int64}},
      std::vector<std::string>(classes)};
  return {hr::Trainer(hr::Mlp(widths), schema, options), in_turn(std::move(batches))};
}

Workload mlp_on(const std::string& path, const hr::TrainerOptions& options) {
  const hr::DataStream stream(hr::open(path),
                              hr::SequentialScheme{.batch_size = 128, .drop_last = true});
  std::vector<hr::Batch> batches;
  for (const hr::Batch& batch : hr::Loader(stream)) batches.push_back(batch);
  return {hr::Trainer(hr::Mlp({512, 256}), stream.schema(), options), in_turn(std::move(batches))};
}

Workload sparse_ftrl(hr::TrainerOptions options) {
  constexpr std::int64_t rows = 1 << 22;
  constexpr std::int64_t examples = 1024;
  constexpr std::int64_t length = 39;
  hr::Random random(1, "data", {});
  std::vector<hr::Batch> batches;
  while (batches.size() < 256) {
    const hr::Tensor ids = ids_below(rows, {examples, length}, random);
    std::vector<std::int64_t> labels(examples);
    for (std::int64_t row = 0; row < examples; ++row) {
      labels[row] = ids.values<std::int64_t>()[row * length] % 2;
    }
    batches.push_back(hr::Batch({{"wide", ids}, {"targets", hr::Tensor(labels, {examples})}}));
  }
  const hr::Schema schema{
      {{.name = "wide", .dtype = hr::DType::int64, .shape = {length}, .id_count = rows},
       {"targets", hr::DType::int64}},
      {"even", "odd"}};
  options.optimizer = hr::Ftrl({.learning_rate = 0.1, .l1 = 0.001});
  options.loss = hr::Loss::binary_cross_entropy;
  return {hr::Trainer(hr::LinearModel(), schema, options), in_turn(std::move(batches))};
}

/// As in the peer's run, the queue is filled off the clock, and the steps take the first 90,000.
Workload queue(hr::TrainerOptions options) {
  constexpr std::int64_t points = 300'000;
  hr::Random random(1, "data", {});
  const hr::Tensor x = drawn<float>({points, 1}, std::normal_distribution<float>(), random);
  hr::Tensor y = x.clone();
  for (float& value : y.values<float>()) value += 1;
  const hr::Schema schema{
      {{"features", hr::DType::float32, {1}}, {"targets", hr::DType::float32, {1}}}};
  const auto advance = [=](hr::Trainer& trainer) {
    Stretch stretch{90'000};
    Clock::time_point start = Clock::now();
    {
      const hr::RandomShuffleQueue pairs(schema, {.capacity = 1 << 20, .min_after_dequeue = 5});
      pairs.enqueue_many(hr::Batch({{"features", x}, {"targets", y}}));
      stretch.untimed_seconds = seconds_since(start);
      for (std::size_t taken = 0; taken < stretch.examples; taken += 5) {
        trainer.step(*pairs.dequeue_many(5));
      }
      start = Clock::now();
    }
    stretch.untimed_seconds += seconds_since(start);
    return stretch;
  };
  options.optimizer = hr::Ftrl({.learning_rate = 0.1, .l1 = 0.001});
  options.loss = hr::Loss::mae;
  return {hr::Trainer(hr::LinearModel(), schema, options), advance};
}

Workload workload_named(const std::string& name, const hr::TrainerOptions& options) {
  if (name == "mlp") return mlp(3072, {512, 256}, 2, options);
  if (name == "small-mlp") return mlp(784, {256, 128}, 10, options);
  if (name == "deep-mlp") return mlp(512, std::vector(8, 512), 10, options, 1024);
  if (name == "sparse-ftrl") return sparse_ftrl(options);
  if (name == "queue") return queue(options);
  if (name.find('/') != std::string::npos) return mlp_on(name, options);
  throw hr::UsageError(
      "the workloads are mlp, small-mlp, deep-mlp, sparse-ftrl, queue and a path, not " + name);
}

double examples_per_second(Workload& workload, double seconds) {
  const Clock::time_point start = Clock::now();
  Stretch total;
  do {
    const Stretch more = workload.advance(workload.trainer);
    total.examples += more.examples;
    total.untimed_seconds += more.untimed_seconds;
  } while (seconds_since(start) < seconds);
  return total.examples / (seconds_since(start) - total.untimed_seconds);
}

}  // namespace

int main(int count, char** arguments) try {
  if (count != 5 && count != 8) {
    throw hr::UsageError(
        "usage: bench_trainer WORKLOAD THREADS WARM_UP_SECONDS SECONDS [STAGES MICROBATCHES "
        "SCHEDULE]");
  }
  hr::TrainerOptions options{.threads = std::stoul(arguments[2])};
  if (count == 8) {
    for (int stage = 0; stage < std::stoi(arguments[5]); ++stage) {
      options.stages.devices.push_back("cpu:" + std::to_string(stage));
    }
    options.stages.microbatches = std::stoul(arguments[6]);
    options.stages.schedule = hr::parse_stage_schedule(arguments[7]);
  }
  Workload workload = workload_named(arguments[1], options);
  examples_per_second(workload, std::stod(arguments[3]));
  const double rate = examples_per_second(workload, std::stod(arguments[4]));
  std::cout << "{\"examples_per_second\": " << std::lround(rate) << "}\n";
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
