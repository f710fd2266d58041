// What becomes of a product's finished tiles. Highway includes this once for each instruction set,
// and the compiler vectorises the plain loops for that set.

#if defined(HEADRACE_EPILOGUES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef HEADRACE_EPILOGUES_INL_H
#undef HEADRACE_EPILOGUES_INL_H
#else
#define HEADRACE_EPILOGUES_INL_H
#endif

#include <hwy/highway.h>

#include "training/backend/cpu/kernels.h"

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
  Tile only_row(std::size_t row) const {
    return {sums_of(row), sums_stride, {row, row + 1}, columns, stride};
  }
};

/// The cache lines that will be needed soon, to be fetched while sums are computed. It lists those
/// for a block's first panel; each later panel's lie one `panel_width` further on.
template <std::size_t panel_width>
class Upcoming {
 public:
  void list(const Epilogue& epilogue, const Tile& tile) {
    std::visit([&](const auto& chosen) { list_arrays(chosen, tile); }, epilogue);
  }

  void list(const float* values, std::size_t stride, Stripe rows, Stripe columns) {
    for (std::size_t row = rows.begin; row < rows.end; ++row) {
      for (std::size_t first = columns.begin; first < columns.end; first += block_columns) {
        for (std::size_t column = first; column < first + panel_width; column += line) {
          lines_[count_++] = values + row * stride + std::min(column, columns.end);
        }
      }
    }
  }

  std::span<const float* const> lines() const { return {lines_.data(), count_}; }

 private:
  static constexpr std::size_t line = 16;

  template <typename Writes>
  void list_arrays(const Writes& writes, const Tile& tile) {
    list(writes.output, tile.stride, tile.rows, tile.columns);
  }

  void list_arrays(const SlopeSums& through, const Tile& tile) {
    list(through.slope.saved, tile.stride, tile.rows, tile.columns);
    list(through.output, tile.stride, tile.rows, tile.columns);
  }

  void list_arrays(const ApplySums& apply, const Tile& tile) {
    list(apply.trainable.weights, tile.stride, tile.rows, tile.columns);
    for (const float* state : apply.trainable.states) {
      if (state != nullptr) list(state, tile.stride, tile.rows, tile.columns);
    }
  }

  /// Room for an epilogue's arrays, and for a tile's part of the left factor.
  static constexpr std::size_t most_lines = tile_rows *
                                            (most_states + 1 + block_depth / block_columns) *
                                            ((panel_width + line - 1) / line);

  std::array<const float*, most_lines> lines_;
  std::size_t count_ = 0;
};

/// Calls `use(sum, place, row, column)` for each of a tile's sums. No call may depend on another.
template <typename Use>
HWY_INLINE void for_each_sum(const Tile tile, const Use use) {
  for (std::size_t row = tile.rows.begin; row < tile.rows.end; ++row) {
    const float* sums = tile.sums_of(row);
    const std::size_t first = tile.place_of(row);
    const std::size_t count = tile.columns.size();
#ifdef __clang__
#pragma clang loop vectorize(assume_safety)
#else
#pragma GCC ivdep
#endif
    for (std::size_t column = 0; column < count; ++column) {
      use(sums[column], first + column, row, tile.columns.begin + column);
    }
  }
}

/// Calls `use` with `activation` as a constant, so that each has a loop of its own.
template <Activation candidate = Activation::gelu, typename Use>
HWY_INLINE void with_activation(Activation activation, const Use& use) {
  if (activation == candidate) return use(std::integral_constant<Activation, candidate>());
  if constexpr (candidate != Activation::none) {
    with_activation<static_cast<Activation>(static_cast<int>(candidate) - 1)>(activation, use);
  }
}

inline void finish(const StoreSums store, const Tile tile) {
  with_activation(store.ending.activation, [&](auto activation) HWY_ATTR {
    for (std::size_t row = tile.rows.begin; row < tile.rows.end; ++row) {
      const float bias = store.ending.bias != nullptr ? store.ending.bias[row] : 0;
      for_each_sum(tile.only_row(row), [=](float sum, std::size_t place, auto...) HWY_ATTR {
        if constexpr (slope_needs_sums(activation.value)) store.ending.sums[place] = sum + bias;
        store.output[place] = activated<activation.value>(sum + bias);
      });
    }
  });
}

inline void finish(const AddSums add, const Tile tile) {
  for_each_sum(tile,
               [=](float sum, std::size_t place, auto...) HWY_ATTR { add.output[place] += sum; });
}

inline void finish(const SlopeSums through, const Tile tile) {
  with_activation(through.slope.activation, [&](auto activation) HWY_ATTR {
    for_each_sum(tile, [=](float sum, std::size_t place, auto...) HWY_ATTR {
      through.output[place] = through_slope<activation.value>(sum, through.slope.saved[place]);
    });
  });
}

inline void finish(const DropSums drop, const Tile tile) {
  for_each_sum(tile,
               [=](float sum, std::size_t place, std::uint32_t row, std::uint32_t column) HWY_ATTR {
                 const float earlier = drop.output[place];
                 drop.output[place] =
                     (drop.write == Write::add ? earlier : 0) + sum * drop.mask.factor(row, column);
               });
}

/// Applies `rule` in a loop that moves just the states that the rule keeps.
template <typename Rule, std::size_t states = Rule::state_names.size()>
void apply_rule(const Rule rule, const Trainable trainable, const Tile tile) {
  if constexpr (states > 0) {
    if (rule.states() < states) return apply_rule<Rule, states - 1>(rule, trainable, tile);
  }
  for_each_sum(tile, [=](float gradient, std::size_t place, auto...) HWY_ATTR {
    State state{};
    for (std::size_t kept = 0; kept != states; ++kept) state[kept] = trainable.states[kept][place];
    rule(trainable.weights[place], gradient, state);
    for (std::size_t kept = 0; kept != states; ++kept) trainable.states[kept][place] = state[kept];
  });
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
