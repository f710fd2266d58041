#include "train_flags.h"

#include <utility>

#include "flag_kinds.h"
#include "shared_flags.h"

namespace headrace::cli {
namespace {

void add_learning_flags(CLI::App& command, TrainFlags& flags) {
  add_text(command, "--model", "TEXT", flags.model,
           "linear, mlp(WIDTHS), wide_deep(WIDTHS) or mixer (by the data)");
  add_text(command, "--optimizer", "TEXT", flags.optimizer,
           "sgd, adagrad, rmsprop, adam, adamw or ftrl (by the data)");
  add_text(command, "--wide-optimizer", "TEXT", flags.wide_optimizer,
           "For the wide part (for wide_deep, ftrl)");
  const auto read_loss = [&flags](const std::string& text) { flags.loss = parse_loss(text); };
  add(command, "--loss", "NAME", read_loss,
      "cross_entropy, binary_cross_entropy, mse or mae (by the targets)");
  add_text(command, "--lr-schedule", "TEXT", flags.lr_schedule,
           "As in cosine, warmup(100) or step(1000, 0.5) (by the data)");
  add_number(command, "--clip-norm", flags.clip_norm, 1e30,
             "The largest norm of a step's gradients");
  add_number(command, "--label-smoothing", flags.label_smoothing, 1,
             "The part of each target that is spread over all classes");
  const auto read_weights = [&flags](const std::string& text) {
    flags.class_weights.clear();
    flags.balances_class_weights = text == "balanced";
    if (flags.balances_class_weights) return;
    for (const std::string& weight : parse_list("--class-weights", text)) {
      flags.class_weights.push_back(parse_number("--class-weights", weight, 0, 1e30));
    }
  };
  add(command, "--class-weights", "balanced|W,...", read_weights,
      "Each class's weight in the loss");
  command.add_flag("--tf32", flags.tf32, "Let a GPU round the inputs of its matrix products");
}

void add_run_flags(CLI::App& command, TrainFlags& flags) {
  CLI::Option* out = add_path(command, "--out", "DIR", flags.out,
                              "The folder for the model, its checkpoint and the metrics");
  CLI::Option* resume =
      command.add_flag("--resume", flags.resume, "Go on from that folder's checkpoint")->needs(out);
  command.add_flag("--overwrite", flags.overwrite, "Replace the run that is in that folder")
      ->needs(out)
      ->excludes(resume);
  CLI::Option* seconds = add_number(
      command, "--checkpoint-seconds", flags.checkpoint_seconds, 1e9,
      fmt::format("The time between checkpoints within an epoch ({})", flags.checkpoint_seconds));
  seconds->needs(out);
  add_count(command, "--checkpoint-every", flags.checkpoint_every, 1,
            "The batches between them, in place of a time")
      ->needs(out)
      ->excludes(seconds);
  add_count(command, "--patience", flags.patience, 1,
            "Stop after this many epochs without a lower validation loss, and keep the best");
  add_path(command, "--init", "MODEL_DIR", flags.init,
           "Start from these weights, with a new head if the classes differ");
  add_path(command, "--tensorboard", "DIR", flags.tensorboard,
           "Write each epoch's figures there, for TensorBoard");
}

void add_stage_flags(CLI::App& command, StageOptions& options, CLI::Option* device) {
  const auto read_devices = [&options](const std::string& text) {
    options.devices = parse_list("--stages", text);
  };
  const auto read_schedule = [&options](const std::string& text) {
    options.schedule = parse_schedule("--schedule", text);
  };
  const auto read_placement = [&options](const std::string& text) {
    options.placement = parse_placement("--place", text);
  };
  const auto read_core = [&options](const std::string& text) {
    const std::uint64_t core = parse_count("--first-core", text, 0);
    if (!std::in_range<int>(core)) throw UsageError("--first-core: there is no core " + text);
    options.first_core = static_cast<int>(core);
  };
  CLI::Option* stages = add(command, "--stages", "DEVICE,...", read_devices,
                            "Cut the model into a stage for each device, as in cpu:0,cpu:1");
  stages->excludes(device)->group("Stages");
  for (CLI::Option* option :
       {add_count(command, "--microbatches", options.microbatches, 1,
                  "Parts of a batch (four for each stage)"),
        add(command, "--schedule", "gpipe|1f1b|zero-bubble", read_schedule,
            "The order in which a stage takes them (1f1b)"),
        add(command, "--place", "LAYER=DEVICE,...", read_placement,
            "Place layers by hand, as in 0=cpu:0,2=cpu:1 (balanced by cost)"),
        add(command, "--first-core", "N", read_core, "Pin the stages to the cores from N on")}) {
    option->needs(stages)->group("Stages");
  }
}

}  // namespace

void add_train(CLI::App& app, TrainFlags& flags) {
  CLI::App& command = *app.add_subcommand("train", "Train a model on shuffled batches");
  add_data_flags(command, flags.data);
  add_learning_flags(command, flags);
  add_stage_flags(command, flags.stages, add_device(command, flags.device));
  add_run_flags(command, flags);
  add_number(command, "--valid-fraction", flags.valid_fraction, 1,
             "Validate on this share, held out")
      ->excludes(add_path(command, "--valid", "DATA", flags.valid, "Validate on other data"))
      ->excludes(
          add_text(command, "--valid-split", "NAME", flags.valid_split, "Validate on a split"))
      ->excludes(
          add_text(command, "--valid-subset", "A:B", flags.valid_subset, "Validate on these"));
  add_text(command, "--valid-pipeline", "TEXT", flags.valid_pipeline,
           "Transformers for validation (the pipeline without its randomness)");
  add_report_flags(command, flags.reports);
  command.callback([&flags, &command] {
    flags.has_seed = command.count("--seed") > 0;
    run_train(flags);
  });
}

}  // namespace headrace::cli
