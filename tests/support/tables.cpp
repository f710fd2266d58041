#include "tests/support/tables.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "src/base/core/elements.h"

namespace headrace::testing {

Dataset TableFixture::table(std::string_view text, const TableOptions& options) const {
  return open(folder_.write("table.csv", text), {.table = options});
}

std::string values_of(const Dataset& dataset, std::string_view source, const Pipeline& pipeline) {
  std::vector<std::string> rows;
  const DataStream stream = DataStream(dataset, SequentialScheme{.batch_size = 3}) | pipeline;
  const std::size_t number = &stream.schema()[source] - stream.schema().sources.data();
  for (const Delivered& example : run(stream)) {
    const Tensor& row = example.sources[number];
    detail::visit_dtype(row.dtype(), [&]<typename T>(T) {
      const std::vector<double> values(row.values<T>().begin(), row.values<T>().end());
      rows.push_back(fmt::format("{:.7g}", fmt::join(values, " ")));
    });
  }
  return fmt::format("{}", fmt::join(rows, " | "));
}

std::string columns_of(const Dataset& dataset) {
  std::vector<std::string> parts;
  const auto add = [&](std::string_view kind, const std::vector<std::string>& names) {
    if (!names.empty()) parts.push_back(fmt::format("{}: {}", kind, fmt::join(names, " ")));
  };
  for (const SourceSpec& spec : dataset.schema().sources) add(spec.name, spec.columns);
  add("classes", dataset.schema().classes);
  return fmt::format("{}", fmt::join(parts, "; "));
}

}  // namespace headrace::testing
