#include "bad_examples.h"

#include <iostream>
#include <sstream>

#include <fmt/format.h>

#include "progress.h"

namespace headrace::cli {

void print_bad(const BadExample& example) {
  print_line(fmt::format("bad: {}: {}", example.key, example.error));
}

LoaderOptions BadExamples::watch(LoaderOptions options) {
  options.on_bad_example = [this](const BadExample& example) { add(example); };
  return options;
}

void BadExamples::add(const BadExample& example) {
  if (listed_.emplace(example.key, example.error).second) print_bad(example);
}

void BadExamples::add_those_of(const Ranks& ranks) {
  std::string own;
  for (const auto& [key, error] : listed_)
    own += fmt::format("{} {} {}{}", key.size(), error.size(), key, error);
  for (const std::string& list : ranks.gather(own)) {
    std::istringstream entries(list);
    for (std::size_t key = 0, error = 0; entries >> key >> error;) {
      std::string both(key + error, ' ');
      entries.ignore().read(both.data(), std::ssize(both));
      add({both.substr(0, key), both.substr(key)});
    }
  }
}

void BadExamples::summarise(OnError on_error) const {
  if (listed_.empty()) return;
  std::cerr << fmt::format("{} {} bad example{}\n",
                           on_error == OnError::skip ? "skipped" : "replaced", listed_.size(),
                           listed_.size() == 1 ? "" : "s");
}

}  // namespace headrace::cli
