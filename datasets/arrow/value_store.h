#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "datasets/arrow/values.h"
#include "src/stream/fetch.h"

namespace headrace::detail {

/// Some columns' values, for reading in any order. A column goes by its place among them. Any
/// threads may call it.
class ValueStore {
 public:
  virtual ~ValueStore() = default;

  virtual std::size_t size() const = 0;

  /// Nothing if that would have to wait, and `fetch` may not. Throws `BadCell`.
  virtual std::optional<SourceValue> read(std::size_t row, std::size_t place,
                                          const Fetch& fetch) const = 0;

  /// Nothing for values in memory.
  virtual std::optional<Extent> extent(std::size_t /*row*/, std::size_t /*place*/) const {
    return std::nullopt;
  }

  /// One for each column. The shapes have the axes on which all of its arrays agree.
  std::vector<ValueReader> readers;
  std::vector<ShapeSurvey> shapes;
};

/// It points into held batches, and copies the values of any others to a temporary file.
std::shared_ptr<const ValueStore> store_values(const ArrowInput& input,
                                               std::span<const ArrowColumn> columns);

}  // namespace headrace::detail
