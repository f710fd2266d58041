#pragma once

#include <cstddef>
#include <set>
#include <string>

#include "headrace/loader.h"

namespace headrace::cli {

/// Writes a line to standard error.
void print_bad(const BadExample& example);

/// Lists each example that `--on-error` leaves out, once however many epochs meet it.
class BadExamples {
 public:
  /// This must outlive the loader.
  LoaderOptions watch(LoaderOptions options);

  /// Writes their number to standard error, if there were any.
  void summarise(OnError on_error) const;

 private:
  std::set<std::string> listed_;
};

}  // namespace headrace::cli
