#include <iostream>

#include <fmt/core.h>

#include "bad_examples.h"
#include "data.h"
#include "interruption.h"
#include "json_reports.h"
#include "progress.h"
#include "run_reports.h"
#include "train_data.h"
#include "train_reports.h"

namespace headrace::cli {
namespace {

void announce(const TrainStreams& streams, const Model& model, const Optimizer& optimizer) {
  std::cerr << fmt::format("{:<12}{} examples in {} classes, and {} for validation\n", "data",
                           streams.train_size, streams.train.schema().classes.size(),
                           streams.valid_size)
            << fmt::format("{:<12}{}\n", "pipeline", to_string(streams.train.pipeline()))
            << fmt::format("{:<12}{} with {}\n", "model", to_string(model), to_string(optimizer));
}

/// The two loaders share the cache by their numbers of examples. By default it is a quarter of the
/// memory available, which leaves room for the model and for the kernel's own cache of the files.
LoaderOptions options_for(std::size_t examples, const TrainStreams& both, const DataFlags& flags) {
  LoaderOptions options = flags.loader;
  if (!flags.has_cache_size && flags.epochs > 1) options.cache_bytes = available_memory() / 4;
  const double all = both.train_size + both.valid_size;
  options.cache_bytes = static_cast<std::size_t>(options.cache_bytes * (examples / all));
  return options;
}

/// Nothing, if it was interrupted.
std::optional<EpochReport> train_with_bar(Trainer& trainer, Loader& loader,
                                          const std::string& label,
                                          const Interruption& interruption) {
  struct EpochAbandoned {};
  ProgressBar bar(label, known_examples(loader.stream()));
  const auto show = [&](const EpochReport& so_far) {
    if (interruption.requested()) throw EpochAbandoned();
    bar.show(so_far.examples, fmt::format("loss {:.4f}", so_far.loss));
  };
  try {
    return trainer.train_epoch(loader, {.on_batch = show});
  } catch (const EpochAbandoned&) {
    return std::nullopt;
  }
}

}  // namespace

void run_train(const TrainFlags& flags) {
  const DataFlags& data = flags.data;
  const Model model = parse_model(flags.model);
  const Optimizer optimizer = parse_optimizer(flags.optimizer);
  const TrainStreams streams = open_train_streams(flags);
  const Interruption interruption;  // Ctrl-C still gets the reports.
  RunReports reports(flags.reports);
  Trainer trainer(model, streams.train.schema(),
                  {optimizer, data.stream.seed, data.loader.workers, reports.trace()});
  BadExamples bad;
  Loader loader(streams.train,
                bad.watch(reports.watch(options_for(streams.train_size, streams, data))));
  std::optional<Loader> valid_loader;
  if (streams.valid) {
    valid_loader.emplace(*streams.valid, bad.watch(options_for(streams.valid_size, streams, data)));
  }
  announce(streams, model, optimizer);

  std::vector<EpochResult> epochs;
  while (epochs.size() < data.epochs) {
    const std::string label = fmt::format("epoch {:>{}}/{}", epochs.size() + 1,
                                          std::to_string(data.epochs).size(), data.epochs);
    const std::optional<EpochReport> report = train_with_bar(trainer, loader, label, interruption);
    if (!report) break;
    epochs.push_back({*report, std::nullopt});
    if (valid_loader) epochs.back().valid = trainer.evaluate(*valid_loader);
    std::cerr << label + epoch_line(epochs.back());
  }
  bad.summarise(data.stream.on_error);
  const Profile profile = loader.profile();
  if (flags.reports.json) {
    std::cout << training_json(epochs, profile);
  } else if (!flags.reports.prints_csv()) {
    std::cout << training_summary(epochs) << '\n' << profile;
  }
  std::cout.flush();
  reports.finish(profile, {"Training on " + data.path, learning_curves(epochs)});
}

}  // namespace headrace::cli
