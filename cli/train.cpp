#include <iostream>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "bad_examples.h"
#include "data.h"
#include "interruption.h"
#include "json_reports.h"
#include "progress.h"
#include "run_reports.h"
#include "train_data.h"
#include "train_ranks.h"

namespace headrace::cli {
namespace {

RunSettings given_settings(const TrainFlags& flags) {
  RunSettings settings{.learning_rate_schedule = flags.lr_schedule};
  if (flags.model) settings.model = parse_model(*flags.model);
  if (flags.optimizer) settings.optimizer = parse_optimizer(*flags.optimizer);
  if (flags.data.pipeline) settings.pipeline = parse_pipeline(*flags.data.pipeline);
  if (flags.data.epochs > 0) settings.epochs = flags.data.epochs;
  if (flags.data.batch_size > 0) settings.batch_size = flags.data.batch_size;
  return settings;
}

TrainerOptions trainer_options(const TrainFlags& flags, const Ranks& ranks) {
  TrainerOptions options{.threads = flags.data.loader.workers,
                         .loss = flags.loss,
                         .max_gradient_norm = flags.clip_norm,
                         .device = flags.device,
                         .stages = flags.stages,
                         .ranks = ranks,
                         .class_weights = flags.class_weights,
                         .tf32 = flags.tf32};
  if (flags.wide_optimizer) {
    options.groups.push_back({"wide", parse_optimizer(*flags.wide_optimizer)});
  }
  return options;
}

/// All but what needs the data, so that a slip in a text does not wait for that to be opened.
RunOptions run_options(const TrainFlags& flags, const Ranks& ranks) {
  RunOptions options{.settings = given_settings(flags),
                     .label_smoothing = flags.label_smoothing,
                     .balances_class_weights = flags.balances_class_weights,
                     .folder = flags.out.value_or(""),
                     .resume = flags.resume,
                     .overwrite = flags.overwrite,
                     .checkpoint_every = flags.checkpoint_every,
                     .checkpoint_seconds = flags.checkpoint_seconds,
                     .init = flags.init.value_or(""),
                     .tensorboard = flags.tensorboard.value_or(""),
                     .trainer = trainer_options(flags, ranks),
                     .stream = flags.data.stream,
                     .loader = flags.data.loader,
                     .on_notice = print_line};
  if (flags.has_seed) options.seed = std::exchange(options.stream.seed, StreamOptions().seed);
  if (flags.data.has_cache_size) options.cache_bytes = std::exchange(options.loader.cache_bytes, 0);
  if (flags.valid_pipeline) options.valid_pipeline = parse_pipeline(*flags.valid_pipeline);
  if (flags.patience > 0) options.patience = flags.patience;
  options.scheme = [&flags](std::size_t batch_size) {
    DataFlags data = flags.data;
    data.batch_size = batch_size;
    return shuffled_scheme(data);
  };
  return options;
}

/// A pipeline from a checkpoint has all that was fitted, which may be whole vocabularies.
std::string shown_pipeline(const Pipeline& pipeline, const TrainFlags& flags) {
  constexpr std::size_t longest = 500;
  const std::string text = to_string(pipeline);
  const bool is_cut = (flags.resume || flags.init) && text.size() > longest;
  return is_cut ? text.substr(0, longest) + "..." : text;
}

void announce(const Run& run, const TrainFlags& flags, const Ranks& ranks) {
  const auto line = [](std::string_view label, std::string_view text) {
    print_line(fmt::format("{:<12}{}", label, text));
  };
  const Trainer& trainer = run.trainer();
  const DataStream& stream = run.loader().stream();
  const std::size_t classes = stream.schema().classes.size();
  line("data", fmt::format("{} examples{}, and {} for validation", run.train_data().size(),
                           classes > 0 ? fmt::format(" in {} classes", classes) : "",
                           run.valid_data() ? run.valid_data()->size() : 0));
  if (ranks.count() > 1) {
    const std::size_t batch = stream.batch_size();
    const std::vector<ParameterDescription> parameters = trainer.describe();
    const auto devices = ranks.gather(parameters.empty() ? "" : parameters[0].device);
    line("ranks", fmt::format("{}, each with {} of a batch of {}, on {}", ranks.count(), batch,
                              ranks.count() * batch, fmt::join(devices, ", ")));
  }
  line("pipeline", shown_pipeline(*run.settings().pipeline, flags));
  line("model", fmt::format("{} by {}, with {}", to_string(trainer.model()),
                            to_string(trainer.loss()), run.learning()));
  for (const ParameterDescription& parameter : trainer.describe()) line("", to_string(parameter));
  if (flags.stages.devices.empty() && flags.device == "auto") {
    print_over_bar(chosen_device_line(trainer));
  }
}

/// Fitting a pipeline may read all of the data, which Ctrl-C need not wait for. Ranks stop only
/// together, after a step.
Run prepare_until_interrupted(const Dataset& data, const RunOptions& options,
                              const Interruption& interruption) {
  const InterruptionCheck check([&] {
    if (interruption.requested() && options.trainer.ranks.count() == 1) {
      throw Cancelled("interrupted");
    }
  });
  return Run(data, options);
}

void train_with_progress(Run& run, const Interruption& interruption, const Ranks& ranks) {
  const std::size_t total = *run.settings().epochs;
  const auto label = [&](std::size_t epoch) {
    return fmt::format("epoch {:>{}}/{}", epoch, std::to_string(total).size(), total);
  };
  const std::size_t examples = known_examples(run.loader().stream()) * ranks.count();
  std::optional<ProgressBar> bar;
  const auto on_batch = [&](const EpochReport& so_far) {
    if (!bar) bar.emplace(label(run.epochs().size() + 1), examples);
    bar->show(so_far.examples, fmt::format("loss {:.4f}", so_far.loss));
  };
  const auto on_epoch = [&](const EpochResult& result) {
    bar.reset();
    print_over_bar(label(run.epochs().size()) + epoch_line(result));
  };
  run.train({on_batch, on_epoch, [&] { return interruption.requested(); }});
}

void report_training(const TrainFlags& flags, const Run& run, RunReports& reports) {
  const std::vector<EpochResult>& epochs = run.epochs();
  const Profile profile = run.loader().profile();
  if (flags.reports.json) {
    std::cout << training_json(epochs, run.best_epoch(), run.trainer(), profile);
  } else if (!flags.reports.prints_csv()) {
    std::cout << training_summary(epochs, run.best_epoch()) << '\n' << profile;
  }
  std::cout.flush();
  reports.finish(profile, {"Training on " + shown_path(flags.data.path), learning_curves(epochs),
                           kept_evaluation(epochs, run.best_epoch())});
}

void protect_training_data(const TrainFlags& flags) {
  std::vector<Output> outputs = outputs_of(flags.reports);
  for (const std::string_view name : {model_file, checkpoint_file, metrics_file}) {
    // The run decides what of these may be replaced in a folder.
    if (flags.out) outputs.push_back({std::filesystem::path(*flags.out) / name, ""});
  }
  std::vector<std::string> inputs = {flags.data.path, flags.valid.value_or(flags.data.path)};
  if (flags.init) {
    inputs.push_back(*flags.init);
    inputs.push_back(std::filesystem::path(*flags.init) / model_file);
  }
  protect_inputs(inputs, outputs);
}

void train_on_rank(const TrainFlags& flags, const Ranks& ranks) {
  protect_training_data(flags);
  RunOptions options = run_options(flags, ranks);
  const Dataset data = open_train_data(flags, options);
  // Ctrl-C still gets a checkpoint and the reports. A launcher would take a rank that a signal ends
  // for a crash, and kill the others.
  const Interruption interruption(ranks.count() > 1 ? Interruption::Ending::in_order
                                                    : Interruption::Ending::by_signal);
  RunReports reports(flags.reports);
  BadExamples bad;
  options.trainer.trace = reports.trace();
  options.loader = bad.watch(reports.watch(options.loader));
  Run run = prepare_until_interrupted(data, options, interruption);
  announce(run, flags, ranks);
  train_with_progress(run, interruption, ranks);
  bad.add_those_of(ranks);
  bad.summarise(flags.data.stream.on_error);
  if (ranks.rank() == 0) report_training(flags, run, reports);
}

}  // namespace

void run_train(const TrainFlags& flags) {
  const Ranks ranks = Ranks::join();
  train_on_rank(flags_of_rank(flags, ranks), ranks);
}

}  // namespace headrace::cli
