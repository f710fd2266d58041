#include <algorithm>
#include <array>
#include <cmath>
#include <ostream>

#include <fmt/format.h>

#include "headrace/profile.h"
#include "src/base/text/escape.h"
#include "src/base/text/figures.h"
#include "src/profile/report/facts.h"

namespace headrace {
namespace detail {
namespace {

constexpr std::size_t text_columns = 88;

/// Wraps `text` at its spaces and line breaks.
void write_row(std::ostream& out, std::string_view label, std::string_view text) {
  for (; !text.empty(); label = "") {
    std::size_t length = std::min(text.find('\n'), text.size());
    if (length > text_columns) length = std::min(length, text.rfind(' ', text_columns));
    out << fmt::format("{:<12}{}\n", label, printable_text(text.substr(0, length)));
    text.remove_prefix(std::min(length + 1, text.size()));
  }
}

std::string percentiles_text(const Percentiles& times) {
  return fmt::format("p50 {:.3f} ms, p90 {:.3f} ms, p99 {:.3f} ms, max {:.3f} ms", times.p50,
                     times.p90, times.p99, times.max);
}

/// The time from one batch to the next, over the run.
std::string sparkline(const std::vector<BatchProfile>& timeline) {
  static constexpr std::array bars = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  const std::size_t columns = std::min<std::size_t>(timeline.size(), 60);
  std::vector<double> means(columns);
  for (std::size_t column = 0; column < columns; ++column) {
    const std::size_t begin = column * timeline.size() / columns;
    const std::size_t end = (column + 1) * timeline.size() / columns;
    for (std::size_t i = begin; i < end; ++i) {
      means[column] += (timeline[i].wait_ms + timeline[i].consumer_ms) / (end - begin);
    }
  }
  const double highest = *std::ranges::max_element(means);
  std::string line;
  for (const double mean : means) {
    line += bars.at(highest > 0 ? std::lround(mean / highest * (bars.size() - 1)) : 0);
  }
  return fmt::format("{}  up to {} a batch", line, seconds_text(highest / 1e3));
}

void write_stages(std::ostream& out, const std::vector<StageProfile>& stages) {
  std::size_t width = 10;
  for (const StageProfile& stage : stages) width = std::max(width, stage.name.size());
  out << fmt::format("\n{:<{}}{:>11}{:>11}{:>11}\n", "stage", width, "busy", "starved", "blocked");
  for (const StageProfile& stage : stages) {
    out << fmt::format("{:<{}}{:9.3f} s{:9.3f} s{:9.3f} s\n", printable_text(stage.name), width,
                       stage.busy_seconds, stage.starved_seconds, stage.blocked_seconds);
  }
  out << '\n';
}

void write_report(std::ostream& out, const Profile& profile) {
  for (const auto& [label, text] : facts_of(profile)) write_row(out, label, text);
  write_row(out, "plan", profile.plan);
  if (!profile.slowest.empty()) {
    const SlowExample& example = profile.slowest.front();
    write_row(out, "slowest",
              fmt::format("{}: {}, most of it in {}", printable_text(example.key),
                          seconds_text(example.ms / 1e3), example.stage));
  }
  if (!profile.is_from_outside) write_stages(out, profile.stages);
  for (const NamedTimes& times : times_of(profile)) {
    write_row(out, times.label, percentiles_text(*times.distribution));
  }
  if (!profile.timeline.empty()) {
    out << fmt::format("{:<12}{}\n", "over time", sparkline(profile.timeline));
  }
  write_row(out, "verdict", profile.verdict.finding);
  write_row(out, "", profile.verdict.advice);
}

}  // namespace
}  // namespace detail

std::ostream& operator<<(std::ostream& out, const Profile& profile) {
  detail::write_report(out, profile);
  return out;
}

}  // namespace headrace
