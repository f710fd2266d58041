#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <stop_token>

#include "headrace/batch.h"
#include "headrace/example.h"
#include "headrace/schema.h"

namespace headrace {

namespace detail {
struct Access;
class SharedQueue;
}  // namespace detail

struct CloseOptions {
  /// Makes the enqueues that are waiting for room throw `Cancelled`, instead of going on.
  bool cancel_pending_enqueues = false;
};

/// A bounded queue of examples, for any number of threads. It is a handle: copies share the queue.
/// Calls that wait are served in the order in which they came, and throw `Cancelled` if their
/// `stop` is signalled first; a dequeue then puts back what it had taken. Bulk calls may exceed the
/// capacity.
class Queue {
 public:
  const Schema& schema() const;

  /// The examples in it, apart from those that a waiting dequeue has already taken.
  std::size_t size() const;
  bool is_closed() const;

  /// Copies the example, and waits for room. On a closed queue it throws `Cancelled`.
  void enqueue(const Example& example, const std::stop_token& stop = {}) const;

  /// Copies the examples, and waits for room. On a closed queue it throws `Cancelled`. If it is
  /// cancelled part way, the first examples stay in the queue.
  void enqueue_many(const Batch& examples, const std::stop_token& stop = {}) const;

  /// Waits for an example. Nothing, once the queue is closed and empty.
  std::optional<Example> dequeue(const std::stop_token& stop = {}) const;

  /// Exactly `count` examples. Nothing, if the queue is closed with fewer, which then stay in it.
  std::optional<Batch> dequeue_many(std::size_t count, const std::stop_token& stop = {}) const;

  /// Waits for `count` examples, or gives what a closed queue has. Nothing, once that is empty.
  std::optional<Batch> dequeue_up_to(std::size_t count, const std::stop_token& stop = {}) const;

  /// Refuses further enqueues, and lets dequeues take the rest.
  void close(const CloseOptions& options = {}) const;

 protected:
  explicit Queue(std::shared_ptr<detail::SharedQueue> impl);

 private:
  friend struct detail::Access;

  std::shared_ptr<detail::SharedQueue> impl_;
};

struct FifoQueueOptions {
  /// The examples that it holds before an enqueue waits.
  std::size_t capacity = 1024;
};

/// Gives the examples in the order in which they went in.
class FifoQueue : public Queue {
 public:
  explicit FifoQueue(const Schema& schema, const FifoQueueOptions& options = {});
};

struct RandomShuffleQueueOptions {
  /// The examples that it holds before an enqueue waits.
  std::size_t capacity = 1024;
  /// Until the queue is closed, a dequeue waits rather than leave fewer than this. It must be below
  /// the capacity.
  std::size_t min_after_dequeue = 0;
  std::uint64_t seed = 1;
};

/// Gives any of the examples in it with equal chance, so its order depends on the producers'
/// timing unless they have finished before the first dequeue.
class RandomShuffleQueue : public Queue {
 public:
  explicit RandomShuffleQueue(const Schema& schema, const RandomShuffleQueueOptions& options = {});
};

}  // namespace headrace
