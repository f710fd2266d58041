#include "src/profile/report/profile_plots.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include <fmt/format.h>

#include "src/profile/report/facts.h"

namespace headrace::detail {
namespace {

constexpr double mebibyte = 1 << 20;

Plot::Line over_time(const Profile& profile, std::string name,
                     const std::function<double(const BatchProfile&)>& figure) {
  Plot::Line line{std::move(name)};
  for (const BatchProfile& batch : profile.timeline) {
    line.points.push_back({static_cast<double>(batch.number), figure(batch)});
  }
  return line;
}

Plot timeline_plot(const Profile& profile, std::string title, std::vector<Plot::Line> lines) {
  const std::uint64_t merged = profile.timeline.empty() ? 1 : profile.timeline[0].batches;
  return {.title = std::move(title),
          .x_label = merged == 1 ? "batch" : fmt::format("batch (means of {})", merged),
          .lines = std::move(lines)};
}

Plot::Line outline(std::string name, const Distribution& times) {
  Plot::Line line{.name = std::move(name), .is_filled = true};
  for (const HistogramBin& bin : times.histogram) {
    line.points.push_back({bin.low_ms, static_cast<double>(bin.count)});
    line.points.push_back({bin.high_ms, static_cast<double>(bin.count)});
  }
  if (line.points.empty()) return line;
  line.points.insert(line.points.begin(), {line.points.front().x, 0});
  line.points.push_back({line.points.back().x, 0});
  return line;
}

}  // namespace

Plot latency_plot(const Profile& profile) {
  Plot plot = timeline_plot(profile, "Latency over time, in ms", {});
  for (const NamedTimes& times : times_of(profile)) {
    plot.lines.push_back(
        over_time(profile, std::string(times.title), [&](const BatchProfile& batch) {
          const bool is_first = batch.number == 0 && batch.batches == 1;
          return is_first && times.of_batch == &BatchProfile::consumer_ms ? NAN
                                                                          : batch.*times.of_batch;
        }));
  }
  plot.y_scale = Axis::Scale::logarithmic;
  plot.is_wide = true;
  for (const ThroughputChange& change : profile.verdict.changes) {
    plot.marks.push_back({static_cast<double>(change.batch),
                          change.is_collapse() ? "slower: " + to_string(change.cause) : "faster"});
  }
  return plot;
}

Plot histogram_plot(const Profile& profile) {
  Plot plot{.title = "Batches by latency",
            .x_label = "ms",
            .x_scale = Axis::Scale::logarithmic,
            .y_scale = Axis::Scale::whole_numbers};
  for (const NamedTimes& times : times_of(profile)) {
    plot.lines.push_back(outline(std::string(times.title), *times.distribution));
  }
  return plot;
}

Plot queue_plot(const Profile& profile) {
  Plot plot = timeline_plot(
      profile, "Queues",
      {over_time(profile, "batches ready", &BatchProfile::ready_batches),
       over_time(profile, "reads under way or queued", &BatchProfile::pending_reads)});
  plot.y_scale = Axis::Scale::whole_numbers;
  return plot;
}

Plot memory_plot(const Profile& profile) {
  const auto held = [](const BatchProfile& batch) { return batch.held_bytes / mebibyte; };
  const auto budget = [&](const BatchProfile&) { return profile.memory_budget / mebibyte; };
  return timeline_plot(profile, "Memory, in MiB",
                       {over_time(profile, "held", held), over_time(profile, "budget", budget)});
}

Plot origin_plot(const Profile& profile) {
  const auto share = [](double BatchProfile::*count) {
    return [count](const BatchProfile& batch) { return 100 * batch.*count / batch.examples; };
  };
  const auto rest = [&](const BatchProfile& batch) {
    return std::max(0.0, 100 - share(&BatchProfile::storage_reads)(batch) -
                             share(&BatchProfile::cache_hits)(batch));
  };
  const bool has_read = profile.reads.from_page_cache + profile.reads.from_storage > 0;
  return timeline_plot(
      profile, "Where examples came from, in %",
      {over_time(profile, has_read ? "page cache or memory" : "the data set", rest),
       over_time(profile, "storage", share(&BatchProfile::storage_reads)),
       over_time(profile, "the loader's cache", share(&BatchProfile::cache_hits))});
}

std::vector<Plot> curve_plots(const std::vector<Curve>& curves) {
  std::vector<Plot> plots;
  for (const Curve& curve : curves) {
    const std::string& title = curve.plot.empty() ? curve.name : curve.plot;
    auto plot = std::ranges::find(plots, title, &Plot::title);
    if (plot == plots.end()) {
      plot = plots.insert(plot, {.title = title, .x_label = "epoch", .y_starts_at_zero = false});
    }
    Plot::Line& line = plot->lines.emplace_back(Plot::Line{curve.name});
    for (const double value : curve.values)
      line.points.push_back({line.points.size() + 1.0, value});
  }
  return plots;
}

}  // namespace headrace::detail
