#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <iterator>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "headrace/batch.h"
#include "headrace/profile.h"
#include "headrace/stream.h"
#include "headrace/trace.h"

namespace headrace {

namespace detail {
struct Access;
class Engine;
}  // namespace detail

/// How a loader runs its stream. No option changes the batches. Python's `Loader` describes the
/// budget and the cache in full.
struct LoaderOptions {
  /// Threads that decode and transform; 0 means one for each core that the process may use. There
  /// may be up to 1,024.
  std::size_t workers = 0;
  /// The bytes that reads, scratch images and undelivered batches may hold; 0 means 256 MiB,
  /// or what the batches and workers turn out to need, up to a third of `available_memory()`. Less
  /// than one batch is a `UsageError` that gives the size.
  std::size_t memory_budget = 0;
  /// The most bytes kept from one epoch for the next, apart from the budget; 0 means no cache.
  std::size_t cache_bytes = 0;
  /// Is told of each batch, on the consumer's thread just before that gets it. If it throws, the
  /// consumer gets the exception instead.
  std::function<void(const BatchProfile&)> on_batch{};
  /// Is told of each lasting fall in throughput, and is called as `on_batch` is.
  std::function<void(const Verdict&)> on_collapse{};
  /// Is told of each example that `on_error` left out, in order, and is called as `on_batch` is.
  std::function<void(const BadExample&)> on_bad_example{};
  /// Gets a span for each piece of work.
  std::optional<Trace> trace{};
  /// Gives the memory for a batch's dense sources, such as pinned memory, aligned to 64 bytes.
  /// Workers call it once a batch, so it should keep what comes back for reuse.
  std::function<std::shared_ptr<std::byte>(std::size_t bytes)> allocate_batch{};
};

/// The bytes that this process could still take without swapping or passing its own or its
/// cgroup's limit, for sizing a cache.
std::size_t available_memory();

/// Runs a stream in the background. Each loop over it delivers one epoch, and each new loop starts
/// the next epoch, also after a `break`. One thread at a time may iterate; any may call `profile`.
///
/// The child of a `fork` may use data sets, streams and batches, and make loaders of its own. It
/// must neither use nor destroy a loader, a queue or a trainer from before the fork.
///
/// A loader takes blocks of 64 KiB or more straight from the kernel, and keeps freed ones only
/// while its budget has room. It changes none of malloc's settings.
class Loader {
 public:
  class Iterator;

  /// Starts work on the first batches at once; a generator or a queue waits for the first loop.
  explicit Loader(const DataStream& stream, const LoaderOptions& options = {});

  /// Cancels the work, and waits only for the reads and user functions already running. A queue
  /// gets back the examples that were not delivered.
  ~Loader();

  Loader(Loader&& other) noexcept;
  Loader& operator=(Loader&& other) noexcept;

  /// Starts an epoch and waits for its first batch. This and the iterator's `++` throw what went
  /// wrong in making the batch that is due; the loader stays usable.
  Iterator begin();
  static std::default_sentinel_t end() { return {}; }

  /// Starts an epoch without waiting. The iterator equals `end()` until `++` gets the first batch,
  /// so you still have it if that batch throws.
  Iterator before_begin();

  /// With a `RequestedScheme`: adds a batch of these examples to the loop that `before_begin`
  /// started, and sets to work on it. The loop ends when it is advanced with none left, so stay a
  /// few ahead. The batch's draws depend on the stream's seed, on `draws` and on the row alone.
  void request(std::vector<std::size_t> indices, std::uint64_t draws);

  /// The epoch that the next loop delivers, counted from 0.
  std::uint64_t next_epoch() const;

  /// Makes the next loop deliver `epoch`, from `first_batch` on, and ends any loop under way,
  /// which resets a generator. It takes constant time. A sequential stream starts only at batch 0.
  void set_epoch(std::uint64_t epoch, std::size_t first_batch = 0);

  /// The place after the last batch delivered, as a little JSON that is the same on every rank.
  /// For a sequential stream, a `UsageError`.
  std::string state() const;

  /// Goes to a saved place, as `set_epoch` does. A state that is damaged is a `DataError`, and one
  /// whose run this loader would not continue byte for byte is a `UsageError`.
  void restore(std::string_view state);

  const DataStream& stream() const;

  /// What the loader has done so far, and what limits its speed.
  Profile profile() const;

 private:
  friend struct detail::Access;

  std::unique_ptr<detail::Engine> impl_;
};

/// An input iterator over one epoch. It must not outlive its loader. If another loop begins before
/// it has had its last batch, advancing it is a `UsageError`.
class Loader::Iterator {
 public:
  using value_type = Batch;
  using difference_type = std::ptrdiff_t;

  const Batch& operator*() const;
  const Batch* operator->() const { return &**this; }
  Iterator& operator++();
  void operator++(int) { ++*this; }
  bool operator==(std::default_sentinel_t /*end*/) const { return !batch_; }

 private:
  friend class Loader;
  Iterator(detail::Engine& engine, std::uint64_t loop);

  detail::Engine* engine_;
  std::uint64_t loop_;
  bool has_had_last_ = false;
  std::optional<Batch> batch_;
};

}  // namespace headrace
