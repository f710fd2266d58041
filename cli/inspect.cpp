#include <iostream>

#include <fmt/format.h>

#include "data.h"
#include "headrace/atomic_file.h"
#include "json_reports.h"
#include "progress.h"

namespace headrace::cli {
namespace {

InspectReport inspect_with_bar(const Dataset& dataset, const LoaderOptions& loader) {
  ProgressBar bar("inspect", dataset.size());
  return inspect(dataset, {.workers = loader.workers,
                           .memory_budget = loader.memory_budget,
                           .on_progress = [&](std::size_t done) { bar.show(done); }});
}

void write_sheet(const DataStream& stream, const InspectFlags& flags) {
  const std::vector<std::uint8_t> png = contact_sheet(stream, {.loader = flags.data.loader});
  AtomicFile file(*flags.sheet, AtomicFile::Streams::written_directly);
  file.write(0, png);
  file.commit();
}

}  // namespace

void run_inspect(const InspectFlags& flags) {
  const Pipeline pipeline = parse_pipeline(flags.data.pipeline.value_or(""));
  const Dataset dataset = open_data(flags.data);
  // Now, so that a pipeline that does not fit is refused before all the data is read. It is
  // shuffled, or the sheet of a folder would show only its first class.
  const StreamOptions options{
      .seed = flags.data.stream.seed, .on_error = OnError::skip, .verify = true};
  const DataStream stream =
      DataStream(dataset, shuffled_scheme(flags.data), options) | fit(pipeline, dataset);

  const InspectReport report = inspect_with_bar(dataset, flags.data.loader);
  if (flags.json) {
    std::cout << inspection_json(report);
  } else {
    std::cout << report;
  }
  std::cout.flush();
  if (flags.sheet && report.bad.size() < report.examples) {
    write_sheet(stream, flags);
  }
  if (!report.bad.empty()) {
    throw DataError(fmt::format("{}: {} of {} examples {} bad", shown_path(flags.data.path),
                                report.bad.size(), report.examples,
                                report.bad.size() == 1 ? "is" : "are"));
  }
}

}  // namespace headrace::cli
