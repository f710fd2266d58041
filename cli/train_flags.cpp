#include "train_flags.h"

#include <utility>

#include "flag_kinds.h"
#include "help.h"
#include "help_footers.h"
#include "shared_flags.h"

namespace headrace::cli {
namespace {

void add_validation_flags(CLI::App& command, TrainFlags& flags) {
  start_group(command, "Validation");
  add_number(command, "--valid-fraction", flags.valid_fraction, 1,
             "Hold out this random share of the data, after --subset, and validate on it.");
  add_path(command, "--valid", "DATA", flags.valid,
           "Validate on other data, with the training data's class numbers.");
  add_text(command, "--valid-split", "NAME", flags.valid_split,
           "Validate on this split, such as test.");
  add_text(command, "--valid-subset", "A:B", flags.valid_subset,
           "Take only this part of the validation data. Alone, it holds out part of the training "
           "split, and must not overlap --subset.");
  command.get_option("--valid-fraction")->excludes("--valid", "--valid-split", "--valid-subset");
  add_text(command, "--valid-pipeline", "TEXT", flags.valid_pipeline,
           "The transformers for validation. Its normalize and whiten take the numbers that "
           "training's were fitted to. Default: the pipeline, with crops centred and other "
           "randomness left out.");
  add_count(command, "--patience", flags.patience, 1,
            "Stop after this many epochs without a lower validation loss, and keep the best "
            "epoch's weights.");
}

void add_learning_flags(CLI::App& command, TrainFlags& flags) {
  start_group(command, "Learning");
  add_text(command, "--model", "TEXT", flags.model,
           "linear, 'mlp(512,256)', 'wide_deep(100,50)', mixer, or layers joined by '|'.");
  add_text(command, "--optimizer", "TEXT", flags.optimizer,
           "sgd, adagrad, rmsprop, adam, adamw or ftrl, with any options, as in "
           "'adam(learning_rate=0.01)'.");
  add_text(command, "--wide-optimizer", "TEXT", flags.wide_optimizer,
           "The optimizer of the model's wide part. Default for wide_deep: "
           "'ftrl(learning_rate=0.1, l1=0.001)'.");
  add_text(command, "--lr-schedule,--learning-rate-schedule", "TEXT", flags.lr_schedule,
           "constant, 'warmup(100)', 'step(1000, 0.5)' or cosine, which spans the run unless it is "
           "given a number of steps.");
  const auto read_loss = [&flags](const std::string& text) { flags.loss = parse_loss(text); };
  add(command, "--loss", "NAME", read_loss,
      "cross_entropy, binary_cross_entropy, mse or mae. It decides whether numbers are classes or "
      "quantities, unless --task does. Default: cross_entropy for classes, and otherwise mse.");
  add_number(command, "--clip-norm,--max-gradient-norm", flags.clip_norm, 1e30,
             "Scale each step's gradients down until their L2 norm is at most this.");
  add_number(command, "--label-smoothing", flags.label_smoothing, 1,
             "Spread this part of each target evenly over the classes.");
  const auto read_weights = [&flags](const std::string& text) {
    flags.class_weights.clear();
    flags.balances_class_weights = text == "balanced";
    if (flags.balances_class_weights) return;
    for (const std::string& weight : parse_list("--class-weights", text)) {
      flags.class_weights.push_back(parse_number("--class-weights", weight, 0, 1e30));
    }
  };
  add(command, "--class-weights", "balanced|W,...", read_weights,
      "Each class's weight in the loss, in label order. With balanced, they are worked out from "
      "the training examples.");
}

void add_run_flags(CLI::App& command, TrainFlags& flags) {
  start_group(command, "Saving and resuming");
  CLI::Option* out = add_path(command, "--out,--folder", "DIR", flags.out,
                              "Save the model, its checkpoint and the metrics in this folder.");
  CLI::Option* resume = command.add_flag(
      "--resume", flags.resume, "Go on from the folder's checkpoint, or start if it has none yet.");
  resume->needs(out);
  command.add_flag("--overwrite", flags.overwrite, "Replace the run that is in the folder.")
      ->needs(out)
      ->excludes(resume);
  CLI::Option* seconds =
      add_number(command, "--checkpoint-seconds", flags.checkpoint_seconds, 1e9,
                 fmt::format("The time between checkpoints within an epoch. Default: {}.",
                             flags.checkpoint_seconds));
  seconds->needs(out);
  add_count(command, "--checkpoint-every", flags.checkpoint_every, 1,
            "The batches between checkpoints, in place of a time.")
      ->needs(out)
      ->excludes(seconds);
  add_path(command, "--init", "MODEL_DIR", flags.init,
           "Start from the weights in this run's folder or safetensors file, with a new head if "
           "the classes differ.");
  add_path(command, "--tensorboard", "DIR", flags.tensorboard,
           "Write each epoch's figures to this folder, for TensorBoard.");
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
  start_group(command, "Pipeline stages");
  CLI::Option* stages = add(command, "--stages", "DEVICE,...", read_devices,
                            "Cut the model into a stage for each device, such as cpu:0,cuda:0.");
  stages->excludes(device);
  for (CLI::Option* option :
       {add_count(command, "--microbatches", options.microbatches, 1,
                  "The parts that each batch is divided into. Default: four for each stage."),
        add(command, "--schedule", "gpipe|1f1b|zero-bubble", read_schedule,
            "The order in which a stage takes those parts. Default: 1f1b."),
        add(command, "--place,--placement", "LAYER=DEVICE,...", read_placement,
            "Place layers by their names, as in 0=cpu:0,2=cpu:1. Default: balanced by cost."),
        add(command, "--first-core", "N", read_core,
            "Pin the first stage to this CPU core, and each later one to the next.")}) {
    option->needs(stages);
  }
}

}  // namespace

void add_train(CLI::App& app, TrainFlags& flags) {
  CLI::App& command = *app.add_subcommand("train", "Train a model, validate it and save it.");
  add_validation_flags(command, flags);
  add_learning_flags(command, flags);
  add_run_flags(command, flags);
  add_report_flags(command, flags.reports);
  start_group(command, "Devices");
  CLI::Option* device = add_device(command, flags.device);
  command.add_flag("--tf32", flags.tf32,
                   "Let a GPU round the inputs of its matrix products to TF32.");
  add_stage_flags(command, flags.stages, device);
  add_data_flags(command, flags.data);
  list_first(command, {"--valid-fraction", "--model", "--optimizer", "--out"});
  command.footer(train_footer);
  command.callback([&flags, &command] {
    flags.has_seed = command.count("--seed") > 0;
    run_train(flags);
  });
}

}  // namespace headrace::cli
