#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>

#include "training/backend/backend.h"
#include "training/backend/cuda/kernels/threads.h"
#include "training/math/losses.h"

namespace headrace::detail::gpu {

struct BatchLossTerms {
  /// The first example's, but for its label.
  LossTerms first;
  /// Null without class numbers.
  const std::int64_t* labels;

  HEADRACE_ON_GPU LossTerms of(std::size_t example) const {
    LossTerms terms = first;
    terms.example = example;
    terms.targets += example * terms.target_count;
    if (labels != nullptr) terms.label = labels[example];
    return terms;
  }
};

/// A thread takes each example, so a warp reads along the outputs' rows.
struct LossKernel {
  Loss loss;
  BatchLossTerms batch;
  ExampleLoss* results;

  std::size_t threads() const { return batch.first.outputs.columns; }

  template <typename Thread>
  HEADRACE_ON_GPU void operator()(Thread thread) const {
    for_each_index(thread, batch.first.outputs.columns, [&](std::size_t example) {
      results[example] = loss_of_example(loss, batch.of(example));
    });
  }
};

/// `cross_entropy_of` with a warp for each example, which needs at least a class for each lane.
struct ManyClassesKernel {
  using Shared = NothingShared;

  BatchLossTerms batch;
  ExampleLoss* results;

  std::size_t threads() const { return batch.first.outputs.columns * warp_size; }

  template <typename Thread>
  HEADRACE_ON_GPU void operator()(Thread thread, Shared& /*shared*/) const {
    for_each_by_warp(thread, batch.first.outputs.columns, [&](std::size_t example, unsigned lane) {
      const ExampleLoss result = cross_entropy(thread, lane, batch.of(example));
      if (lane == 0) results[example] = result;
    });
  }

 private:
  template <typename Thread, typename Score>
  HEADRACE_ON_GPU static std::size_t first_best(Thread thread, unsigned lane, std::size_t classes,
                                                const Score& score) {
    std::size_t best = lane;
    float highest = score(best);
    const auto consider = [&](std::size_t row, float value) {
      if (!(value > highest || (value == highest && row < best))) return;
      best = row;
      highest = value;
    };
    for (std::size_t row = lane + warp_size; row < classes; row += warp_size) {
      consider(row, score(row));
    }
    for (unsigned lanes = warp_size / 2; lanes > 0; lanes /= 2) {
      const std::size_t row = thread.shuffle_xor(best, lanes);
      consider(row, thread.shuffle_xor(highest, lanes));
    }
    return best;
  }

  template <typename Thread>
  HEADRACE_ON_GPU static ExampleLoss cross_entropy(Thread thread, unsigned lane,
                                                   const LossTerms& terms) {
    const std::size_t classes = terms.outputs.rows;
    const std::size_t best =
        first_best(thread, lane, classes, [&](std::size_t row) { return terms.output(row); });
    const std::size_t likeliest =
        first_best(thread, lane, classes, [&](std::size_t row) { return terms.target(row); });
    SoftmaxSums sums = sum_softmax(terms, terms.output(best), lane, warp_size);
    sums = {warp_sum(thread, sums.powers), warp_sum(thread, sums.shares),
            warp_sum(thread, sums.shortfall)};
    return {finish_softmax(terms, sums, lane, warp_size), best == likeliest};
  }
};

/// One block sums the examples' losses, and sets `is_halted` if the sum is not finite.
struct TallyKernel {
  using Shared = WarpSums<double>;

  const ExampleLoss* results;
  std::size_t count;
  /// In pinned memory of the host.
  Tally* tally;
  int* is_halted;

  static std::size_t threads() { return block_size; }

  template <typename Thread>
  HEADRACE_ON_GPU void operator()(Thread thread, Shared& sums) const {
    double loss = 0;
    double correct = 0;
    for_each_index(thread, count, [&](std::size_t example) {
      loss += results[example].loss;
      correct += results[example].is_correct ? 1 : 0;
    });
    loss = block_sum(thread, loss, sums);
    correct = block_sum(thread, correct, sums);
    if (thread.index() != 0) return;
    *tally = {loss, static_cast<std::size_t>(correct), count};
    if (!std::isfinite(loss)) *is_halted = 1;
  }
};

}  // namespace headrace::detail::gpu
