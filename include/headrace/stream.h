#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "headrace/dataset.h"
#include "headrace/pipeline.h"
#include "headrace/scheme.h"

namespace headrace {

namespace detail {
struct Access;
struct StreamDescription;
}  // namespace detail

struct StreamOptions {
  /// Decides the shuffles and every transformer's draws.
  std::uint64_t seed = 1;
};

/// An immutable description of batches: which examples, in which order, transformed how. It reads
/// nothing; a `Loader` runs it.
class DataStream {
 public:
  DataStream(const Dataset& dataset, const Scheme& scheme, const StreamOptions& options = {});

  /// What each example holds after the transformers.
  const Schema& schema() const;

  const Pipeline& pipeline() const;
  std::size_t batch_size() const;
  std::size_t batches_per_epoch() const;
  std::size_t examples_per_epoch() const;

 private:
  friend struct detail::Access;
  explicit DataStream(std::shared_ptr<const detail::StreamDescription> impl);

  std::shared_ptr<const detail::StreamDescription> impl_;
};

/// A stream with more transformers; one that does not fit what it is given is a `UsageError`.
DataStream operator|(const DataStream& stream, const Pipeline& pipeline);

}  // namespace headrace
