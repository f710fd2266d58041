#include <algorithm>

#include <fmt/format.h>

#include "headrace/profile.h"
#include "src/base/text/escape.h"
#include "src/base/text/figures.h"
#include "src/profile/report/evaluation_html.h"
#include "src/profile/report/facts.h"
#include "src/profile/report/html_parts.h"
#include "src/profile/report/profile_plots.h"

namespace headrace {
namespace detail {
namespace {

// The colors are from Okabe and Ito's palette, which the color-blind can tell apart.
constexpr std::string_view page_style = R"(
:root { color-scheme: light dark; --page: #f4f5f7; --card: #fff; --ink: #1c2430; --faint: #5d6878;
  --rule: #e1e5eb; }
@media (prefers-color-scheme: dark) {
  :root { --page: #14181e; --card: #1e242d; --ink: #e6eaf0; --faint: #9aa5b5; --rule: #333c49; } }
body { margin: 0; background: var(--page); color: var(--ink); font: 14px/1.45 system-ui, sans-serif; }
main { max-width: 1080px; margin: auto; padding: 20px; display: grid; gap: 14px;
  grid-template-columns: repeat(auto-fit, minmax(min(420px, 100%), 1fr)); }
h1, .wide { grid-column: 1 / -1; }
h1 { margin: 0; font-size: 20px; overflow-wrap: anywhere; }
h2 { margin: 0 0 6px; font-size: 14px; }
section, figure { margin: 0; padding: 14px 16px; border-radius: 8px; background: var(--card); }
.verdict { border-left: 5px solid #0072b2; font-size: 16px; }
.verdict.collapse { border-color: #d55e00; }
p { margin: 4px 0; }
pre { margin: 0; white-space: pre-wrap; }
table { width: 100%; border-collapse: collapse; }
th { color: var(--faint); font-weight: normal; }
th, td { padding: 3px 10px 3px 0; text-align: left; border-top: 1px solid var(--rule); }
td.name { overflow-wrap: anywhere; }
.figures :is(th, td):not(:first-child) { text-align: right; white-space: nowrap; }
.metrics { display: flex; flex-wrap: wrap; gap: 0 40px; color: var(--faint); }
.metrics b { display: block; color: var(--ink); font-size: 20px; }
.mistakes tr > :last-child { text-align: right; }
.matrix { overflow-x: auto; font-size: 12px; }
.matrix :is(th, td) { padding: 4px 2px; text-align: center; vertical-align: bottom; }
.matrix th { border: 0; }
.matrix th:first-child { width: 0; padding-right: 8px; text-align: right; }
.matrix td { min-width: 2em; border: 1px solid var(--rule); }
.matrix th div { max-inline-size: 9em; overflow: hidden; text-overflow: ellipsis; white-space: nowrap; }
.matrix tr:first-child div { margin: auto; writing-mode: vertical-rl; rotate: 180deg; }
.bar { height: 10px; min-width: 1px; background: #0072b2; }
figcaption span { margin-right: 14px; color: var(--faint); white-space: nowrap; }
figcaption i { display: inline-block; width: 14px; margin: 0 5px 3px 0; border-top: 3px solid; }
svg { display: block; width: 100%; }
text { font-size: 11px; fill: var(--faint); }
.grid { stroke: var(--rule); }
.mark { stroke: var(--ink); stroke-dasharray: 4 3; }
polyline { fill: none; stroke: currentColor; stroke-width: 1.5; stroke-linejoin: round; }
.filled { fill: currentColor; fill-opacity: .25; }
.dot { stroke-width: 6; stroke-linecap: round; }
.c0 { color: #0072b2; } .c1 { color: #d55e00; } .c2 { color: #009e73; } .c3 { color: #cc79a7; }
)";

std::string time_cells(std::initializer_list<double> times, double seconds_per_unit) {
  std::string cells;
  for (const double time : times) cells += "<td>" + seconds_text(time * seconds_per_unit) + "</td>";
  return cells;
}

/// Text between backquotes is code.
std::string with_code(std::string_view text) {
  std::string html;
  bool is_code = false;
  for (const char letter : html_text(text)) {
    html += letter != '`' ? std::string(1, letter) : (is_code = !is_code) ? "<code>" : "</code>";
  }
  return is_code ? html + "</code>" : html;
}

std::string verdict_section(const Verdict& verdict) {
  const bool has_collapsed = !verdict.changes.empty() && verdict.changes.back().is_collapse();
  return fmt::format(R"(<section class="wide verdict{}"><p>{}</p><p><b>{}</b></p></section>)",
                     has_collapsed ? " collapse" : "", html_text(verdict.finding),
                     with_code(verdict.advice));
}

std::string summary_section(const Profile& profile) {
  std::string html = "<table>";
  for (const auto& [label, text] : facts_of(profile)) {
    html += fmt::format("<tr><th>{}</th>{}</tr>", label, name_cell(text));
  }
  html += R"(</table><p><table class="figures"><tr><th><th>p50<th>p90<th>p99<th>max</tr>)";
  for (const NamedTimes& named : times_of(profile)) {
    const Distribution* times = named.distribution;
    html += fmt::format("<tr>{}{}</tr>", name_cell(named.title),
                        time_cells({times->p50, times->p90, times->p99, times->max}, 1e-3));
  }
  return section("The run", html + "</table>");
}

std::string stage_section(const std::vector<StageProfile>& stages) {
  double longest = 1e-9;
  for (const StageProfile& stage : stages) longest = std::max(longest, stage.busy_seconds);
  std::string html = R"(<table class="figures">)"
                     R"(<tr><th>stage<th style="width:14%"><th>busy<th>starved<th>blocked</tr>)";
  for (const StageProfile& stage : stages) {
    html += fmt::format(
        R"(<tr>{}<td><div class="bar" style="width:{:.1f}%"></div></td>{}</tr>)",
        name_cell(stage.name), 100 * stage.busy_seconds / longest,
        time_cells({stage.busy_seconds, stage.starved_seconds, stage.blocked_seconds}, 1));
  }
  return section("Stages, summed over their threads", html + "</table>");
}

std::string slowest_section(const std::vector<SlowExample>& examples) {
  std::string html = R"(<table class="figures"><tr><th>example<th>mostly in<th>time</tr>)";
  for (const SlowExample& example : examples) {
    html += fmt::format("<tr>{}{}{}</tr>", name_cell(example.key), name_cell(example.stage),
                        time_cells({example.ms}, 1e-3));
  }
  return section("The slowest examples", html + "</table>");
}

std::string plan_section(std::string_view plan) {
  std::string html;
  while (!plan.empty()) {
    const std::size_t length = std::min(plan.find('\n'), plan.size());
    html += html_text(plan.substr(0, length)) + '\n';
    plan.remove_prefix(std::min(length + 1, plan.size()));
  }
  return section("The plan", "<pre>" + html + "</pre>");
}

std::string body_of(const Profile& profile, const HtmlOptions& options) {
  std::string html = verdict_section(profile.verdict);
  for (const Plot& plot : curve_plots(options.curves)) html += figure_of(plot);
  if (options.evaluation) html += evaluation_sections(*options.evaluation);
  html += figure_of(latency_plot(profile)) + summary_section(profile);
  if (profile.is_from_outside) return html + figure_of(histogram_plot(profile));
  return html + stage_section(profile.stages) + figure_of(histogram_plot(profile)) +
         figure_of(queue_plot(profile)) + figure_of(memory_plot(profile)) +
         figure_of(origin_plot(profile)) + slowest_section(profile.slowest) +
         plan_section(profile.plan);
}

}  // namespace
}  // namespace detail

std::string to_html(const Profile& profile, const HtmlOptions& options) {
  return fmt::format(R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{0}</title><style>{1}</style></head>
<body><main><h1>{0}</h1>
{2}</main></body></html>
)",
                     detail::html_text(options.title), detail::page_style,
                     detail::body_of(profile, options));
}

}  // namespace headrace
