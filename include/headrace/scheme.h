#pragma once

#include <cstddef>
#include <memory>
#include <vector>

namespace headrace {

namespace detail {
struct Access;
class Ordering;
}  // namespace detail

/// Every example once an epoch, in the data set's order.
struct SequentialScheme {
  std::size_t batch_size = 128;
  /// Leaves out an epoch's last batch when it is short.
  bool drop_last = false;
};

/// Every example once an epoch, in a new order each time.
struct ShuffledScheme {
  std::size_t batch_size = 128;
  /// Leaves out an epoch's last batch when it is short.
  bool drop_last = false;
};

/// Every example once an epoch, for storage where seeks dominate: blocks of neighbouring examples
/// come in a new order, and the examples of a few blocks at a time are mixed. A loader then reads
/// each block of a pack in one go. Data that is sorted by its labels is a `UsageError`, since a
/// model would learn less from it; pack it with `shuffle` first.
struct BlockShuffledScheme {
  std::size_t batch_size = 128;
  /// Leaves out an epoch's last batch when it is short.
  bool drop_last = false;
  /// The examples in a block.
  std::size_t block_size = 64;
  /// The blocks that are mixed together. They should fit in half of the memory budget.
  std::size_t blocks_mixed = 16;
  /// Takes data that is sorted by its labels too, whose batches then hold few classes.
  bool allow_sorted = false;
};

/// Examples drawn with replacement, each with a chance in proportion to its weight.
struct WeightedScheme {
  std::size_t batch_size = 128;
  /// Leaves out an epoch's last batch when it is short.
  bool drop_last = false;
  /// One for each example of the data set.
  std::vector<double> weights{};
  /// 0 means as many as the data set has.
  std::size_t examples_per_epoch = 0;
};

/// The classes that occur in `targets` take turns, in shuffled rounds. Within an epoch, no example
/// comes again until all of its class have come. Building a stream with it reads every label.
struct ClassBalancedScheme {
  std::size_t batch_size = 128;
  /// Leaves out an epoch's last batch when it is short.
  bool drop_last = false;
  /// 0 means as many as the data set has.
  std::size_t examples_per_epoch = 0;
};

/// Repeated augmentation: a shuffled order in which each batch's examples come in several batches
/// in a row, each time with their own draws. Ranks so get the copies in one step, and a mix never
/// pairs an image with itself. An epoch has only some of the examples, and the next has others.
struct RepeatedScheme {
  std::size_t batch_size = 128;
  /// Leaves out an epoch's last batch when it is short.
  bool drop_last = false;
  std::size_t repeats = 3;
  /// With the repeats. 0 means as many as the data set has.
  std::size_t examples_per_epoch = 0;
};

/// Batches whose examples you choose as the loop goes, with `Loader::request`. The stream is
/// sequential.
struct RequestedScheme {
  /// The most examples in a request.
  std::size_t batch_size = 128;
};

/// Any one of the schemes above; they convert to it.
class Scheme {
 public:
  Scheme(const SequentialScheme& scheme);
  Scheme(const ShuffledScheme& scheme);
  Scheme(const BlockShuffledScheme& scheme);
  Scheme(const WeightedScheme& scheme);
  Scheme(const ClassBalancedScheme& scheme);
  Scheme(const RepeatedScheme& scheme);
  Scheme(const RequestedScheme& scheme);

 private:
  friend struct detail::Access;

  std::shared_ptr<const detail::Ordering> impl_;
};

}  // namespace headrace
