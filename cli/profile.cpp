#include <iostream>
#include <thread>

#include <fmt/core.h>

#include "data.h"
#include "json_reports.h"
#include "progress.h"

namespace headrace::cli {

void run_profile(const ProfileFlags& flags) {
  const DataFlags& data = flags.data;
  const DataStream stream = open_stream(data, shuffled_scheme(data));
  Loader loader(stream, data.loader);
  for (std::size_t epoch = 1; epoch <= data.epochs; ++epoch) {
    ProgressBar bar(fmt::format("epoch {}/{}", epoch, data.epochs), stream.examples_per_epoch());
    std::size_t examples = 0;
    for (const Batch& batch : loader) {
      bar.show(examples += batch.size());
      std::this_thread::sleep_for(std::chrono::duration<double, std::milli>(flags.step_ms));
    }
  }
  if (flags.json) {
    std::cout << profile_json(loader.profile());
  } else {
    std::cout << loader.profile();
  }
}

}  // namespace headrace::cli
