// Whole runs, and the models that they save.

#include "define.h"
#include "headrace/train.h"
#include "module.h"
#include "open_options.h"
#include "training_records.h"

namespace headrace::python {

template <>
struct Convert<SavedRun::Labels> {
  static SavedRun::Labels in(nb::handle are_needed, const char* name) {
    return from_python<bool>(are_needed, name) ? SavedRun::Labels::needed
                                               : SavedRun::Labels::ignored;
  }
};

/// Python's schemes have their batch size, which is then the run's.
template <>
struct Member<&RunOptions::scheme> {
  static void read(std::function<Scheme(std::size_t)>& field, nb::handle value, const char* name) {
    if (value.is_none()) return;
    field = [scheme = from_python<Scheme>(value, name)](std::size_t /*size*/) { return scheme; };
  }
};

template <>
struct Member<&RunOptions::cache_bytes> {
  static void read(std::optional<std::size_t>& field, nb::handle value, const char* name) {
    if (!value.is_none()) field = size_from(value, name);
  }
};

HEADRACE_RECORD(RunSettings, model, pipeline, optimizer, learning_rate_schedule, epochs,
                batch_size);
HEADRACE_RECORD(ExampleRange, begin, end);
HEADRACE_RECORD(RunOptions, settings, seed, valid, valid_fraction, valid_subset, valid_pipeline,
                patience, label_smoothing, balances_class_weights, folder, resume, overwrite,
                checkpoint_every, checkpoint_seconds, init, tensorboard, scheme, cache_bytes,
                trainer, stream, loader, on_notice);
HEADRACE_RECORD(EpochResult, train, valid);
HEADRACE_RECORD(RunCallbacks, on_batch, on_epoch, should_stop);
HEADRACE_RECORD(SavedRunOptions, device, threads);
HEADRACE_RECORD(PredictOptions, top, stream, batch_size, loader);

template <>
struct Convert<Predictions> {
  static nb::object out(const Predictions& predictions) {
    return to_python(std::tuple(predictions.keys, predictions.values, predictions.top_classes));
  }
};

namespace {

/// The run lives only in this call, so its loaders end without the GIL.
auto train_whole_run(const Dataset& data, const RunOptions& options,
                     const RunCallbacks& callbacks) {
  Run run(data, options);
  try {
    run.train(callbacks);
  } catch (const PythonError& error) {
    if (error.is_interrupt()) run.save();
    throw;
  }
  return std::tuple(run.epochs(), run.best_epoch(), run.model());
}

template <typename Data>
Predictions predict_for(SavedRun& self, Data data, const PredictOptions& options) {
  return self.predict(data, options);
}

}  // namespace

void bind_runs(nb::module_& module) {
  define(module, "train", {"data", "options", "options"}, &train_whole_run);
  define(module, "choose_settings", {"train", "given"},
         [](const Dataset& train, const RunSettings& given) {
           const auto [model, pipeline, optimizer, schedule, epochs, batch_size] =
               choose_settings(train, given);
           return std::tuple(model, pipeline, optimizer, schedule, epochs, batch_size);
         });
  define(module, "start_from", {"trainer", "schema", "checkpoint"}, &start_from);

  const nb::class_<Own<SavedRun>> saved(module, "SavedRun");
  define(module, "load_run", {"path", "options"},
         [](const std::filesystem::path& path, const SavedRunOptions& options) {
           return SavedRun(path, options);
         });
  define(module, "saved_run", {"checkpoint", "options"},
         [](const Checkpoint& checkpoint, const SavedRunOptions& options) {
           return SavedRun(checkpoint, options);
         });
  define(saved, "schema", [](const SavedRun& self) { return self.schema(); });
  define(saved, "open_options", {"self", "labels"},
         [](const SavedRun& self, SavedRun::Labels labels) {
           const OpenOptions options = self.open_options(labels);
           return std::tuple(options.classes, options.table.layout, options.table.task);
         });
  define(saved, "held_out", {"self", "data"},
         [](const SavedRun& self, const Dataset& data) { return self.held_out(data); });
  define(saved, "held_out_split", [](const SavedRun& self) { return self.held_out_split(); });
  define(saved, "evaluate", {"self", "data", "options"},
         [](SavedRun& self, const Dataset& data, const PredictOptions& options) {
           Loader loader(self.stream(data, options.batch_size, options.stream), options.loader);
           return self.trainer().evaluate(loader);
         });
  define(saved, "predict_dataset", {"self", "data", "options"}, &predict_for<const Dataset&>);
  define(saved, "predict_example", {"self", "data", "options"}, &predict_for<const Tensor&>);
  define(saved, "predict_epoch", {"self", "data", "options"}, &predict_for<Loader&>);
}

}  // namespace headrace::python
