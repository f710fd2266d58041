#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "training/backend/batch_view.h"

namespace headrace::detail {

/// A batch in the host's memory, cut into parts whose sizes differ by one at most.
class Microbatches {
 public:
  /// Makes `most` parts, or one for each example if that is fewer. They point into the batch.
  void cut(const BatchView& batch, std::size_t most);

  std::span<const BatchView> parts() const { return {parts_.data(), count_}; }
  std::size_t examples() const { return examples_; }

  /// The place in the batch at which a part starts.
  std::size_t first_example(std::size_t part) const { return examples_ * part / count_; }

 private:
  SourceView part_of(const SourceView& source, std::size_t part);

  std::size_t examples_ = 0;
  std::size_t count_ = 0;
  std::vector<BatchView> parts_;
  /// The bags' offsets, counted from the start of each part.
  std::vector<std::int64_t> offsets_;
};

}  // namespace headrace::detail
