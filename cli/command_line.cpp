// The only file that includes CLI11. Values are read by `values.h`, because CLI11 would take "010"
// for octal and "-1" for a huge count.

#include <utility>

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include "commands.h"
#include "values.h"

namespace headrace::cli {
namespace {

using Read = std::function<void(const std::string&)>;

CLI::Option* add(CLI::App& command, const std::string& flag, const char* kind, const Read& read,
                 const std::string& help) {
  return command.add_option_function<std::string>(flag, read, help)
      ->type_name(kind)
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
}

template <typename Text>
CLI::Option* add_text(CLI::App& command, const std::string& flag, const char* kind, Text& value,
                      const std::string& help) {
  return add(
      command, flag, kind, [&value](const std::string& text) { value = text; }, help);
}

template <typename Count>
CLI::Option* add_count(CLI::App& command, const std::string& flag, Count& value,
                       std::uint64_t least, const std::string& help) {
  const auto read = [&value, flag, least](const std::string& text) {
    value = parse_count(flag, text, least);
  };
  return add(command, flag, "N", read, value < least ? help : fmt::format("{} ({})", help, value));
}

template <typename Number>
CLI::Option* add_number(CLI::App& command, const std::string& flag, Number& value, double most,
                        const std::string& help) {
  const auto read = [&value, flag, most](const std::string& text) {
    value = parse_number(flag, text, 0, most);
  };
  return add(command, flag, "NUMBER", read, help);
}

template <typename Path>
CLI::Option* add_path(CLI::App& command, const std::string& flag, const char* kind, Path& path,
                      const std::string& help) {
  const auto read = [&path, flag](const std::string& text) {
    if (text.empty()) throw UsageError(flag + ": expected a path, got ''");
    path = text;
  };
  return add(command, flag, kind, read, help)->required(std::is_same_v<Path, std::string>);
}

/// `names` are in the order of the enumerators.
template <typename Enum>
CLI::Option* add_choice(CLI::App& command, const std::string& flag, Enum& value,
                        const std::vector<std::string_view>& names, const std::string& help) {
  const auto read = [&value, flag, names](const std::string& text) {
    value = static_cast<Enum>(parse_choice(flag, text, names));
  };
  return add(command, flag, fmt::format("{}", fmt::join(names, "|")).c_str(), read,
             fmt::format("{} ({})", help, names[0]));
}

void add_table_flags(CLI::App& command, TableOptions& options) {
  const auto add_repeated = [&](const char* flag, const char* kind,
                                std::vector<std::string>& values, const char* help) {
    return command.add_option(flag, values, help)->type_name(kind)->allow_extra_args(false);
  };
  const auto read_header = [&options](const std::string& text) {
    options.has_header = parse_choice("--header", text, {"no", "yes"}) == 1;
  };
  const auto read_separator = [&options](const std::string& text) {
    if (text.size() != 1 && text != "tab") {
      throw UsageError(fmt::format("--separator: expected one character or 'tab', got '{}'", text));
    }
    options.separator = text == "tab" ? '\t' : text[0];
  };
  const auto read_mark = [&options](const std::string& text) {
    options.decimal_mark = ".,"[parse_choice("--decimal-mark", text, {".", ","})];
  };
  for (CLI::Option* option :
       {add_text(command, "--target", "COLUMN", options.target, "The column to predict (the last)"),
        add_choice(command, "--task", options.task, {"auto", "classes", "regression", "none"},
                   "What the target holds"),
        add_repeated("--text-column", "COLUMN", options.text_columns,
                     "Read a column as text; may be repeated"),
        add_repeated("--missing", "TEXT", options.missing,
                     "Another mark for a missing cell; may be repeated"),
        add(command, "--header", "yes|no", read_header, "Whether a row names the columns"),
        add(command, "--separator", "CHARACTER", read_separator, "Between cells, as in ';' or tab"),
        add(command, "--decimal-mark", ".|,", read_mark, "What starts a fraction")}) {
    option->group("Tables");
  }
}

/// Which examples, and what reading them may take.
void add_source_flags(CLI::App& command, DataFlags& flags) {
  add_path(command, "DATA", "", flags.path,
           "Images in a folder, an archive or a CSV list; a table; a pack; or LIBSVM, NumPy, IDX, "
           "CIFAR or Fuel's files");
  add_table_flags(command, flags.table);
  add_text(command, "--split", "NAME", flags.split, "The part of the data (train)");
  add_text(command, "--subset", "A:B", flags.subset, "Only the examples from A up to B");
  command.add_flag("--ignore-orientation", flags.ignore_orientation,
                   "Leave images as stored, whatever their EXIF orientation");
  add_count(command, "--workers", flags.loader.workers, 1, "Threads that compute (one a core)");
  const auto read_budget = [&flags](const std::string& text) {
    // To the library 0 means its default, but here it is a size, and too small.
    flags.loader.memory_budget = std::max<std::size_t>(parse_size("--memory-budget", text), 1);
  };
  add(command, "--memory-budget", "SIZE", read_budget, "For work in flight, as in 64M (256M)");
}

void add_stream_flags(CLI::App& command, StreamOptions& options) {
  add_choice(command, "--on-error", options.on_error, {"fail", "skip", "substitute"},
             "What to do about a bad example");
  command.add_flag("--verify", options.verify, "Decode whole images, to find damage inside them");
  const auto read_shard = [&options](const std::string& text) {
    options.shard = parse_shard("--shard", text, options.shard.remainder);
  };
  CLI::Option* shard = add(command, "--shard", "RANK/COUNT", read_shard,
                           "This process's share of each epoch, as in 0/4");
  add_choice(command, "--remainder", options.shard.remainder, {"keep", "pad", "drop"},
             "For the examples that the ranks cannot share evenly")
      ->needs(shard);
}

void add_data_flags(CLI::App& command, DataFlags& flags) {
  add_source_flags(command, flags);
  add_text(command, "--pipeline", "TEXT", flags.pipeline,
           "Transformers, as in 'resize(64,64) | scale_and_shift(1/255,0) | flatten'");
  add_count(command, "--batch-size", flags.batch_size, 1, "Examples in a batch");
  add_count(command, "--epochs", flags.epochs, 1, "Passes over the data");
  add_count(command, "--seed", flags.stream.seed, 0, "Decides all that is random");
  add_stream_flags(command, flags.stream);
  const auto read_cache = [&flags](const std::string& text) {
    flags.loader.cache_bytes = parse_size("--cache", text);
    flags.has_cache_size = true;
  };
  add(command, "--cache", "SIZE", read_cache,
      "Kept between epochs (0; for train, a quarter of the memory available)");
  CLI::Option* by_blocks =
      command.add_flag("--block-shuffle", flags.block_shuffle,
                       "Shuffle blocks of neighbours, for storage where seeks dominate");
  add_count(command, "--block-size", flags.blocks.block_size, 1, "Examples in a block")
      ->needs(by_blocks);
  add_count(command, "--blocks-mixed", flags.blocks.blocks_mixed, 1, "Blocks mixed at a time")
      ->needs(by_blocks);
  command.add_flag("--balance-classes", flags.balance_classes, "Draw each class equally often")
      ->excludes(by_blocks);
}

void add_report_flags(CLI::App& command, ReportFlags& flags) {
  command.add_flag("--json", flags.json, "Print one JSON object");
  add_text(command, "--csv", "[OUT.csv]", flags.csv, "Print a row for each batch, or write them")
      ->expected(0, 1);
  add_path(command, "--trace", "OUT.json", flags.trace, "Write a trace for Perfetto");
  add_path(command, "--html", "OUT.html", flags.html, "Write a page with the verdict and plots");
}

void add_pack(CLI::App& app, PackFlags& flags) {
  CLI::App& command = *app.add_subcommand("pack", "Write the data as one indexed file");
  add_source_flags(command, flags.data);
  add_path(command, "OUT", "", flags.out, "The pack to write, such as train.hrp");
  const auto read_quality = [&flags](const std::string& text) {
    const std::uint64_t quality = parse_count("--jpeg-quality", text, 1);
    if (quality > 100)
      throw UsageError(fmt::format("--jpeg-quality: expected at most 100, got {}", quality));
    flags.jpeg_quality = static_cast<int>(quality);
  };
  add(command, "--jpeg-quality", "N", read_quality,
      "Store decoded images as JPEG, with loss (1 to 100)");
  add_choice(command, "--on-error", flags.data.stream.on_error, {"fail", "skip"},
             "With skip, a bad file is kept as a marker");
  command.callback([&flags] { run_pack(flags); });
}

void add_inspect(CLI::App& app, InspectFlags& flags) {
  CLI::App& command = *app.add_subcommand("inspect", "Read everything, and report what is bad");
  add_source_flags(command, flags.data);
  add_path(command, "--sheet", "OUT.png", flags.sheet, "Draw some examples, with their labels");
  command.get_option("--sheet")->required(false);
  add_text(command, "--pipeline", "TEXT", flags.data.pipeline, "Transformers, for the sheet");
  add_count(command, "--batch-size", flags.data.batch_size, 1, "Examples in a batch of the sheet");
  add_count(command, "--seed", flags.data.stream.seed, 0, "Chooses the sheet's examples");
  command.add_flag("--json", flags.json, "Print one JSON object");
  command.callback([&flags] { run_inspect(flags); });
}

void add_export(CLI::App& app, ExportFlags& flags) {
  CLI::App& command = *app.add_subcommand("export", "Write what a loader delivers as .npy files");
  add_data_flags(command, flags.data);
  add_path(command, "--out", "DIR", flags.out, "The folder to write to");
  command.add_flag("--shuffle", flags.shuffle, "Shuffle each epoch");
  add_count(command, "--start-batch", flags.start_batch, 0, "Batches to leave out at the start");
  command.callback([&flags] { run_export(flags); });
}

void add_profile(CLI::App& app, ProfileFlags& flags) {
  CLI::App& command = *app.add_subcommand("profile", "Measure a shuffled loader");
  add_data_flags(command, flags.data);
  add_number(command, "--step-ms", flags.step_ms, 1e6, "The consumer's sleep for each batch (0)");
  add_report_flags(command, flags.reports);
  command.callback([&flags] { run_profile(flags); });
}

void add_learning_flags(CLI::App& command, TrainFlags& flags) {
  add_text(command, "--model", "TEXT", flags.model,
           "linear, mlp(...) or wide_deep(...), with hidden widths (" + flags.model + ")");
  add_text(command, "--optimizer", "TEXT", flags.optimizer,
           "sgd, adagrad, rmsprop, adam, adamw or ftrl (" + flags.optimizer + ")");
  add_text(command, "--wide-optimizer", "TEXT", flags.wide_optimizer,
           fmt::format("For the wide part (for wide_deep, {})", usual_wide_optimizer));
  const auto read_loss = [&flags](const std::string& text) { flags.loss = parse_loss(text); };
  add(command, "--loss", "NAME", read_loss,
      "cross_entropy, binary_cross_entropy, mse or mae (by the targets)");
  add_text(command, "--lr-schedule", "TEXT", flags.lr_schedule,
           "As in cosine, warmup(100) or step(1000, 0.5) (constant)");
  add_number(command, "--clip-norm", flags.clip_norm, 1e30,
             "The largest norm of a step's gradients");
}

void add_run_flags(CLI::App& command, TrainFlags& flags) {
  CLI::Option* out = add_path(command, "--out", "DIR", flags.out,
                              "The folder for the model, its checkpoint and the metrics");
  command.add_flag("--resume", flags.resume, "Go on from that folder's checkpoint")->needs(out);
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
}

CLI::Option* add_device(CLI::App& command, std::string& device) {
  return add_text(command, "--device", "auto|cpu|cuda:N", device,
                  "What computes (auto: a GPU if there is one)");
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

void add_model_flags(CLI::App& command, ModelFlags& model, DataFlags& flags) {
  add_path(command, "MODEL_DIR", "", model.path, "What train --out wrote");
  add_device(command, model.device);
  add_source_flags(command, flags);
  add_count(command, "--batch-size", flags.batch_size, 1, "Examples in a batch");
  add_stream_flags(command, flags.stream);
}

void add_evaluate(CLI::App& app, EvaluateFlags& flags) {
  CLI::App& command = *app.add_subcommand("evaluate", "Measure a saved model on labelled data");
  add_model_flags(command, flags.model, flags.data);
  command.add_flag("--json", flags.json, "Print one JSON object");
  command.callback([&flags] { run_evaluate(flags); });
}

void add_predict(CLI::App& app, PredictFlags& flags) {
  CLI::App& command = *app.add_subcommand("predict", "Write a saved model's predictions as CSV");
  add_model_flags(command, flags.model, flags.data);
  add_path(command, "--out", "OUT.csv", flags.out, "The file to write");
  command.callback([&flags] { run_predict(flags); });
}

void add_devices(CLI::App& app, DevicesFlags& flags) {
  CLI::App& command = *app.add_subcommand("devices", "List the instruction set and the GPUs");
  command.add_flag("--check", flags.check, "Compare the trainer's kernels with plain loops");
  command.add_flag("--json", flags.json, "Print one JSON object");
  command.callback([&flags] { run_devices(flags); });
}

void add_train(CLI::App& app, TrainFlags& flags) {
  CLI::App& command = *app.add_subcommand("train", "Train a model on shuffled batches");
  add_data_flags(command, flags.data);
  add_learning_flags(command, flags);
  add_stage_flags(command, flags.stages, add_device(command, flags.device));
  add_run_flags(command, flags);
  add_number(command, "--valid-fraction", flags.valid_fraction, 1,
             "Validate on this share, held out")
      ->excludes(add_text(command, "--valid", "DATA", flags.valid, "Validate on other data"))
      ->excludes(
          add_text(command, "--valid-split", "NAME", flags.valid_split, "Validate on a split"))
      ->excludes(
          add_text(command, "--valid-subset", "A:B", flags.valid_subset, "Validate on these"));
  add_text(command, "--valid-pipeline", "TEXT", flags.valid_pipeline,
           "Transformers for validation (the pipeline without its randomness)");
  add_report_flags(command, flags.reports);
  command.callback([&flags] {
    TableTask& task = flags.data.table.task;
    if (task == TableTask::automatic && flags.loss && flags.loss != Loss::mean) {
      const bool measures = flags.loss == Loss::mse || flags.loss == Loss::mae;
      task = measures ? TableTask::regression : TableTask::classes;
    }
    run_train(flags);
  });
}

}  // namespace

void run_command_line(int count, const char* const* arguments) {
  CLI::App app("Streams training data, and trains on it.", "headrace");
  app.set_version_flag("--version", "headrace " HEADRACE_VERSION);
  app.require_subcommand(0, 1);
  TrainFlags train;
  EvaluateFlags evaluate;
  PredictFlags predict;
  ProfileFlags profile;
  PackFlags pack;
  ExportFlags exported;
  InspectFlags inspected;
  DevicesFlags devices;
  add_train(app, train);
  add_evaluate(app, evaluate);
  add_predict(app, predict);
  add_profile(app, profile);
  add_pack(app, pack);
  add_export(app, exported);
  add_inspect(app, inspected);
  add_devices(app, devices);
  try {
    app.parse(count, arguments);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return;
  } catch (const CLI::ParseError& error) {
    if (app.get_subcommands().empty() && count > 1) {
      throw UsageError(fmt::format("unknown command '{}'\n\n{}", arguments[1], app.help()));
    }
    throw UsageError(fmt::format("{}; see --help", error.what()));
  }
  if (app.get_subcommands().empty()) throw UsageError("a command is needed\n\n" + app.help());
}

}  // namespace headrace::cli
