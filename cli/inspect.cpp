#include <iostream>

#include <fmt/core.h>

#include "data.h"
#include "json_reports.h"
#include "output_file.h"
#include "progress.h"

namespace headrace::cli {
namespace {

InspectReport inspect_with_bar(const Dataset& dataset, const LoaderOptions& loader) {
  ProgressBar bar("inspect", dataset.size());
  return inspect(dataset, {.workers = loader.workers,
                           .memory_budget = loader.memory_budget,
                           .on_progress = [&](std::size_t done) { bar.show(done); }});
}

/// `bad` is in the data set's order.
Dataset without(const Dataset& dataset, const std::vector<BadExample>& bad) {
  std::vector<Dataset> parts;
  std::size_t begin = 0;
  for (const BadExample& example : bad) {
    std::size_t end = begin;
    while (dataset.key(end) != example.key) ++end;
    parts.push_back(subset(dataset, begin, end));
    begin = end + 1;
  }
  parts.push_back(subset(dataset, begin, dataset.size()));
  return concatenate(parts);
}

void write_sheet(const DataStream& stream, const InspectFlags& flags) {
  const std::vector<std::uint8_t> png = contact_sheet(stream, {.loader = flags.data.loader});
  OutputFile file(flags.sheet);
  file.write(std::as_bytes(std::span(png)));
  file.close();
  file.commit();
}

}  // namespace

void run_inspect(const InspectFlags& flags) {
  const Pipeline pipeline = parse_pipeline(flags.data.pipeline.value_or(""));
  const Dataset dataset = open_data(flags.data);
  // Shuffled, or the sheet of a folder would show only its first class.
  const auto stream_of = [&](const Dataset& examples) {
    return DataStream(examples, shuffled_scheme(flags.data), {.seed = flags.data.seed}) | pipeline;
  };
  // Now, so that a pipeline that does not fit is refused before all the data is read.
  stream_of(dataset);

  const InspectReport report = inspect_with_bar(dataset, flags.data.loader);
  if (flags.json) {
    std::cout << inspection_json(report);
  } else {
    std::cout << report;
  }
  std::cout.flush();
  if (!flags.sheet.empty() && report.bad.size() < report.examples) {
    write_sheet(stream_of(without(dataset, report.bad)), flags);
  }
  if (!report.bad.empty()) {
    throw DataError(fmt::format("{}: {} of {} examples {} bad", flags.data.path, report.bad.size(),
                                report.examples, report.bad.size() == 1 ? "is" : "are"));
  }
}

}  // namespace headrace::cli
