#include <iostream>
#include <thread>

#include <fmt/format.h>

#include "bad_examples.h"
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
                    known_examples(loader.stream()));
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
  protect_inputs({flags.data.path}, outputs_of(flags.reports));
  const DataStream stream = open_stream(flags.data, shuffled_scheme(flags.data));
  const Interruption interruption;  // Ctrl-C still gets the reports.
  RunReports reports(flags.reports);
  BadExamples bad;
  Loader loader(stream, bad.watch(reports.watch(flags.data.loader)));
  consume(loader, flags, interruption);
  bad.summarise(flags.data.stream.on_error);
  const Profile profile = loader.profile();
  if (flags.reports.json) {
    std::cout << profile_json(profile);
  } else if (!flags.reports.prints_csv()) {
    std::cout << profile;
  }
  std::cout.flush();
  reports.finish(profile, {.title = "Profile of " + shown_path(flags.data.path)});
}

}  // namespace headrace::cli
