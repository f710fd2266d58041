// Takes training steps on data that is already in memory, and prints their speed as JSON.
// usage: bench_trainer WORKLOAD DATA PIPELINE THREADS WARM_UP_SECONDS SECONDS
//                      [STAGES MICROBATCHES SCHEDULE]
// PIPELINE may be empty, and so may DATA for queue, which makes its own. 0 THREADS are one a core.

#include <array>
#include <chrono>
#include <cmath>
#include <functional>
#include <iostream>
#include <random>
#include <string>
#include <string_view>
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

/// A model and its settings. bench/harness/training.py makes the data for each.
struct Task {
  std::string_view name;
  std::string_view model;
  std::string_view optimizer;
  std::size_t batch_size;
};

constexpr auto tasks = std::to_array<Task>(
    {{"photo-mlp", "mlp(512, 256)", "adam", 128},
     {"fashion-mlp", "mlp(256, 128)", "adam", 128},
     {"deep-mlp", "mlp(512, 512, 512, 512, 512, 512, 512, 512)", "adam", 1024},
     {"mixer", "mixer(patch_size=8, width=48, blocks=3, patch_hidden=64, channel_hidden=96)",
      "adamw", 128},
     {"sparse-ftrl", "linear", "ftrl(lr=0.1, l1=0.001)", 1024}});

/// It holds an epoch's batches, and takes them in turn.
Workload in_memory(const Task& task, const std::string& path, const std::string& pipeline,
                   hr::TrainerOptions options) {
  const hr::SequentialScheme scheme{.batch_size = task.batch_size, .drop_last = true};
  const hr::DataStream stream =
      hr::DataStream(hr::open(path), scheme) | hr::parse_pipeline(pipeline);
  std::vector<hr::Batch> batches;
  for (const hr::Batch& batch : hr::Loader(stream)) batches.push_back(batch);
  auto advance = [held = std::move(batches), turn = std::size_t{0}](hr::Trainer& trainer) mutable {
    const hr::Batch& batch = held.at(turn++);
    turn %= held.size();
    trainer.step(batch);
    return Stretch{batch.size()};
  };
  options.optimizer = hr::parse_optimizer(task.optimizer);
  if (stream.schema().contains("wide")) options.loss = hr::Loss::binary_cross_entropy;
  return {hr::Trainer(hr::parse_model(task.model), stream.schema(), options), std::move(advance)};
}

/// As in the peer's run, the queue is filled off the clock, and the steps take the first 90,000.
Workload queue(hr::TrainerOptions options) {
  constexpr std::int64_t points = 300'000;
  hr::Random random(1, "data", {});
  std::normal_distribution<float> normal;
  hr::Tensor x(hr::DType::float32, {points, 1});
  for (float& value : x.values<float>()) value = normal(random);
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

Workload workload_named(const std::string& name, const std::string& path,
                        const std::string& pipeline, const hr::TrainerOptions& options) {
  if (name == "queue") return queue(options);
  std::string names;
  for (const Task& task : tasks) {
    if (task.name == name) return in_memory(task, path, pipeline, options);
    names += std::string(task.name) + ", ";
  }
  throw hr::UsageError("the workloads are " + names + "and queue, not " + name);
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
  if (count != 7 && count != 10) {
    throw hr::UsageError(
        "usage: bench_trainer WORKLOAD DATA PIPELINE THREADS WARM_UP_SECONDS SECONDS [STAGES "
        "MICROBATCHES SCHEDULE]");
  }
  hr::TrainerOptions options{.threads = std::stoul(arguments[4])};
  if (count == 10) {
    for (int stage = 0; stage < std::stoi(arguments[7]); ++stage) {
      options.stages.devices.push_back("cpu:" + std::to_string(stage));
    }
    options.stages.microbatches = std::stoul(arguments[8]);
    options.stages.schedule = hr::parse_stage_schedule(arguments[9]);
  }
  Workload workload = workload_named(arguments[1], arguments[2], arguments[3], options);
  examples_per_second(workload, std::stod(arguments[5]));
  const double rate = examples_per_second(workload, std::stod(arguments[6]));
  std::cout << "{\"examples_per_second\": " << std::lround(rate) << "}\n";
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
