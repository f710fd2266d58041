#include "datasets/fuel/labels.h"

#include <algorithm>
#include <limits>

#include "datasets/fuel/bad_file.h"

namespace headrace::detail::fuel {
namespace {

std::vector<std::string> number_classes(const Array& targets, const SplitTable& table) {
  const Rows labelled = table.rows("targets", targets, table.splits_with("targets"));
  const Tensor all = targets.read(labelled, DType::int64);
  const std::int64_t highest = all.size() == 0 ? -1 : std::ranges::max(all.values<std::int64_t>());
  std::vector<std::string> classes;
  if (highest >= most_numbered_classes) return classes;
  while (std::ssize(classes) <= highest) classes.push_back(std::to_string(classes.size()));
  return classes;
}

}  // namespace

bool holds_labels(const std::string& name, const Array& array) {
  const Shape& shape = array.row_shape();
  return name == "targets" && array.element().is_integer() && (shape.empty() || shape == Shape{1});
}

Labels read_labels(const Array& targets, const Rows& rows, const SplitTable& table,
                   const OpenOptions& options) {
  const Tensor values = targets.read(rows, DType::int64);
  const auto labels = values.values<std::int64_t>();
  // libhdf5 clamps what does not fit.
  if (targets.element().dtype == DType::uint64 &&
      std::ranges::count(labels, std::numeric_limits<std::int64_t>::max()) > 0) {
    fail<BadFile>("a label is too large for int64");
  }
  if (options.classes.empty() && !options.first_label) {
    if (std::ranges::any_of(labels, [](std::int64_t label) { return label < 0; })) return {values};
    return {values, number_classes(targets, table)};
  }
  try {
    const auto place = [&](std::size_t example) { return fmt::format("row {}", rows[example]); };
    Labels named = labels_from_numbers({labels.begin(), labels.end()}, options, place);
    named.values = named.values.reshape(values.shape());
    return named;
  } catch (const DataError& cause) {
    fail<BadFile>("{}", cause.what());
  }
}

}  // namespace headrace::detail::fuel
