#include "run_reports.h"

#include <iostream>
#include <sstream>

#include <fmt/format.h>
#include <unistd.h>

#include "csv.h"
#include "progress.h"
#include "values.h"

namespace headrace::cli {
namespace {

constexpr std::string_view batch_columns =
    "batch,epoch,seconds,examples,wait_ms,ready_ms,consumer_ms,ready_batches,pending_reads,"
    "held_bytes,bytes_read,storage_reads,cache_hits,slowest_key,slowest_ms,slowest_stage\n";

std::string row_of(const BatchProfile& batch, bool on_terminal) {
  return fmt::format("{},{},{:.6f},{},{:.4f},{:.4f},{:.4f},{},{},{},{},{},{},{},{:.4f},{}\n",
                     batch.number, batch.epoch, batch.seconds, batch.examples, batch.wait_ms,
                     batch.ready_ms, batch.consumer_ms, batch.ready_batches, batch.pending_reads,
                     batch.held_bytes, batch.bytes_read, batch.storage_reads, batch.cache_hits,
                     csv_cell(batch.slowest.key, on_terminal), batch.slowest.ms,
                     csv_cell(batch.slowest.stage, on_terminal));
}

}  // namespace

std::vector<Output> outputs_of(const ReportFlags& flags) {
  if (flags.csv) expect_local_path("--csv", *flags.csv);
  std::vector<Output> outputs;
  if (flags.csv && !flags.prints_csv()) outputs.push_back({*flags.csv, batch_columns});
  if (flags.html) outputs.push_back({*flags.html, "<!DOCTYPE html>"});
  if (flags.trace) outputs.push_back({*flags.trace, R"({"otherData":)"});
  return outputs;
}

RunReports::RunReports(const ReportFlags& flags) : wants_csv_(flags.csv.has_value()) {
  if (flags.json && flags.prints_csv()) {
    throw UsageError("--json and --csv cannot both print; give --csv a file");
  }
  constexpr auto streams = AtomicFile::Streams::written_directly;
  if (wants_csv_ && !flags.prints_csv()) csv_file_.emplace(*flags.csv, streams);
  if (flags.html) html_file_.emplace(*flags.html, streams);
  if (flags.trace) {
    trace_file_.emplace(*flags.trace, streams);
    trace_.emplace();
  }
}

LoaderOptions RunReports::watch(LoaderOptions options) {
  options.trace = trace_;
  options.on_collapse = [](const Verdict& verdict) {
    print_line(fmt::format("warning: {} {}", verdict.finding, verdict.advice));
  };
  if (!wants_csv_) return options;
  write_csv(batch_columns);
  const bool on_terminal = csv_file_ ? csv_file_->is_terminal() : isatty(STDOUT_FILENO) != 0;
  options.on_batch = [this, on_terminal](const BatchProfile& batch) {
    write_csv(row_of(batch, on_terminal));
  };
  return options;
}

void RunReports::write_csv(std::string_view text) {
  if (csv_file_) return csv_file_->append(text);
  std::cout << text;
}

void RunReports::finish(const Profile& profile, const HtmlOptions& page) {
  if (html_file_) html_file_->append(to_html(profile, page));
  if (trace_file_) {
    std::ostringstream json;
    trace_->write_json(json);
    trace_file_->append(json.view());
  }
  for (std::optional<AtomicFile>* file : {&csv_file_, &trace_file_, &html_file_}) {
    if (file->has_value()) (*file)->commit();
  }
}

}  // namespace headrace::cli
