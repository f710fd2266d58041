#pragma once

#include <cstddef>
#include <map>
#include <string>

#include "headrace/loader.h"
#include "headrace/ranks.h"

namespace headrace::cli {

/// Writes a line to standard error.
void print_bad(const BadExample& example);

/// Lists each example that `--on-error` leaves out, once however many epochs meet it.
class BadExamples {
 public:
  /// This must outlive the loader.
  LoaderOptions watch(LoaderOptions options);

  /// A joint call, which lists those that only other ranks have met.
  void add_those_of(const Ranks& ranks);

  /// Writes their number to standard error, if there were any.
  void summarise(OnError on_error) const;

 private:
  void add(const BadExample& example);

  /// Each key's error.
  std::map<std::string, std::string> listed_;
};

}  // namespace headrace::cli
