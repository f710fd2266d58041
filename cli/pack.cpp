#include <iostream>

#include <fmt/format.h>

#include "bad_examples.h"
#include "data.h"
#include "interruption.h"
#include "progress.h"

namespace headrace::cli {
namespace {

struct Interrupted {};

PackReport pack_with_bar(const Dataset& dataset, const PackFlags& flags,
                         const Interruption& interruption) {
  ProgressBar bar("pack", dataset.size());
  const auto on_progress = [&](std::size_t done) {
    if (interruption.requested()) throw Interrupted{};
    bar.show(done);
  };
  return pack(dataset, flags.out,
              {.jpeg_quality = flags.jpeg_quality,
               .on_error = flags.data.stream.on_error,
               .workers = flags.data.loader.workers,
               .memory_budget = flags.data.loader.memory_budget,
               .on_progress = on_progress,
               .shuffle = flags.shuffle,
               .pipeline = parse_pipeline(flags.data.pipeline.value_or(""))});
}

}  // namespace

void run_pack(const PackFlags& flags) {
  const Dataset dataset = open_data(flags.data);
  const Interruption interruption;
  try {
    const PackReport report = pack_with_bar(dataset, flags, interruption);
    for (const BadExample& example : report.bad) print_bad(example);
    std::cout << fmt::format("packed {} examples into {}: {:.1f} MB", report.examples, flags.out,
                             static_cast<double>(report.bytes) / 1e6);
    if (report.unindexed_images > 0)
      std::cout << fmt::format(", {} stored as they are", report.unindexed_images);
    if (!report.bad.empty()) std::cout << fmt::format(", {} marked bad", report.bad.size());
    std::cout << '\n';
  } catch (const Interrupted&) {
    return;  // `interruption` now ends the process.
  }
}

}  // namespace headrace::cli
