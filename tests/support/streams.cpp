#include "tests/support/streams.h"

#include <algorithm>
#include <numeric>
#include <ostream>

#include "src/base/core/elements.h"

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

std::vector<Delivered> examples_of(const Batch& batch) {
  std::vector<Delivered> examples;
  for (const std::string& key : batch.keys()) {
    const auto row_of = [row = examples.size()](const auto& data) { return data[row]; };
    examples.push_back({key, {}});
    for (const Source& source : batch.sources()) {
      examples.back().sources.push_back(std::visit(row_of, source.data));
    }
  }
  return examples;
}

std::vector<Delivered> take_epoch(Loader& loader) {
  std::vector<Delivered> examples;
  for (const Batch& batch : loader) {
    std::ranges::move(examples_of(batch), std::back_inserter(examples));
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
  const Tensor column(count_up(0, count), {static_cast<std::int64_t>(count)});
  return ArrayDataset({{"features", column}, {"targets", column}});
}

Schema pair_schema() {
  return numbers(1).schema();
}

Example pair_of(std::int64_t number) {
  return {{"features", scalar(number)}, {"targets", scalar(number)}};
}

Tensor scalar(std::int64_t number) {
  return {Numbers{number}, {}};
}

Numbers count_up(std::int64_t begin, std::int64_t end) {
  Numbers values(end - begin);
  std::iota(values.begin(), values.end(), begin);
  return values;
}

Numbers joined(const std::vector<Numbers>& parts) {
  Numbers all;
  for (const Numbers& part : parts) all.insert(all.end(), part.begin(), part.end());
  return all;
}

Numbers numbers_in(const Batch& batch) {
  const auto values = batch["features"].values<std::int64_t>();
  return {values.begin(), values.end()};
}

std::vector<Numbers> batches_of(Loader& loader) {
  std::vector<Numbers> batches;
  for (const Batch& batch : loader) batches.push_back(numbers_in(batch));
  return batches;
}

std::vector<Numbers> batches_of(const DataStream& stream) {
  Loader loader(stream);
  return batches_of(loader);
}

Transformer with_draws() {
  return Mapping([](Tensor value, MappingContext& context) {
    value.values<std::int64_t>()[0] += draw_unit * context.random.integer(1, 1'000'000);
    return value;
  });
}

}  // namespace testing
}  // namespace headrace
