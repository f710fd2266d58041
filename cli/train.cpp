#include <iostream>

#include <fmt/format.h>

#include "bad_examples.h"
#include "json_reports.h"
#include "progress.h"
#include "run_reports.h"
#include "saved_model.h"
#include "train_data.h"
#include "train_loop.h"
#include "train_ranks.h"

namespace headrace::cli {
namespace {

/// All but the schedule, which may depend on the data's size.
TrainerOptions trainer_options(const TrainFlags& flags, const Model& model, const Ranks& ranks) {
  TrainerOptions options{.optimizer = parse_optimizer(flags.optimizer),
                         .seed = flags.data.stream.seed,
                         .threads = flags.data.loader.workers,
                         .loss = flags.loss,
                         .max_gradient_norm = flags.clip_norm,
                         .device = flags.device,
                         .stages = flags.stages,
                         .ranks = ranks};
  if (flags.wide_optimizer || to_string(model).starts_with("wide_deep")) {
    const std::string text = flags.wide_optimizer.value_or(std::string(usual_wide_optimizer));
    options.groups.push_back({"wide", parse_optimizer(text)});
  }
  return options;
}

LearningRateSchedule schedule_for(const TrainFlags& flags, const DataStream& stream) {
  if (stream.is_sequential()) return parse_learning_rate_schedule(flags.lr_schedule);
  return parse_learning_rate_schedule(flags.lr_schedule,
                                      stream.batches_per_epoch() * flags.data.epochs);
}

std::string learning_text(const TrainerOptions& options) {
  std::string text = to_string(options.optimizer);
  for (const ParameterGroup& group : options.groups) {
    text += fmt::format(", {} for '{}'", to_string(*group.optimizer), group.name);
  }
  const std::string schedule = to_string(options.learning_rate_schedule);
  if (schedule != to_string(LearningRateSchedule())) text += ", schedule " + schedule;
  if (options.max_gradient_norm) text += fmt::format(", clipped at {}", *options.max_gradient_norm);
  return text;
}

void announce(const TrainStreams& streams, const Trainer& trainer, const TrainerOptions& options) {
  const auto line = [](std::string_view label, std::string_view text) {
    print_line(fmt::format("{:<12}{}", label, text));
  };
  const std::size_t classes = streams.train.schema().classes.size();
  line("data",
       fmt::format("{} examples{}, and {} for validation", streams.train_size,
                   classes > 0 ? fmt::format(" in {} classes", classes) : "", streams.valid_size));
  if (const std::size_t ranks = options.ranks.count(); ranks > 1) {
    const std::size_t batch = streams.train.batch_size();
    const std::vector<ParameterDescription> parameters = trainer.describe();
    const auto devices = options.ranks.gather(parameters.empty() ? "" : parameters[0].device);
    line("ranks", fmt::format("{}, each with {} of a batch of {}, on {}", ranks, batch,
                              ranks * batch, fmt::join(devices, ", ")));
  }
  line("pipeline", to_string(streams.unfitted));
  line("model", fmt::format("{} by {}, with {}", to_string(trainer.model()),
                            to_string(trainer.loss()), learning_text(options)));
  for (const ParameterDescription& parameter : trainer.describe()) line("", to_string(parameter));
  if (options.stages.devices.empty() && options.device == "auto") {
    print_over_bar(chosen_device_line(trainer));
  }
}

/// The two loaders share the cache by their numbers of examples. By default it is a quarter of the
/// memory available, which leaves room for the model and for the kernel's own cache of the files.
/// The ranks on one machine share that.
LoaderOptions options_for(std::size_t examples, const TrainStreams& both, const DataFlags& flags,
                          const Ranks& ranks) {
  LoaderOptions options = flags.loader;
  if (!flags.has_cache_size && flags.epochs > 1) {
    options.cache_bytes = available_memory() / 4 / ranks.local_count();
  }
  const double all = both.train_size + both.valid_size;
  options.cache_bytes = static_cast<std::size_t>(options.cache_bytes * (examples / all));
  return options;
}

void report_training(const TrainFlags& flags, const std::vector<EpochResult>& epochs,
                     const Trainer& trainer, const Profile& profile, RunReports& reports) {
  const std::optional<std::size_t> best = flags.patience > 0 ? best_epoch(epochs) : std::nullopt;
  if (flags.reports.json) {
    std::cout << training_json(epochs, best, trainer, profile);
  } else if (!flags.reports.prints_csv()) {
    std::cout << training_summary(epochs, best) << '\n' << profile;
  }
  std::cout.flush();
  reports.finish(profile, {"Training on " + shown_path(flags.data.path), learning_curves(epochs)});
}

void protect_training_data(const TrainFlags& flags) {
  std::vector<Output> outputs = outputs_of(flags.reports);
  for (const std::string_view name : {model_file, checkpoint_file, metrics_file}) {
    // `RunFolder` decides what of these may be replaced in a folder.
    if (flags.out) outputs.push_back({std::filesystem::path(*flags.out) / name, ""});
  }
  protect_inputs({flags.data.path, flags.valid.value_or(flags.data.path)}, outputs);
}

void train_on_rank(const TrainFlags& flags, const Ranks& ranks) {
  protect_training_data(flags);
  const DataFlags& data = flags.data;
  const Model model = parse_model(flags.model);
  TrainerOptions options = trainer_options(flags, model, ranks);
  const TrainStreams streams = open_train_streams(flags, ranks);
  if (flags.patience > 0 && !streams.valid) throw UsageError("--patience needs validation data");
  // Ctrl-C still gets a checkpoint and the reports. A launcher would take a rank that a signal ends
  // for a crash, and kill the others.
  const Interruption interruption(ranks.count() > 1 ? Interruption::Ending::in_order
                                                    : Interruption::Ending::by_signal);
  RunReports reports(flags.reports);
  options.trace = reports.trace();
  options.learning_rate_schedule = schedule_for(flags, streams.train);
  Trainer trainer(model, streams.train.schema(), options);
  std::optional<RunFolder> folder;
  if (flags.out) folder.emplace(flags);
  BadExamples bad;
  Loader loader(streams.train,
                bad.watch(reports.watch(options_for(streams.train_size, streams, data, ranks))));
  std::optional<Loader> valid;
  if (streams.valid) {
    valid.emplace(*streams.valid, bad.watch(options_for(streams.valid_size, streams, data, ranks)));
  }
  announce(streams, trainer, options);

  std::map<std::string, std::string> notes = reading_notes(streams, data);
  notes[learning_note] = learning_text(options);
  const TrainLoop::Parts parts{
      flags,        trainer, loader, valid ? &*valid : nullptr, folder ? &*folder : nullptr,
      interruption, ranks};
  const std::vector<EpochResult> epochs = TrainLoop(parts, std::move(notes)).run();
  bad.add_those_of(ranks);
  bad.summarise(data.stream.on_error);
  if (ranks.rank() == 0) report_training(flags, epochs, trainer, loader.profile(), reports);
}

}  // namespace

void run_train(const TrainFlags& flags) {
  const Ranks ranks = Ranks::join();
  train_on_rank(flags_of_rank(flags, ranks), ranks);
}

}  // namespace headrace::cli
