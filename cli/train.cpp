#include <iostream>

#include <fmt/core.h>

#include "json_reports.h"
#include "progress.h"
#include "train_data.h"

namespace headrace::cli {
namespace {

void announce(const TrainStreams& streams, const Model& model, const Optimizer& optimizer) {
  std::cerr << fmt::format("{:<12}{} examples in {} classes, and {} for validation\n", "data",
                           streams.train.examples_per_epoch(),
                           streams.train.schema().classes.size(),
                           streams.valid ? streams.valid->examples_per_epoch() : 0)
            << fmt::format("{:<12}{}\n", "pipeline", to_string(streams.train.pipeline()))
            << fmt::format("{:<12}{} with {}\n", "model", to_string(model), to_string(optimizer));
}

std::string epoch_line(const std::string& label, const EpochResult& result) {
  std::string line = fmt::format("{}  loss {:.4f}", label, result.train.loss);
  if (const auto& valid = result.valid) {
    line += fmt::format("  valid loss {:.4f}", valid->loss);
    if (valid->accuracy) line += fmt::format("  accuracy {:.4f}", *valid->accuracy);
  }
  return line + fmt::format("  {:.0f} examples/s\n", result.examples_per_second());
}

void print_summary(const EpochResult& last, const Profile& profile) {
  std::cout << fmt::format("{:<12}{:.4f}\n", "train loss", last.train.loss);
  if (const auto& valid = last.valid) {
    std::cout << fmt::format("{:<12}{:.4f}\n", "valid loss", valid->loss);
    if (valid->accuracy) std::cout << fmt::format("{:<12}{:.4f}\n", "accuracy", *valid->accuracy);
    if (valid->auc) std::cout << fmt::format("{:<12}{:.4f}\n", "AUC", *valid->auc);
  }
  std::cout << profile;
}

/// The two loaders share the cache by their numbers of examples. By default it is a quarter of the
/// memory available, which leaves room for the model and for the kernel's own cache of the files.
LoaderOptions options_for(const DataStream& stream, const TrainStreams& both,
                          const DataFlags& flags) {
  LoaderOptions options = flags.loader;
  if (!flags.has_cache_size && flags.epochs > 1) options.cache_bytes = available_memory() / 4;
  const double all =
      both.train.examples_per_epoch() + (both.valid ? both.valid->examples_per_epoch() : 0);
  options.cache_bytes =
      static_cast<std::size_t>(options.cache_bytes * (stream.examples_per_epoch() / all));
  return options;
}

EpochReport train_with_bar(Trainer& trainer, Loader& loader, const std::string& label) {
  ProgressBar bar(label, loader.stream().examples_per_epoch());
  const auto show = [&](const EpochReport& so_far) {
    bar.show(so_far.examples, fmt::format("loss {:.4f}", so_far.loss));
  };
  return trainer.train_epoch(loader, {.on_batch = show});
}

}  // namespace

void run_train(const TrainFlags& flags) {
  const DataFlags& data = flags.data;
  const Model model = parse_model(flags.model);
  const Optimizer optimizer = parse_optimizer(flags.optimizer);
  const TrainStreams streams = open_train_streams(flags);
  Trainer trainer(model, streams.train.schema(), {optimizer, data.seed, data.loader.workers});
  Loader loader(streams.train, options_for(streams.train, streams, data));
  std::optional<Loader> valid_loader;
  if (streams.valid)
    valid_loader.emplace(*streams.valid, options_for(*streams.valid, streams, data));
  announce(streams, model, optimizer);

  std::vector<EpochResult> epochs;
  while (epochs.size() < data.epochs) {
    const std::string label = fmt::format("epoch {:>{}}/{}", epochs.size() + 1,
                                          std::to_string(data.epochs).size(), data.epochs);
    epochs.push_back({train_with_bar(trainer, loader, label), std::nullopt});
    if (valid_loader) epochs.back().valid = trainer.evaluate(*valid_loader);
    std::cerr << epoch_line(label, epochs.back());
  }
  if (flags.json) {
    std::cout << training_json(epochs, loader.profile());
  } else {
    print_summary(epochs.back(), loader.profile());
  }
}

}  // namespace headrace::cli
