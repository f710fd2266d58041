#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "headrace/error.h"
#include "src/base/core/batch_contents.h"

namespace headrace::detail {

/// A batch on its way from its source to the consumer. Nobody else has its tensors.
struct WorkingBatch {
  BatchContents contents{};
  std::uint64_t epoch = 0;
  /// Each row's position in the epoch, which keys its draws.
  std::vector<std::size_t> positions{};
  /// What was left out of it, and has not yet been reported.
  std::vector<BadExample> bad{};
  /// How far it has come in its zone of the `Tail`.
  std::size_t passes_done = 0;

  /// Adds another batch's row to the indices and positions, but not to the sources.
  void add_identity(const WorkingBatch& from, std::size_t row) {
    contents.indices.push_back(from.contents.indices[row]);
    positions.push_back(from.positions[row]);
    ++contents.size;
  }
};

}  // namespace headrace::detail
