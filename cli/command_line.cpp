#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include "commands.h"
#include "flag_kinds.h"
#include "headrace/printable.h"
#include "index.h"
#include "outputs.h"
#include "shared_flags.h"
#include "train_flags.h"
#include "values.h"

namespace headrace::cli {
namespace {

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
  add_text(command, "--pipeline", "TEXT", flags.data.pipeline,
           "Transformers to apply once, as in 'resize(256)'");
  command.add_flag("--shuffle", flags.shuffle, "Write in a random order, for --block-shuffle");
  command.callback([&flags] {
    protect_inputs({flags.data.path}, {{flags.out, "\x89HRP"}});
    run_pack(flags);
  });
}

void add_index(CLI::App& app, IndexFlags& flags) {
  CLI::App& command =
      *app.add_subcommand("index", "Save tar shards' indexes, so that they open quickly");
  add_path(command, "DATA", "", flags.shards, "A tar file, a folder of them, or a pattern");
  add_path(command, "--out", "DIR", flags.out, "The folder to write to, in place of the shards'");
  add_text(command, "--target", "FIELD", flags.target, "A field of labels besides cls");
  command.callback([&flags] { run_index(flags); });
}

void add_inspect(CLI::App& app, InspectFlags& flags) {
  CLI::App& command = *app.add_subcommand("inspect", "Read everything, and report what is bad");
  add_source_flags(command, flags.data);
  add_path(command, "--sheet", "OUT.png", flags.sheet, "Draw some examples, with their labels");
  add_text(command, "--pipeline", "TEXT", flags.data.pipeline, "Transformers, for the sheet");
  add_count(command, "--batch-size", flags.data.batch_size, 1, "Examples in a batch of the sheet");
  add_count(command, "--seed", flags.data.stream.seed, 0, "Chooses the sheet's examples");
  command.add_flag("--json", flags.json, "Print one JSON object");
  command.callback([&flags] {
    if (flags.sheet) protect_inputs({flags.data.path}, {{*flags.sheet}});
    run_inspect(flags);
  });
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

void add_model_flags(CLI::App& command, ModelFlags& model, DataFlags& flags) {
  add_path(command, "MODEL_DIR", "", model.path, "What train --out wrote");
  add_device(command, model.device);
  add_source_flags(command, flags);
  add_count(command, "--batch-size", flags.batch_size, 1, "Examples in a batch");
  add_stream_flags(command, flags.stream);
  command
      .add_flag("--held-out", model.held_out,
                "Only the examples of DATA that --valid-fraction or --valid-subset held out")
      ->excludes("--subset");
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
  add_count(command, "--top", flags.top, 1, "The likeliest classes to name for each example");
  command.callback([&flags] { run_predict(flags); });
}

void add_devices(CLI::App& app, DevicesFlags& flags) {
  CLI::App& command = *app.add_subcommand("devices", "List the instruction set and the GPUs");
  command.add_flag("--check", flags.check, "Compare the trainer's kernels with plain loops");
  command.add_flag("--json", flags.json, "Print one JSON object");
  command.callback([&flags] { run_devices(flags); });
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
  IndexFlags index;
  ExportFlags exported;
  InspectFlags inspected;
  DevicesFlags devices;
  add_train(app, train);
  add_evaluate(app, evaluate);
  add_predict(app, predict);
  add_profile(app, profile);
  add_pack(app, pack);
  add_index(app, index);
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
      throw NoCommand(
          fmt::format("unknown command '{}'\n\n{}", printable_text(arguments[1]), app.help()));
    }
    throw UsageError(fmt::format("{}; see --help", error.what()));
  }
  if (app.get_subcommands().empty()) throw NoCommand("a command is needed\n\n" + app.help());
}

}  // namespace headrace::cli
