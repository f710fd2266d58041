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

/// The examples of the loader's next epoch.
std::vector<Delivered> take_epoch(Loader& loader);

/// The examples of a stream's first epochs.
std::vector<Delivered> run(const DataStream& stream, const LoaderOptions& options = {},
                           int epochs = 1);

/// Every example of a data set, in order, after the pipeline.
std::vector<Delivered> load_all(const Dataset& dataset, const Pipeline& pipeline = {});

/// `features` and `targets` are both the int64 row number.
Dataset numbers(std::size_t count);

}  // namespace testing
}  // namespace headrace
