#include "src/loader/memory_needs.h"

#include <algorithm>

#include "headrace/literals.h"
#include "headrace/loader.h"

namespace headrace::detail {
namespace {

constexpr std::size_t usual_budget = 256_MiB;

/// The default budget may hold this much beside one batch, however short memory is.
constexpr std::size_t least_room = 32_MiB;

std::size_t excess(std::size_t bytes, std::size_t over) {
  return bytes - std::min(bytes, over);
}

}  // namespace

Budget make_budget(std::size_t chosen, std::size_t batch_bytes, std::size_t loaders) {
  if (chosen > 0) return Budget(chosen);
  const std::size_t start = std::max(usual_budget, 4 * batch_bytes);
  const std::size_t available = available_memory();
  if (available == 0) return Budget(start);
  // The rest is for the consumer's own batch, a loader of validation data and the model.
  const std::size_t ceiling = std::max(available / 3 / loaders, batch_bytes + least_room);
  return {std::min(start, ceiling), ceiling};
}

std::size_t fit_budget(Budget& budget, const MemoryNeeds& needs) {
  budget.raise_limit(needs.total());
  const std::size_t room = budget.limit() - needs.head;
  const std::size_t stored = needs.batches + needs.blocks;
  // Where both cannot have all that they need, scratch and the rest each get half.
  const std::size_t most =
      std::max({needs.example_scratch, room / 2, excess(budget.limit(), stored)});
  std::size_t reserve = std::min(needs.scratch, most);
  if (budget.has_grown()) {
    // What it grew by for a few huge examples is not to fill up with batches afterwards.
    reserve = std::max(reserve, excess(budget.limit(), std::max(stored, usual_budget)));
  } else {
    reserve = std::max(reserve, room / 8);
  }
  budget.set_reserve(reserve);
  const std::size_t fair =
      std::max(room / 2, excess(budget.limit(), needs.batches + needs.scratch));
  // Blocks that left no room for the batch that they fill would be dropped, and read again.
  const std::size_t beside_batch = excess(budget.limit(), reserve + needs.largest_batch * 9 / 8);
  return std::min({needs.blocks, fair, beside_batch});
}

}  // namespace headrace::detail
