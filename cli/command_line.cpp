// The only file that includes CLI11. Values are read by `values.h`, because CLI11 would take "010"
// for octal and "-1" for a huge count.

#include <CLI/CLI.hpp>
#include <fmt/core.h>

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
void add_count(CLI::App& command, const std::string& flag, Count& value, std::uint64_t least,
               const std::string& help) {
  const auto read = [&value, flag, least](const std::string& text) {
    value = parse_count(flag, text, least);
  };
  add(command, flag, "N", read, value < least ? help : fmt::format("{} ({})", help, value));
}

template <typename Number>
CLI::Option* add_number(CLI::App& command, const std::string& flag, Number& value, double most,
                        const std::string& help) {
  const auto read = [&value, flag, most](const std::string& text) {
    value = parse_number(flag, text, 0, most);
  };
  return add(command, flag, "NUMBER", read, help);
}

void add_data_flags(CLI::App& command, DataFlags& flags) {
  add_text(command, "DATA", "", flags.path, "A folder of images, or IDX files")->required();
  add_text(command, "--split", "NAME", flags.split, "The part of the data (train)");
  add_text(command, "--subset", "A:B", flags.subset, "Only the examples from A up to B");
  add_text(command, "--pipeline", "TEXT", flags.pipeline,
           "Transformers, as in 'resize(64,64) | scale_and_shift(1/255,0) | flatten'");
  add_count(command, "--batch-size", flags.batch_size, 1, "Examples in a batch");
  add_count(command, "--epochs", flags.epochs, 1, "Passes over the data");
  add_count(command, "--seed", flags.seed, 0, "Decides all that is random");
  add_count(command, "--workers", flags.loader.workers, 1, "Threads that compute (one a core)");
  const auto read_budget = [&flags](const std::string& text) {
    // To the library 0 means its default, but here it is a size, and too small.
    flags.loader.memory_budget = std::max<std::size_t>(parse_size("--memory-budget", text), 1);
  };
  add(command, "--memory-budget", "SIZE", read_budget, "For work in flight, as in 64M (256M)");
}

void add_export(CLI::App& app, ExportFlags& flags) {
  CLI::App& command = *app.add_subcommand("export", "Write what a loader delivers as .npy files");
  add_data_flags(command, flags.data);
  add_text(command, "--out", "DIR", flags.out, "The folder to write to")->required();
  command.add_flag("--shuffle", flags.shuffle, "Shuffle each epoch");
  add_count(command, "--start-batch", flags.start_batch, 0, "Batches to leave out at the start");
  command.callback([&flags] { run_export(flags); });
}

void add_profile(CLI::App& app, ProfileFlags& flags) {
  CLI::App& command = *app.add_subcommand("profile", "Measure a shuffled loader");
  add_data_flags(command, flags.data);
  add_number(command, "--step-ms", flags.step_ms, 1e6, "The consumer's sleep for each batch (0)");
  command.add_flag("--json", flags.json, "Print one JSON object");
  command.callback([&flags] { run_profile(flags); });
}

void add_train(CLI::App& app, TrainFlags& flags) {
  CLI::App& command = *app.add_subcommand("train", "Train a classifier on shuffled batches");
  add_data_flags(command, flags.data);
  add_text(command, "--model", "TEXT", flags.model,
           "linear, or hidden widths (" + flags.model + ")");
  add_text(command, "--optimizer", "TEXT", flags.optimizer,
           "sgd or adam (" + flags.optimizer + ")");
  add_number(command, "--valid-fraction", flags.valid_fraction, 1,
             "Validate on this share, held out")
      ->excludes(add_text(command, "--valid", "DATA", flags.valid, "Validate on other data"))
      ->excludes(
          add_text(command, "--valid-split", "NAME", flags.valid_split, "Validate on a split"))
      ->excludes(
          add_text(command, "--valid-subset", "A:B", flags.valid_subset, "Validate on these"));
  add_text(command, "--valid-pipeline", "TEXT", flags.valid_pipeline,
           "Transformers for validation (the pipeline without its randomness)");
  command.add_flag("--json", flags.json, "Print one JSON object");
  command.callback([&flags] { run_train(flags); });
}

}  // namespace

void run_command_line(int count, const char* const* arguments) {
  CLI::App app("Streams training data, and trains on it.", "headrace");
  app.set_version_flag("--version", "headrace " HEADRACE_VERSION);
  app.require_subcommand(0, 1);
  TrainFlags train;
  ProfileFlags profile;
  ExportFlags exported;
  add_train(app, train);
  add_profile(app, profile);
  add_export(app, exported);
  try {
    app.parse(count, arguments);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return;
  } catch (const CLI::ParseError& error) {
    throw UsageError(fmt::format("{}; see --help", error.what()));
  }
  if (app.get_subcommands().empty()) throw UsageError("a command is needed\n\n" + app.help());
}

}  // namespace headrace::cli
