#pragma once

#include <cstddef>
#include <iosfwd>
#include <string>
#include <vector>

#include "headrace/headrace.h"

namespace headrace {

/// Lets GoogleTest show a tensor's type, shape and first elements.
void PrintTo(const Tensor& tensor, std::ostream* out);

namespace testing {

/// One example as it was delivered.
struct Delivered {
  std::string key;
  /// In the schema's order.
  std::vector<Tensor> sources;

  bool operator==(const Delivered&) const = default;
};

void PrintTo(const Delivered& example, std::ostream* out);

/// They still lie in the batch's memory.
std::vector<Delivered> examples_of(const Batch& batch);

/// The examples of the loader's next epoch.
std::vector<Delivered> take_epoch(Loader& loader);

/// The examples of a stream's first epochs.
std::vector<Delivered> run(const DataStream& stream, const LoaderOptions& options = {},
                           int epochs = 1);

/// Every example of a data set, in order, after the pipeline.
std::vector<Delivered> load_all(const Dataset& dataset, const Pipeline& pipeline = {});

/// `features` and `targets` are both the int64 row number.
Dataset numbers(std::size_t count);

/// The schema of `numbers`, and one of its examples.
Schema pair_schema();
Example pair_of(std::int64_t number);

Tensor scalar(std::int64_t number);

using Numbers = std::vector<std::int64_t>;

/// From `begin` up to, but without, `end`.
Numbers count_up(std::int64_t begin, std::int64_t end);
Numbers joined(const std::vector<Numbers>& parts);

/// The int64 `features` of a batch, of a loader's next epoch, or of a stream's first.
Numbers numbers_in(const Batch& batch);
std::vector<Numbers> batches_of(Loader& loader);
std::vector<Numbers> batches_of(const DataStream& stream);

/// Adds a random multiple of `draw_unit` to int64 `features`, so that they show their draws too.
Transformer with_draws();
inline constexpr std::int64_t draw_unit = 1000;

}  // namespace testing
}  // namespace headrace
