#pragma once

#include <optional>
#include <string>
#include <vector>

#include "commands.h"
#include "headrace/atomic_file.h"
#include "outputs.h"

namespace headrace::cli {

/// The files that these flags name, for `protect_inputs`.
std::vector<Output> outputs_of(const ReportFlags& flags);

/// The files that `--csv`, `--trace` and `--html` ask for. They are opened before the run, so that
/// a bad path does not waste it, and take their names only in `finish`.
class RunReports {
 public:
  explicit RunReports(const ReportFlags& flags);

  const std::optional<Trace>& trace() const { return trace_; }

  /// Adds what feeds the reports, and a warning for each collapse. This must outlive the loader.
  LoaderOptions watch(LoaderOptions options);

  void finish(const Profile& profile, const HtmlOptions& page);

 private:
  void write_csv(std::string_view text);

  bool wants_csv_;
  std::optional<Trace> trace_;
  /// Empty for standard output.
  std::optional<AtomicFile> csv_file_;
  std::optional<AtomicFile> trace_file_;
  std::optional<AtomicFile> html_file_;
};

}  // namespace headrace::cli
