#include <algorithm>
#include <numeric>
#include <ostream>

#include <fmt/format.h>

#include "headrace/inspect.h"
#include "src/base/core/elements.h"
#include "src/base/text/escape.h"

namespace headrace {
namespace {

using detail::printable_text;
using detail::shape_text;

void write_source(std::ostream& out, const SourceReport& source) {
  out << printable_text(to_string(source.spec)) << '\n';
  if (const SourceSpec& spec = source.spec; spec.kind) {
    const std::string owner = spec.belongs_to.empty() ? "" : ", belongs to " + spec.belongs_to;
    out << "  kind: " << to_string(*spec.kind) << printable_text(owner) << '\n';
  }
  if (source.spec.is_ragged() && !source.median.empty()) {
    out << fmt::format("  sizes: smallest {}, median {}, largest {}\n", shape_text(source.smallest),
                       shape_text(source.median), shape_text(source.largest));
  }
  std::string formats;
  for (const auto& [format, count] : source.formats)
    formats += fmt::format("{}{} {}", formats.empty() ? "" : ", ", count, format);
  if (!formats.empty()) out << "  formats: " << formats << '\n';
  if (source.reoriented > 0)
    out << fmt::format("  turned or mirrored by EXIF: {}\n", source.reoriented);
}

void write_columns(std::ostream& out, const std::vector<ColumnReport>& columns) {
  out << fmt::format("columns: {}\n  type    missing  distinct  name\n", columns.size());
  for (const ColumnReport& column : columns) {
    out << fmt::format("  {:<6}{:>9}{:>10}  {}", column.is_text ? "text" : "number", column.missing,
                       fmt::format("{}{}", column.has_more ? ">" : "", column.distinct),
                       printable_text(column.name));
    if (column.smallest)
      out << fmt::format(", from {:.7g} to {:.7g}", *column.smallest, *column.largest);
    out << (column.is_target ? " (the target)\n" : "\n");
  }
}

/// Of a long list, the rarest and the commonest, which are the ones to know about.
void write_classes(std::ostream& out, const InspectReport& report) {
  constexpr std::size_t most_listed = 40;
  const std::vector<std::size_t>& counts = report.examples_per_class;
  std::vector<std::size_t> labels(std::min(report.classes.size(), counts.size()));
  std::iota(labels.begin(), labels.end(), 0);
  out << fmt::format("classes: {}", report.classes.size());
  if (labels.size() > most_listed) {
    std::ranges::stable_sort(labels, {}, [&](std::size_t label) { return counts[label]; });
    labels.erase(labels.begin() + most_listed / 2, labels.end() - most_listed / 2);
    out << fmt::format(", of which the {0} rarest and the {0} commonest are", most_listed / 2);
  }
  out << (labels.empty() ? "\n" : "\n  label  examples  name\n");
  for (const std::size_t label : labels) {
    out << fmt::format("{:>7}{:>10}  {}\n", label, counts[label],
                       printable_text(report.classes[label]));
  }
}

}  // namespace

std::ostream& operator<<(std::ostream& out, const InspectReport& report) {
  out << fmt::format("examples: {}\n", report.examples);
  for (const SourceReport& source : report.sources) write_source(out, source);
  if (!report.columns.empty()) write_columns(out, report.columns);
  if (!report.classes.empty()) write_classes(out, report);
  out << fmt::format("bad: {}\n", report.bad.size());
  for (const BadExample& bad : report.bad)
    out << "  " << printable_text(bad.key + ": " + bad.error) << '\n';
  return out;
}

}  // namespace headrace
