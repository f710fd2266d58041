#include "headrace/devices.h"
#include "headrace/trainer.h"
#include "src/system/machine/cores.h"
#include "training/backend/check/trial.h"
#include "training/backend/cpu/cpu_backend.h"
#include "training/backend/cpu/kernels.h"
#include "training/backend/cuda/cuda_backend.h"
#include "training/backend/devices/automatic.h"
#include "training/backend/devices/devices.h"

namespace headrace {
namespace detail {
namespace {

constexpr std::int64_t trial_features = 12;
constexpr std::int64_t trial_ids = 30;

Model model_of_many_layers() {
  using namespace layers;
  const Layer looked_up = embedding("ids", {.width = 4});
  const Layer hidden = dropout(gelu(dense(concat({input("features"), looked_up}), {16})), 0.2);
  const Layer deep = dense(tanh(dense(sigmoid(dense(hidden, {8})), {8})));
  const Layer wide = embedding("ids", {.pooling = Pooling::sum, .name = "wide"});
  return Model(add({deep, wide}));
}

Batch trial_batch(check::Trial& trial, std::int64_t examples) {
  std::vector<std::int64_t> ids(3 * examples);
  for (std::int64_t& id : ids) id = trial.below(trial_ids);
  std::vector<std::int64_t> labels(examples);
  for (std::int64_t row = 0; row < examples; ++row) labels[row] = ids[3 * row] % 3;
  return Batch(
      {{"features", Tensor(trial.noise(examples * trial_features), {examples, trial_features})},
       {"ids", Tensor(ids, {examples, 3})},
       {"targets", Tensor(labels, {examples})}});
}

void compare_trainers(check::Trial& trial, const std::string& device) {
  const Schema schema{{{"features", DType::float32, {trial_features}},
                       {.name = "ids", .dtype = DType::int64, .shape = {3}, .id_count = trial_ids},
                       {"targets", DType::int64}},
                      {"a", "b", "c"}};
  TrainerOptions options{.optimizer = Sgd({.learning_rate = 0.1, .momentum = 0.5}),
                         .groups = {{"wide", Ftrl({.l1 = 0.01})}},
                         .max_gradient_norm = 0.3};
  Trainer on_cpu(model_of_many_layers(), schema, options);
  options.device = device;
  Trainer on_device(model_of_many_layers(), schema, options);
  for (std::int64_t step = 0; step < 12; ++step) {
    const Batch batch = trial_batch(trial, 40 - step);
    on_cpu.step(batch);
    on_device.step(batch);
  }
  trial.expect("the mean loss", *on_device.take_loss(), {*on_cpu.take_loss(), 1e-5});
  for (const std::string& name : on_cpu.parameter_names()) {
    const Tensor expected = on_cpu.parameter(name);
    const Tensor actual = on_device.parameter(name);
    for (std::size_t place = 0; place < expected.size(); ++place) {
      trial.expect(name, actual.values<float>()[place], {expected.values<float>()[place], 1e-5});
    }
  }
}

/// Trains a model of many kinds of layer on the device and on the CPU, and compares the weights.
KernelCheck check_trainer(const std::string& device) {
  const auto host = make_cpu_backend(1);
  return check::Trial(*host, CheckSize::small)
      .run("a trainer, against the CPU's", device,
           [&](check::Trial& trial) { compare_trainers(trial, device); });
}

}  // namespace
}  // namespace detail

Devices list_devices() {
  detail::GpuSurvey survey = detail::survey_gpus();
  detail::add_reasons_for_passing_over(survey.gpus);
  return {.instruction_set = std::string(detail::best_kernels().instruction_set),
          .cores = detail::available_cores(),
          .gpus = std::move(survey.gpus),
          .why_no_gpus = std::move(survey.problem)};
}

std::vector<KernelCheck> check_device(std::string_view device) {
  using detail::CheckSize;
  const std::size_t threads = detail::available_cores();
  const auto backend = detail::make_backend(device, threads);
  const std::string name = backend->device();
  std::vector<KernelCheck> checks;
  if (!name.starts_with("cpu")) {
    checks = detail::check_kernels(*backend, CheckSize::large, name);
    checks.push_back(detail::check_trainer(name));
    return checks;
  }
  for (const detail::Kernels& kernels : detail::all_kernels()) {
    const auto more = detail::check_kernels(*detail::make_cpu_backend(threads, kernels),
                                            CheckSize::small, kernels.instruction_set);
    checks.insert(checks.end(), more.begin(), more.end());
  }
  return checks;
}

}  // namespace headrace
