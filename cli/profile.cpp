#include <iostream>
#include <thread>

#include <fmt/core.h>

#include "data.h"
#include "interruption.h"
#include "json_reports.h"
#include "progress.h"
#include "run_reports.h"

namespace headrace::cli {
namespace {

void consume(Loader& loader, const ProfileFlags& flags, const Interruption& interruption) {
  for (std::size_t epoch = 1; epoch <= flags.data.epochs; ++epoch) {
    ProgressBar bar(fmt::format("epoch {}/{}", epoch, flags.data.epochs),
                    loader.stream().examples_per_epoch());
    std::size_t examples = 0;
    for (const Batch& batch : loader) {
      if (interruption.requested()) return;
      bar.show(examples += batch.size());
      std::this_thread::sleep_for(std::chrono::duration<double, std::milli>(flags.step_ms));
    }
  }
}

}  // namespace

void run_profile(const ProfileFlags& flags) {
  const DataStream stream = open_stream(flags.data, shuffled_scheme(flags.data));
  const Interruption interruption;  // Ctrl-C still gets the reports.
  RunReports reports(flags.reports);
  Loader loader(stream, reports.watch(flags.data.loader));
  consume(loader, flags, interruption);
  const Profile profile = loader.profile();
  if (flags.reports.json) {
    std::cout << profile_json(profile);
  } else if (!flags.reports.prints_csv()) {
    std::cout << profile;
  }
  std::cout.flush();
  reports.finish(profile, {.title = "Profile of " + flags.data.path});
}

}  // namespace headrace::cli
