#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <stop_token>
#include <string>

#include "headrace/loader.h"
#include "src/base/core/batch_contents.h"
#include "src/base/core/function_ref.h"
#include "src/stream/batch_operations.h"

namespace headrace::detail {

/// One epoch of a feed.
struct FeedCall {
  std::uint64_t seed;
  std::uint64_t epoch;
  Grouping grouping;
  std::stop_token stop;
  /// Takes over a batch, and waits until there is room for another. Only the last may be short. One
  /// without `indices` gets its examples numbered. Throws `Cancelled` after a stop.
  FunctionRef<void(BatchContents)> push;
};

/// The examples of an epoch from `begin` up to, but without, `end`.
struct Positions {
  std::size_t begin = 0;
  std::size_t end = std::numeric_limits<std::size_t>::max();
};

/// Makes a feed's batches for one loader. One that cannot restart keeps the examples that it has
/// taken until it may forget them, and gives the rest back when it is destroyed.
class Producer {
 public:
  virtual ~Producer() = default;

  /// One epoch, on a thread of its own.
  virtual void produce(const FeedCall& call) = 0;

  /// For examples that the consumer has had, or is never to have. Any thread may call it.
  virtual void forget(Positions /*positions*/) {}

  /// Between epochs: returns what it has not forgotten to the queues that it came from.
  virtual void give_back() {}
};

/// A source of batches without random access: a generator, a queue or merged streams.
class Feed {
 public:
  struct Traits {
    /// As in "the generator".
    std::string name{};
    /// False where an epoch goes on from the examples that the last one left, as a queue's does.
    bool restarts = true;
    /// The most batches that a loader may hold; 0 leaves that to the loader.
    std::size_t capacity = 0;
    /// The loaders that a producer has of its own, each with an equal share of the memory.
    std::size_t inner_loaders = 0;
    /// The least share that all of those can work with.
    std::size_t least_share = 0;
  };

  /// `names` names the examples; without it they are numbered.
  Feed(Traits traits, const Schema& schema, std::shared_ptr<const Reader> names = nullptr);
  virtual ~Feed() = default;

  const Traits& traits() const { return traits_; }

  /// It has the schema and the examples' names, but fetches nothing.
  const std::shared_ptr<const Reader>& reader() const { return reader_; }

  /// For one loader. The feed must outlive the producer. `options` are for each inner loader.
  virtual std::unique_ptr<Producer> open(const LoaderOptions& options) const = 0;

 private:
  Traits traits_;
  std::shared_ptr<const Reader> reader_;
};

/// A sequential stream of a feed's batches.
std::shared_ptr<const StreamDescription> describe_feed(std::shared_ptr<const Feed> feed,
                                                       const SequentialScheme& scheme,
                                                       const StreamOptions& options);

}  // namespace headrace::detail
