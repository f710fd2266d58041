// What becomes of a product's finished tiles. Highway includes this once for each instruction set,
// and the compiler vectorises the plain loops for that set.

#if defined(HEADRACE_EPILOGUES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef HEADRACE_EPILOGUES_INL_H
#undef HEADRACE_EPILOGUES_INL_H
#else
#define HEADRACE_EPILOGUES_INL_H
#endif

#include <hwy/highway.h>

#include "training/cpu/kernels.h"

HWY_BEFORE_NAMESPACE();
namespace headrace::detail::HWY_NAMESPACE {

/// Some sums, and where they belong in a row-major product whose rows are `stride` apart.
struct Tile {
  const float* sums = nullptr;
  std::size_t sums_stride = 0;
  Stripe rows{};
  Stripe columns{};
  std::size_t stride = 0;

  const float* sums_of(std::size_t row) const { return sums + (row - rows.begin) * sums_stride; }
  std::size_t place_of(std::size_t row) const { return row * stride + columns.begin; }
};

/// The memory that a tile's epilogue will need, to be fetched while the tile's sums are computed.
class Upcoming {
 public:
  void list(const Epilogue& epilogue, const Tile& tile) {
    std::visit([&](const auto& chosen) { list_arrays(chosen, tile); }, epilogue);
  }

  /// Asks for one cache line a turn: a burst of them would stall the arithmetic.
  void fetch(std::size_t turn, std::size_t columns) const {
    constexpr std::size_t line = 16;
    const std::size_t lines = (columns + line - 1) / line;
    if (turn < count_ * lines) __builtin_prefetch(rows_[turn / lines] + turn % lines * line, 0, 2);
  }

 private:
  void list_arrays(const StoreSums& store, const Tile& tile) { list_rows(store.output, tile); }

  void list_arrays(const MaskSums& mask, const Tile& tile) {
    list_rows(mask.relu_output, tile);
    list_rows(mask.output, tile);
  }

  void list_arrays(const ApplySums& apply, const Tile& tile) {
    list_rows(apply.trainable.weights, tile);
    for (const float* state : apply.trainable.states) {
      if (state != nullptr) list_rows(state, tile);
    }
  }

  void list_rows(const float* values, const Tile& tile) {
    for (std::size_t row = 0; row < tile_rows; ++row) {
      rows_[count_ + row] =
          values + tile.place_of(std::min(tile.rows.begin + row, tile.rows.end - 1));
    }
    count_ += tile_rows;
  }

  std::array<const float*, tile_rows*(most_states + 1)> rows_;
  std::size_t count_ = 0;
};

inline void finish(const StoreSums& store, const Tile tile) {
  const bool relu = store.activation == Activation::relu;
  for (std::size_t row = tile.rows.begin; row < tile.rows.end; ++row) {
    const float* HWY_RESTRICT sums = tile.sums_of(row);
    float* HWY_RESTRICT output = store.output + tile.place_of(row);
    const float bias = store.bias != nullptr ? store.bias[row] : 0;
    for (std::size_t column = 0; column < tile.columns.size(); ++column) {
      const float value = sums[column] + bias;
      output[column] = relu && value < 0 ? 0 : value;  // A NaN goes through, to show in the loss.
    }
  }
}

inline void finish(const MaskSums& mask, const Tile tile) {
  for (std::size_t row = tile.rows.begin; row < tile.rows.end; ++row) {
    const float* HWY_RESTRICT sums = tile.sums_of(row);
    const float* HWY_RESTRICT relu_output = mask.relu_output + tile.place_of(row);
    float* HWY_RESTRICT output = mask.output + tile.place_of(row);
    for (std::size_t column = 0; column < tile.columns.size(); ++column) {
      const float sum = sums[column];
      output[column] = relu_output[column] > 0 ? sum : 0;
    }
  }
}

/// Applies `rule` in a loop that moves just the states that the rule keeps.
template <std::size_t states = most_states, typename Rule>
void apply_rule(const Rule rule, const Trainable trainable, const Tile tile) {
  if constexpr (states > 0) {
    if (rule.states() < states) return apply_rule<states - 1>(rule, trainable, tile);
  }
  for (std::size_t row = tile.rows.begin; row < tile.rows.end; ++row) {
    const float* gradients = tile.sums_of(row);
    const std::size_t first = tile.place_of(row);
    const std::size_t count = tile.columns.size();
// The arrays never overlap.
#ifdef __clang__
#pragma clang loop vectorize(assume_safety)
#else
#pragma GCC ivdep
#endif
    for (std::size_t column = 0; column < count; ++column) {
      const std::size_t place = first + column;
      State state{};
      for (std::size_t kept = 0; kept != states; ++kept)
        state[kept] = trainable.states[kept][place];
      rule(trainable.weights[place], gradients[column], state);
      for (std::size_t kept = 0; kept != states; ++kept)
        trainable.states[kept][place] = state[kept];
    }
  }
}

inline void finish(const ApplySums& apply, const Tile& tile) {
  std::visit([&](const auto& rule) { apply_rule(rule, apply.trainable, tile); }, apply.rule);
}

inline void finish(const Epilogue& epilogue, const Tile& tile) {
  std::visit([&](const auto& chosen) { finish(chosen, tile); }, epilogue);
}

}  // namespace headrace::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
