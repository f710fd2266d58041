#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "headrace/dataset.h"
#include "headrace/error.h"
#include "headrace/pipeline.h"
#include "headrace/scheme.h"

namespace headrace {

class Generator;
class Queue;

namespace detail {
struct Access;
struct StreamDescription;
}  // namespace detail

/// What becomes of the examples, fewer than the ranks, that are left when an epoch has been dealt
/// out evenly.
enum class Remainder {
  /// The first ranks get one more, so that each example comes exactly once. A rank that would get
  /// no last batch keeps an example back for it; where it has none to spare, that is a
  /// `UsageError`.
  keep,
  /// The other ranks get an example from the start of the epoch again.
  pad,
  /// The examples that are left do not come in this epoch.
  drop,
  /// As `keep`, but a rank's last batch may be empty. It suits a loop that weighs each batch by its
  /// size, as Headrace's trainer does.
  allow_empty
};

/// One process's share of each epoch. Every rank gets the same number of batches. But for what is
/// kept back, the ranks' batches, end to end, are those of one process with `count` times the size.
struct Shard {
  std::size_t rank = 0;
  std::size_t count = 1;
  Remainder remainder = Remainder::keep;
};

struct StreamOptions {
  /// Decides the shuffles and every transformer's draws. All ranks need the same.
  std::uint64_t seed = 1;
  Shard shard{};
  /// `skip` shortens a bad example's batch, if need be to nothing. `substitute` draws another
  /// example in its place, which brings its own label and key.
  OnError on_error = OnError::fail;
  /// Reads all of each packed image, to check its checksums outside the window too.
  bool verify = false;
};

/// An immutable description of batches: which examples, in which order, transformed how. A
/// `Loader` runs it.
class DataStream {
 public:
  DataStream(const Dataset& dataset, const Scheme& scheme, const StreamOptions& options = {});
  DataStream(const Generator& generator, const SequentialScheme& scheme,
             const StreamOptions& options = {});

  /// All that ever passes through the queue is one epoch, which a loop takes up where the last one
  /// left off.
  DataStream(const Queue& queue, const SequentialScheme& scheme, const StreamOptions& options = {});

  /// What each example holds after the transformers.
  const Schema& schema() const;

  const Pipeline& pipeline() const;

  /// The examples in one of this rank's full batches.
  std::size_t batch_size() const;

  /// Whether its length is unknown, so that it can be neither sharded nor resumed.
  bool is_sequential() const;

  /// The batches that this rank gets in an epoch. For a sequential stream, a `UsageError`.
  std::size_t batches_per_epoch() const;

  /// The examples that this rank gets in an epoch, bad ones included. For a sequential stream, a
  /// `UsageError`.
  std::size_t examples_per_epoch() const;

  /// Which of the data set's examples are in one of this rank's batches, before any bad one is left
  /// out. For a sequential stream, a `UsageError`.
  std::vector<std::size_t> indices(std::uint64_t epoch, std::size_t batch) const;

 protected:
  explicit DataStream(std::shared_ptr<const detail::StreamDescription> impl);

 private:
  friend struct detail::Access;

  std::shared_ptr<const detail::StreamDescription> impl_;
};

/// A sequential stream with the sources of several side by side, and the first one's keys. They
/// need one batch size and distinct source names, and the shortest ends the epoch.
class Merge : public DataStream {
 public:
  explicit Merge(const std::vector<DataStream>& streams, const StreamOptions& options = {});
};

/// A stream with more transformers; one that does not fit what it is given is a `UsageError`.
DataStream operator|(const DataStream& stream, const Pipeline& pipeline);

}  // namespace headrace
