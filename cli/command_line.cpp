#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include "commands.h"
#include "flag_kinds.h"
#include "headrace/printable.h"
#include "help.h"
#include "help_footers.h"
#include "outputs.h"
#include "shared_flags.h"
#include "train_flags.h"
#include "transformers.h"
#include "values.h"

namespace headrace::cli {
namespace {

void add_pack(CLI::App& app, PackFlags& flags) {
  CLI::App& command =
      *app.add_subcommand("pack", "Write a data set as one file that loads quickly.");
  const auto read_quality = [&flags](const std::string& text) {
    const std::uint64_t quality = parse_count("--jpeg-quality", text, 1);
    if (quality > 100)
      throw UsageError(fmt::format("--jpeg-quality: expected at most 100, got {}", quality));
    flags.jpeg_quality = static_cast<int>(quality);
  };
  add_text(command, "--pipeline", "TEXT", flags.data.pipeline,
           "Transformers whose results are stored, such as 'resize(256)'. None may be random.");
  add(command, "--jpeg-quality", "N", read_quality,
      "Store decoded color images as JPEG of this quality, from 1 to 100, which changes their "
      "pixels. Images that are still encoded, and other sources, are never changed.");
  add_choice(command, "--on-error", flags.data.stream.on_error, {"fail", "skip"},
             "What to do about a bad example. With skip, it is listed and keeps its place as a "
             "marker, which is bad when it is read.");
  command.add_flag("--shuffle", flags.shuffle,
                   "Write the examples in a random order, as --block-shuffle needs.");
  add_source_flags(command, flags.data);
  add_path(command, "OUT", "", flags.out, "The pack to write, such as train.hrp.");
  command.footer(pack_footer)->callback([&flags] {
    protect_inputs({flags.data.path}, {{flags.out, "\x89HRP"}});
    run_pack(flags);
  });
}

void add_index(CLI::App& app, IndexFlags& flags) {
  CLI::App& command =
      *app.add_subcommand("index", "Save the indexes of tar shards, so that they open quickly.");
  add_path(command, "DATA", "", flags.shards, "A tar file, a folder of them, or a pattern.");
  add_path(command, "--out,--folder", "DIR", flags.out,
           "Write the indexes to this local folder, laid out as the shards are. Shards at a URL "
           "need it; upload its files beside them.");
  add_text(command, "--target", "FIELD", flags.target,
           "A field of labels besides cls, whose values the indexes then hold too.");
  command.footer(index_footer)->callback([&flags] { run_index(flags); });
}

void add_inspect(CLI::App& app, InspectFlags& flags) {
  CLI::App& command =
      *app.add_subcommand("inspect", "Report what a data set holds, and which examples are bad.");
  add_path(command, "--sheet", "OUT.png", flags.sheet, "Draw some examples, with their labels.");
  add_text(command, "--pipeline", "TEXT", flags.data.pipeline,
           "Transformers to apply to the examples on the sheet.");
  add_count(command, "--seed", flags.data.stream.seed, 0, "Chooses the examples on the sheet.");
  add_count(command, "--batch-size", flags.data.batch_size, 1,
            "The examples in each batch that the sheet is drawn from.");
  add_json(command, flags.json);
  add_source_flags(command, flags.data);
  command.footer(inspect_footer)->callback([&flags] {
    if (flags.sheet) protect_inputs({flags.data.path}, {{*flags.sheet}});
    run_inspect(flags);
  });
}

void add_export(CLI::App& app, ExportFlags& flags) {
  CLI::App& command =
      *app.add_subcommand("export", "Write what a loader delivers as NumPy's .npy files.");
  add_path(command, "--out", "DIR", flags.out, "The folder to write to.");
  command.add_flag("--shuffle", flags.shuffle,
                   "Give each epoch a new order, in place of the data's own. The flags under "
                   "'Order of the examples' imply it.");
  add_count(command, "--start-batch", flags.start_batch, 0,
            "Leave out this many batches, counted across epochs. The rest are as in the whole run. "
            "A pipeline with batch or unpack cannot do so.");
  add_data_flags(command, flags.data);
  command.footer(export_footer)->callback([&flags] { run_export(flags); });
}

void add_profile(CLI::App& app, ProfileFlags& flags) {
  CLI::App& command =
      *app.add_subcommand("profile", "Measure a shuffled loader, and say what holds it back.");
  add_number(command, "--step-ms", flags.step_ms, 1e6,
             "Sleep this many milliseconds for each batch, in place of a training step. If the "
             "waits are near zero, the loader keeps up with such a step. Default: 0.");
  add_report_flags(command, flags.reports);
  add_data_flags(command, flags.data);
  command.footer(profile_footer)->callback([&flags] { run_profile(flags); });
}

void add_model_flags(CLI::App& command, ModelFlags& model, DataFlags& flags) {
  add_path(command, "MODEL_DIR", "", model.path,
           "The folder that 'train --out' wrote, or a file in it.");
  CLI::Option* held_out = command.add_flag(
      "--held-out", model.held_out,
      "Take only the examples of DATA that --valid-fraction or --valid-subset kept from training.");
  add_device(command, model.device);
  add_batch_size(command, flags.batch_size);
  add_source_flags(command, flags);
  add_stream_flags(command, flags.stream);
  held_out->excludes("--subset");
  list_first(command, {"--split"});
}

void add_evaluate(CLI::App& app, EvaluateFlags& flags) {
  CLI::App& command = *app.add_subcommand("evaluate", "Measure a saved model on labelled data.");
  add_json(command, flags.json);
  add_model_flags(command, flags.model, flags.data);
  command.footer(evaluate_footer)->callback([&flags] { run_evaluate(flags); });
}

void add_predict(CLI::App& app, PredictFlags& flags) {
  CLI::App& command =
      *app.add_subcommand("predict", "Write a saved model's predictions as a CSV file.");
  add_path(command, "--out", "OUT.csv", flags.out, "The file to write.");
  add_count(command, "--top", flags.top, 1, "Name this many of the likeliest classes.");
  add_model_flags(command, flags.model, flags.data);
  command.footer(predict_footer)->callback([&flags] { run_predict(flags); });
}

void add_devices(CLI::App& app, DevicesFlags& flags) {
  CLI::App& command =
      *app.add_subcommand("devices", "List the CPU's instruction set and the GPUs.");
  command.add_flag("--check", flags.check,
                   "Run the trainer's kernels on each device, and compare them with plain loops. "
                   "The exit status is 1 if any differs.");
  add_json(command, flags.json);
  command.footer(devices_footer)->callback([&flags] { run_devices(flags); });
}

}  // namespace

void run_command_line(int count, const char* const* arguments) {
  CLI::App app("Streams training data, and trains on it.", "headrace");
  use_help_layout(app);
  app.set_version_flag("--version", "headrace " HEADRACE_VERSION)
      ->description("Print the version.")
      ->group("Flags");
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
  add_transformers(app);
  add_devices(app, devices);
  app.footer(program_footer);  // Last, or the commands would inherit it.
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
