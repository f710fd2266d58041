#include "tests/support/streams.h"

#include <algorithm>
#include <numeric>
#include <ostream>

#include "src/core/elements.h"

namespace headrace {

void PrintTo(const Tensor& tensor, std::ostream* out) {
  *out << to_string(tensor.dtype()) << ' ' << detail::shape_text(tensor.shape());
  detail::visit_dtype(tensor.dtype(), [&]<typename T>(T) {
    for (const T value : tensor.values<T>().first(std::min<std::size_t>(tensor.size(), 12))) {
      *out << ' ' << +value;
    }
  });
}

namespace testing {

void PrintTo(const Delivered& example, std::ostream* out) {
  *out << example.key;
  for (const Tensor& source : example.sources) PrintTo(source, &(*out << "; "));
}

std::vector<Delivered> take_epoch(Loader& loader) {
  std::vector<Delivered> examples;
  for (const Batch& batch : loader) {
    const std::vector<std::string> keys = batch.keys();
    for (std::size_t row = 0; row < batch.size(); ++row) {
      examples.push_back({keys[row], {}});
      for (const Source& source : batch.sources()) {
        const auto row_of = [&](const auto& data) { return data[row]; };
        examples.back().sources.push_back(std::visit(row_of, source.data));
      }
    }
  }
  return examples;
}

std::vector<Delivered> run(const DataStream& stream, const LoaderOptions& options, int epochs) {
  Loader loader(stream, options);
  std::vector<Delivered> examples;
  for (int epoch = 0; epoch < epochs; ++epoch) {
    std::ranges::move(take_epoch(loader), std::back_inserter(examples));
  }
  return examples;
}

std::vector<Delivered> load_all(const Dataset& dataset, const Pipeline& pipeline) {
  return run(DataStream(dataset, SequentialScheme{.batch_size = 16}) | pipeline);
}

Dataset numbers(std::size_t count) {
  std::vector<std::int64_t> values(count);
  std::iota(values.begin(), values.end(), 0);
  const Tensor column(std::move(values), {static_cast<std::int64_t>(count)});
  return ArrayDataset({{"features", column}, {"targets", column}});
}

}  // namespace testing
}  // namespace headrace
