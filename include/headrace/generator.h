#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <stop_token>

#include "headrace/batch.h"
#include "headrace/example.h"
#include "headrace/random.h"
#include "headrace/schema.h"

namespace headrace {

namespace detail {
struct Access;
class Feed;
}  // namespace detail

/// What a generator's function gives its examples to. It serves one thread, during one call.
class GeneratorContext {
 public:
  /// Copies the example, and waits while the generator is at its capacity. It throws
  /// `Cancelled` once the loader wants no more: let that pass.
  virtual void yield(const Example& example) = 0;

  /// Yields each example of a batch of any size.
  virtual void yield_many(const Batch& examples) = 0;

  /// The loop's epoch, counted from 0.
  virtual std::uint64_t epoch() const = 0;

  /// Random numbers that follow the stream's seed and the epoch.
  virtual Random& random() = 0;

  /// Signals that the loader wants no more, for a function that waits on something else.
  virtual const std::stop_token& stop() const = 0;

 protected:
  ~GeneratorContext() = default;
};

struct GeneratorOptions {
  /// The most batches that it makes ahead of the consumer.
  std::size_t capacity = 8;
};

/// Examples from your function, for a `DataStream`. Each loop over a loader calls the function
/// anew on a thread of its own, and the epoch ends when it returns. What it throws reaches the
/// consumer after the examples before it, nested in a `DataError` unless it is an `Error`.
///
/// ```cpp
/// hr::Generator samples(schema, [](hr::GeneratorContext& context) {
///   for (int i = 0; i < 10'000; ++i) context.yield(simulate(context.random()));
/// });
/// hr::Loader loader(hr::DataStream(samples, {.batch_size = 32}));
/// ```
class Generator {
 public:
  Generator(const Schema& schema, std::function<void(GeneratorContext&)> function,
            const GeneratorOptions& options = {});

 private:
  friend struct detail::Access;

  std::shared_ptr<const detail::Feed> impl_;
};

}  // namespace headrace
