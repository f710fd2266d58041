#include "datasets/fuel/labels.h"

#include <algorithm>
#include <limits>

#include "datasets/fuel/bad_file.h"

namespace headrace::detail::fuel {
namespace {

/// Targets that go higher than this are taken for quantities.
constexpr std::int64_t most_classes = 1 << 16;

std::vector<std::string> number_classes(const Array& targets, const SplitTable& table) {
  const Rows labelled = table.rows("targets", targets, table.splits_with("targets"));
  const Tensor all = targets.read(labelled, DType::int64);
  const std::int64_t highest = all.size() == 0 ? -1 : std::ranges::max(all.values<std::int64_t>());
  std::vector<std::string> classes;
  if (highest >= most_classes) return classes;
  while (std::ssize(classes) <= highest) classes.push_back(std::to_string(classes.size()));
  return classes;
}

}  // namespace

bool holds_labels(const std::string& name, const Array& array) {
  const Shape& shape = array.row_shape();
  return name == "targets" && array.element().is_integer() && (shape.empty() || shape == Shape{1});
}

Labels read_labels(const Array& targets, const Rows& rows, const SplitTable& table,
                   std::vector<std::string> classes) {
  const Tensor values = targets.read(rows, DType::int64);
  const auto labels = values.values<std::int64_t>();
  // libhdf5 clamps what does not fit.
  if (targets.element().dtype == DType::uint64 &&
      std::ranges::count(labels, std::numeric_limits<std::int64_t>::max()) > 0) {
    fail<BadFile>("a label is too large for int64");
  }
  for (std::size_t example = 0; example < labels.size(); ++example) {
    const std::int64_t label = labels[example];
    if (classes.empty() && label < 0) return {values, {}};
    if (classes.empty() || (label >= 0 && label < std::ssize(classes))) continue;
    fail<BadFile>("the label {} in row {} is not among the {} classes", label, rows[example],
                  classes.size());
  }
  return {values, classes.empty() ? number_classes(targets, table) : std::move(classes)};
}

}  // namespace headrace::detail::fuel
