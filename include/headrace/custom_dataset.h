#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>

#include "headrace/dataset.h"
#include "headrace/example.h"

namespace headrace {

/// Derive from this to read examples your own way. Several threads call it at once.
class ExampleReader {
 public:
  virtual ~ExampleReader() = default;

  /// The number of examples. It is asked once.
  virtual std::size_t size() const = 0;

  /// What every example holds. It is asked once, and each result of `get` is checked against it.
  virtual Schema schema() const = 0;

  /// Should give an index the same example every time, and may be asked more than once an epoch.
  /// For an image, a mask or a depth map, a vector of uint8 is taken as a file, and decoded to the
  /// source's type and channels.
  /// `stop` signals that the example is no longer wanted. Throw `DataError` for an example that
  /// `on_error` may leave out; anything else reaches the consumer, nested in a `DataError`.
  virtual Example get(std::size_t index, const std::stop_token& stop) const = 0;

  /// Names an example in batches and errors.
  virtual std::string key(std::size_t index) const { return std::to_string(index); }

  /// Whether `get` may wait for a disk or a network. If so, a loader makes many calls at a time,
  /// on threads apart from its workers.
  virtual bool blocks() const { return true; }
};

struct CustomDatasetOptions {
  /// What profiles call the data set; by default the reader's class.
  std::string name{};
  /// Whether an index gives the same example every time. If you do not say, a loader's cache serves
  /// an example only once two epochs have given the same, and serves none once any has differed.
  std::optional<bool> deterministic{};
};

/// A data set over a reader of your own.
class CustomDataset : public Dataset {
 public:
  explicit CustomDataset(std::shared_ptr<const ExampleReader> reader,
                         const CustomDatasetOptions& options = {});
};

}  // namespace headrace
