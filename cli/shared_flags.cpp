#include "shared_flags.h"

#include <algorithm>
#include <array>

#include "flag_kinds.h"
#include "headrace/sizes.h"
#include "help.h"
#include "label_flags.h"
#include "table_flags.h"

namespace headrace::cli {
namespace {

constexpr const char* memory_group = "Threads, memory and caches";
constexpr const char* bad_data_group = "Bad examples";

void add_memory_flags(CLI::App& command, DataFlags& flags) {
  start_group(command, memory_group);
  add_count(command, "--workers", flags.loader.workers, 1,
            "The threads that compute, at most 1024. They never change a result. Default: one for "
            "each core.");
  const auto read_budget = [&flags](const std::string& text) {
    // To the library 0 means its default, but here it is a size, and too small.
    flags.loader.memory_budget = std::max<std::size_t>(parse_size("--memory-budget", text), 1);
  };
  add(command, "--memory-budget", "SIZE", read_budget,
      "The memory for each loader's work in flight, such as 64M or 2G; the letters are powers of "
      "1024. Default: 256M, or what keeps the workers busy.");
  const auto read_size = [&flags](const std::string& text) {
    flags.disk_cache.bytes = parse_size("--disk-cache", text);
  };
  CLI::Option* size = add(command, "--disk-cache", "SIZE", read_size,
                          "Keep up to this much of the data from an object store or a slow mount "
                          "on a local disk, for later epochs and runs. Default: 0.");
  add_path(command, "--disk-cache-folder", "DIR", flags.disk_cache.folder,
           "Where the disk cache is. Default: ~/.cache/headrace.")
      ->needs(size);
}

void add_order_flags(CLI::App& command, DataFlags& flags) {
  start_group(command, "Order of the examples");
  CLI::Option* balanced = command.add_flag("--balance-classes", flags.balance_classes,
                                           "Draw each class equally often.");
  CLI::Option* repeats =
      add_count(command, "--repeats", flags.repeats, 1,
                "Give this many batches in a row the same examples, augmented anew.");
  CLI::Option* by_blocks =
      command.add_flag("--block-shuffle", flags.block_shuffle,
                       "Shuffle blocks of neighbouring examples, for storage that seeks slowly.");
  balanced->excludes(by_blocks);
  repeats->excludes(by_blocks)->excludes(balanced);
  add_count(command, "--block-size", flags.blocks.block_size, 1, "The examples in a block.")
      ->needs(by_blocks);
  add_count(command, "--blocks-mixed", flags.blocks.blocks_mixed, 1,
            "The blocks whose examples are mixed at a time.")
      ->needs(by_blocks);
  command
      .add_flag("--allow-sorted", flags.blocks.allow_sorted,
                "Accept data that is sorted by its labels, which is otherwise refused.")
      ->needs(by_blocks);
}

}  // namespace

void add_source_flags(CLI::App& command, DataFlags& flags) {
  start_group(command, "Choosing and reading the data");
  add_path(command, "DATA", "", flags.path,
           "Images in a folder, an archive or a CSV list; a table; a pack; or LIBSVM, NumPy, IDX, "
           "CIFAR or Fuel's files. It may be an s3://, http:// or https:// address.");
  add_text(command, "--split", "NAME", flags.split,
           "The part of the data to read, such as test. Default: train.");
  add_text(command, "--subset", "A:B", flags.subset,
           "Take only the examples from A up to, but without, B. Either may be left out.");
  add_text(command, "--format", "NAME", flags.format,
           "Read the data in this format, such as table or coco. Default: by its content.");
  add_text(command, "--encoding", "NAME", flags.encoding,
           "The encoding of its text, such as Shift_JIS. Default: by its content.");
  command.add_flag("--ignore-orientation", flags.ignore_orientation,
                   "Leave images as they are stored, whatever their EXIF orientation.");
  add_label_flags(command, flags);
  add_table_flags(command, flags.table);
  add_memory_flags(command, flags);
  start_group(command, bad_data_group);
  command.add_flag("--accept-damage", flags.accept_damage,
                   "Take damaged JPEGs with their wrong pixels, as Pillow does.");
}

void add_stream_flags(CLI::App& command, StreamOptions& options) {
  start_group(command, bad_data_group);
  add_choice(command, "--on-error", options.on_error, {"fail", "skip", "substitute"},
             "What to do about a bad example. Each one that is left out is listed once.");
  command.add_flag("--verify", options.verify,
                   "Check the checksums of all of each packed image, not just of the part that is "
                   "needed.");
  start_group(command, "Sharding");
  const auto read_shard = [&options](const std::string& text) {
    options.shard = parse_shard("--shard", text, options.shard.remainder);
  };
  CLI::Option* shard = add(command, "--shard", "RANK/COUNT", read_shard,
                           "Take only this process's share of each epoch, such as 0/4. Ranks count "
                           "from 0, and --batch-size is for each process.");
  // No command minds an empty batch, so `keep` need not refuse a shard that has one.
  static constexpr std::array remainders = {Remainder::allow_empty, Remainder::pad,
                                            Remainder::drop};
  options.shard.remainder = remainders[0];
  const auto read_remainder = [&options](const std::string& text) {
    options.shard.remainder =
        remainders[parse_choice("--remainder", text, {"keep", "pad", "drop"})];
  };
  add(command, "--remainder", "keep|pad|drop", read_remainder,
      "What to do with the examples that the ranks cannot share evenly. Default: keep, which is "
      "the library's allow_empty.")
      ->needs(shard);
}

void add_data_flags(CLI::App& command, DataFlags& flags) {
  add_text(command, "--pipeline", "TEXT", flags.pipeline,
           "The transformers for each example, such as 'resize(64,64) | random_flip'. "
           "'headrace transformers' lists them.");
  add_batch_size(command, flags.batch_size);
  add_count(command, "--epochs", flags.epochs, 1, "The passes over the data.");
  add_count(command, "--seed", flags.stream.seed, 0, "Decides all that is random.");
  list_first(command, {"--pipeline", "--batch-size", "--epochs", "--seed"});
  add_source_flags(command, flags);
  add_order_flags(command, flags);
  add_stream_flags(command, flags.stream);
  start_group(command, memory_group);
  const auto read_cache = [&flags](const std::string& text) {
    flags.loader.cache_bytes = parse_size("--cache", text);
    flags.has_cache_size = true;
  };
  add(command, "--cache,--cache-bytes", "SIZE", read_cache,
      "Keep up to this much in memory between epochs, apart from the budget. Default: 0, but to "
      "train for more than one epoch, a quarter of the memory available.");
}

void add_report_flags(CLI::App& command, ReportFlags& flags) {
  start_group(command, "Reports");
  add_json(command, flags.json);
  add_path(command, "--html", "OUT.html", flags.html,
           "Write one page with the verdict and the plots, which needs no network.");
  add_text(command, "--csv", "[OUT.csv]", flags.csv,
           "Write a row for each batch. Without a file it prints them, and must come after DATA.")
      ->expected(0, 1);
  add_path(command, "--trace", "OUT.json", flags.trace, "Write a trace to view in Perfetto.");
}

void add_json(CLI::App& command, bool& json) {
  command.add_flag("--json", json, "Print the results as one JSON object.");
}

void add_batch_size(CLI::App& command, std::size_t& batch_size) {
  add_count(command, "--batch-size", batch_size, 1,
            "The examples in a batch. An epoch's last batch may be short.");
}

CLI::Option* add_device(CLI::App& command, std::string& device) {
  return add_text(command, "--device", "auto|cpu|cuda:N", device,
                  "What computes. Default: auto, which takes a GPU if there is one, and says what "
                  "it chose.");
}

}  // namespace headrace::cli
