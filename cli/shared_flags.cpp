#include "shared_flags.h"

#include <algorithm>
#include <array>

#include "flag_kinds.h"
#include "headrace/sizes.h"
#include "label_flags.h"
#include "table_flags.h"

namespace headrace::cli {
namespace {

void add_disk_cache_flags(CLI::App& command, DiskCacheOptions& options) {
  const auto read_size = [&options](const std::string& text) {
    options.bytes = parse_size("--disk-cache", text);
  };
  CLI::Option* size = add(command, "--disk-cache", "SIZE", read_size,
                          "Kept on a local disk, of data on an object store or a slow mount (0)");
  add_path(command, "--disk-cache-folder", "FOLDER", options.folder,
           "Where that is kept (~/.cache/headrace)")
      ->needs(size);
}

}  // namespace

void add_source_flags(CLI::App& command, DataFlags& flags) {
  add_path(command, "DATA", "", flags.path,
           "Images in a folder, an archive or a CSV list; a table; a pack; or LIBSVM, NumPy, IDX, "
           "CIFAR or Fuel's files");
  add_table_flags(command, flags.table);
  add_text(command, "--format", "NAME", flags.format, "How to read it, as in table (by content)");
  add_text(command, "--encoding", "NAME", flags.encoding,
           "Of its text, as in Shift_JIS (by content)");
  add_label_flags(command, flags);
  add_text(command, "--split", "NAME", flags.split, "The part of the data (train)");
  add_text(command, "--subset", "A:B", flags.subset, "Only the examples from A up to B");
  command.add_flag("--ignore-orientation", flags.ignore_orientation,
                   "Leave images as stored, whatever their EXIF orientation");
  command.add_flag("--accept-damage", flags.accept_damage,
                   "Take damaged JPEGs with their wrong pixels, as Pillow does");
  add_count(command, "--workers", flags.loader.workers, 1, "Threads that compute (one a core)");
  const auto read_budget = [&flags](const std::string& text) {
    // To the library 0 means its default, but here it is a size, and too small.
    flags.loader.memory_budget = std::max<std::size_t>(parse_size("--memory-budget", text), 1);
  };
  add(command, "--memory-budget", "SIZE", read_budget, "For work in flight, as in 64M (automatic)");
  add_disk_cache_flags(command, flags.disk_cache);
}

void add_stream_flags(CLI::App& command, StreamOptions& options) {
  add_choice(command, "--on-error", options.on_error, {"fail", "skip", "substitute"},
             "What to do about a bad example");
  command.add_flag("--verify", options.verify,
                   "Check all of each packed image, not just its window");
  const auto read_shard = [&options](const std::string& text) {
    options.shard = parse_shard("--shard", text, options.shard.remainder);
  };
  CLI::Option* shard = add(command, "--shard", "RANK/COUNT", read_shard,
                           "This process's share of each epoch, as in 0/4");
  // No command minds an empty batch, so `keep` need not refuse a shard that has one.
  static constexpr std::array remainders = {Remainder::allow_empty, Remainder::pad,
                                            Remainder::drop};
  options.shard.remainder = remainders[0];
  const auto read_remainder = [&options](const std::string& text) {
    options.shard.remainder =
        remainders[parse_choice("--remainder", text, {"keep", "pad", "drop"})];
  };
  add(command, "--remainder", "keep|pad|drop", read_remainder,
      "For the examples that the ranks cannot share evenly (keep)")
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
  command
      .add_flag("--allow-sorted", flags.blocks.allow_sorted,
                "Shuffle blocks even of data that is sorted by its labels")
      ->needs(by_blocks);
  CLI::Option* balanced =
      command.add_flag("--balance-classes", flags.balance_classes, "Draw each class equally often")
          ->excludes(by_blocks);
  add_count(command, "--repeats", flags.repeats, 1,
            "Batches in a row that have the same examples, augmented anew")
      ->excludes(by_blocks)
      ->excludes(balanced);
}

void add_report_flags(CLI::App& command, ReportFlags& flags) {
  command.add_flag("--json", flags.json, "Print one JSON object");
  add_text(command, "--csv", "[OUT.csv]", flags.csv, "Print a row for each batch, or write them")
      ->expected(0, 1);
  add_path(command, "--trace", "OUT.json", flags.trace, "Write a trace for Perfetto");
  add_path(command, "--html", "OUT.html", flags.html, "Write a page with the verdict and plots");
}

CLI::Option* add_device(CLI::App& command, std::string& device) {
  return add_text(command, "--device", "auto|cpu|cuda:N", device,
                  "What computes (auto: a GPU if there is one)");
}

}  // namespace headrace::cli
