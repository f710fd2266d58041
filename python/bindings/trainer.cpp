#include "define.h"
#include "headrace/train.h"
#include "module.h"
#include "training_records.h"

namespace headrace::python {

HEADRACE_RECORD(GpuDescription, device, name, memory_bytes, compute_capability, problem);
HEADRACE_RECORD(Devices, instruction_set, cores, gpus, why_no_gpus);
HEADRACE_RECORD(KernelCheck, name, ran_on, values, failure);
HEADRACE_RECORD(ParameterDescription, name, shape, optimizer, learning_rate_multiplier, sparse,
                device);
HEADRACE_RECORD(EpochOptions, on_batch);

namespace {

void bind_checkpoints(nb::module_& module, nb::handle trainer) {
  define(trainer, "take_checkpoint", {"self", "loader"},
         [](const Trainer& self, const Loader& loader) { return take_checkpoint(self, loader); });
  define(trainer, "restore", {"self", "checkpoint"},
         [](Trainer& self, const Checkpoint& checkpoint) { restore(self, checkpoint); });
  define(trainer, "restore_with", {"self", "loader", "checkpoint"},
         [](Trainer& self, Loader& loader, const Checkpoint& checkpoint) {
           restore(self, loader, checkpoint);
         });
  define(module, "save_checkpoint", {"checkpoint", "path"}, &save_checkpoint);
  define(module, "load_checkpoint", {"path"}, &load_checkpoint);
}

void bind_evaluations(nb::module_& module) {
  define(module, "evaluation_text", {"evaluation"},
         [](const Evaluation& evaluation) { return to_string(evaluation); });
  define(module, "evaluation_metrics", {"evaluation"}, [](const Evaluation& evaluation) {
    std::vector<std::tuple<std::string, double>> pairs;
    for (const Metric& each : metrics_of(evaluation)) pairs.emplace_back(each.name, each.value);
    return pairs;
  });
}

void bind_ranks(nb::module_& module) {
  const nb::class_<Own<Ranks>> ranks(module, "Ranks");
  define(module, "ranks", {"joins"}, [](bool joins) { return joins ? Ranks::join() : Ranks(); });
  define(ranks, "place", [](const std::shared_ptr<const Ranks>& self) {
    return std::tuple(self->rank(), self->count(), self->local_rank(), self->local_count(),
                      self->cores());
  });
  define(ranks, "gather", {"self", "data"}, [](const Ranks& self, const Bytes& data) {
    std::vector<Bytes> all;
    for (std::string& each : self.gather(data.value)) all.push_back({std::move(each)});
    return all;
  });
  define(ranks, "together", {"self", "work"},
         [](const Ranks& self, const std::function<void()>& work) { self.together(work); });
}

}  // namespace

void bind_trainer(nb::module_& module) {
  const nb::class_<Own<Trainer>> trainer(module, "Trainer");
  define(module, "trainer", {"model", "schema", "options"},
         [](const Model& model, const Schema& schema, const TrainerOptions& options) {
           return Trainer(model, schema, options);
         });
  define(trainer, "train_epoch", {"self", "loader", "options"},
         [](Trainer& self, Loader& loader, const EpochOptions& options) {
           return self.train_epoch(loader, options);
         });
  define(trainer, "step", {"self", "batch"},
         [](Trainer& self, const Batch& batch) { self.step(batch); });
  define(trainer, "take_loss", [](Trainer& self) { return self.take_loss(); });
  define(trainer, "evaluate_epoch", {"self", "loader"},
         [](Trainer& self, Loader& loader) { return self.evaluate(loader); });
  define(trainer, "evaluate_batch", {"self", "batch", "target_scale"},
         [](Trainer& self, const Batch& batch, const std::optional<TargetScale>& scale) {
           return self.evaluate(batch, scale.value_or(TargetScale()));
         });
  define(trainer, "predict", {"self", "batch"},
         [](Trainer& self, const Batch& batch) { return self.predict(batch); });
  define(trainer, "loss", [](const Trainer& self) { return self.loss(); });
  define(trainer, "describe", [](const Trainer& self) { return self.describe(); });
  define(trainer, "parameter_names", [](const Trainer& self) { return self.parameter_names(); });
  define(trainer, "parameter", {"self", "name"},
         [](const Trainer& self, const std::string& name) { return self.parameter(name); });
  define(trainer, "set_parameter", {"self", "name", "values"},
         [](Trainer& self, const std::string& name, const Tensor& values) {
           self.set_parameter(name, values);
         });
  define(module, "balanced_class_weights", {"data"},
         [](const Dataset& data) { return balanced_class_weights(data); });
  define(module, "balanced_class_weights_of_stream", {"data"},
         [](const DataStream& data) { return balanced_class_weights(data); });
  bind_checkpoints(module, trainer);
  bind_evaluations(module);
  bind_ranks(module);
  define_function<Runs::without_gil>(module, "list_devices", {}, &list_devices);
  define<Runs::abandonably>(module, "check_device", {"device"},
                            [](const std::string& device) { return check_device(device); });
}

}  // namespace headrace::python
