#include "bad_examples.h"

#include <iostream>

#include <fmt/core.h>

#include "progress.h"

namespace headrace::cli {

void print_bad(const BadExample& example) {
  print_over_bar(fmt::format("bad: {}: {}\n", example.key, example.error));
}

LoaderOptions BadExamples::watch(LoaderOptions options) {
  options.on_bad_example = [this](const BadExample& example) {
    if (listed_.insert(example.key).second) print_bad(example);
  };
  return options;
}

void BadExamples::summarise(OnError on_error) const {
  if (listed_.empty()) return;
  std::cerr << fmt::format("{} {} bad example{}\n",
                           on_error == OnError::skip ? "skipped" : "replaced", listed_.size(),
                           listed_.size() == 1 ? "" : "s");
}

}  // namespace headrace::cli
