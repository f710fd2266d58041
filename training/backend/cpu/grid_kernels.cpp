#include "training/backend/cpu/grid_kernels.h"

#include "training/backend/cpu/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "training/backend/cpu/grid_kernels.cpp"
#include <algorithm>
#include <array>

#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "training/backend/cpu/axis_mlp-inl.h"
#include "training/backend/cpu/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace headrace::detail::HWY_NAMESPACE {
namespace {

/// Moves `count` values of `examples` images, each at most a vector's, to their `rows`.
HWY_INLINE void cut_square(const float* images, std::size_t stride, std::size_t count,
                           std::size_t examples, float* const* rows, std::size_t column) {
  Vector square[lanes];
#pragma GCC unroll 16
  for (std::size_t lane = 0; lane < lanes; ++lane) {
    square[lane] = load_some(images + std::min(lane, examples - 1) * stride, count);
  }
  transpose(square);
#pragma GCC unroll 16
  for (std::size_t lane = 0; lane < lanes; ++lane) {
    if (lane < count) store_some(square[lane], examples, rows[lane] + column);
  }
}

void cut_patches(const PatchCut& cut, const ConstMatrix& images, Stripe values,
                 const Matrix& output) {
  std::array<float*, values_to_cut> rows;
  for (std::size_t value = values.begin; value < values.end; ++value) {
    rows[value - values.begin] = output.at(cut.place_in_grid(value), 0);
  }
  for (std::size_t example = 0; example < images.columns; example += lanes) {
    const std::size_t examples = std::min(lanes, images.columns - example);
    const std::size_t next_end = std::min(example + 2 * lanes, images.columns);
    for (std::size_t value = values.begin; value < values.end; value += lanes) {
      // A batch comes from memory, in more runs than the processor can follow by itself.
      for (std::size_t next = example + lanes; next < next_end; ++next) {
        __builtin_prefetch(images.at(value, next), 0, 2);
      }
      const std::size_t count = std::min(lanes, values.end - value);
      const float* first = images.at(value, example);
      float* const* own = &rows[value - values.begin];
      if (count == lanes && examples == lanes) {
        cut_square(first, images.column_stride, lanes, lanes, own, example);
      } else {
        cut_square(first, images.column_stride, count, examples, own, example);
      }
    }
  }
}

/// One patch of up to `example_run` examples, in vectors. The loops over a full one have constant
/// bounds and no calls, so its sums stay in registers.
template <bool is_full>
struct NormRun {
  static constexpr std::size_t most_vectors = example_run / lanes;

  NormRun(const LayerNorm& norm, std::size_t all_examples, std::size_t run) : stride(all_examples) {
    const std::size_t patch = run % norm.grid.patches;
    const Stripe own = part_of(all_examples, example_run, run / norm.grid.patches);
    examples = own.size();
    first_moment = patch * stride + own.begin;
    first_value = patch * norm.grid.channels * stride + own.begin;
  }

  std::size_t vectors() const { return is_full ? most_vectors : parts_in(examples, lanes); }
  std::size_t count(std::size_t vector) const {
    return is_full ? lanes : examples - vector * lanes;
  }
  std::size_t moment(std::size_t vector) const { return first_moment + vector * lanes; }

  std::size_t value(std::size_t channel, std::size_t vector) const {
    return first_value + channel * stride + vector * lanes;
  }

  HWY_INLINE Vector load(const float* values, std::size_t channel, std::size_t vector) const {
    return load_some(values + value(channel, vector), count(vector));
  }

  std::size_t stride;
  std::size_t examples;
  std::size_t first_moment;
  std::size_t first_value;
};

template <typename Run>
HWY_NOINLINE HWY_FLATTEN void normalize_run(const LayerNorm norm, const ConstMatrix input,
                                            const Run run, float* output) {
  const std::size_t channels = norm.grid.channels;
  const Vector share = hn::Set(tag, 1.0F / channels);
  Vector means[Run::most_vectors];
  Vector scales[Run::most_vectors];
  for (std::size_t each = 0; each < run.vectors(); ++each) {
    means[each] = scales[each] = hn::Zero(tag);
  }
  for (std::size_t channel = 0; channel < channels; ++channel) {
    for (std::size_t each = 0; each < run.vectors(); ++each) {
      means[each] = hn::Add(means[each], run.load(input.data, channel, each));
    }
  }
  for (std::size_t each = 0; each < run.vectors(); ++each) {
    means[each] = hn::Mul(means[each], share);
  }
  // In a second pass, since the mean of the squares would lose a small variance.
  for (std::size_t channel = 0; channel < channels; ++channel) {
    for (std::size_t each = 0; each < run.vectors(); ++each) {
      const Vector distance = hn::Sub(run.load(input.data, channel, each), means[each]);
      scales[each] = hn::MulAdd(distance, distance, scales[each]);
    }
  }
  for (std::size_t each = 0; each < run.vectors(); ++each) {
    const Vector variance = hn::MulAdd(scales[each], share, hn::Set(tag, norm.epsilon));
    scales[each] = hn::Div(hn::Set(tag, 1), hn::Sqrt(variance));
    store_some(means[each], run.count(each), norm.means + run.moment(each));
    store_some(scales[each], run.count(each), norm.scales + run.moment(each));
  }
  for (std::size_t channel = 0; output != nullptr && channel < channels; ++channel) {
    const Vector weight = hn::Set(tag, norm.weight[channel]);
    const Vector bias = hn::Set(tag, norm.bias[channel]);
    for (std::size_t each = 0; each < run.vectors(); ++each) {
      const Vector distance = hn::Sub(run.load(input.data, channel, each), means[each]);
      store_some(hn::MulAdd(hn::Mul(distance, scales[each]), weight, bias), run.count(each),
                 output + run.value(channel, each));
    }
  }
}

template <typename Run>
HWY_NOINLINE HWY_FLATTEN void carry_through_run(const LayerNorm norm, const ConstMatrix input,
                                                const Run run, const float* from,
                                                const float* addend, GradientPlace to,
                                                float* sums) {
  const std::size_t channels = norm.grid.channels;
  const Vector share = hn::Set(tag, 1.0F / channels);
  Vector means[Run::most_vectors];
  Vector scales[Run::most_vectors];
  // The gradient's parts that would only move the mean, or only change the variance.
  Vector shifts[Run::most_vectors];
  Vector tilts[Run::most_vectors];
  for (std::size_t each = 0; each < run.vectors(); ++each) {
    means[each] = load_some(norm.means + run.moment(each), run.count(each));
    scales[each] = load_some(norm.scales + run.moment(each), run.count(each));
    shifts[each] = tilts[each] = hn::Zero(tag);
  }
  const auto standardised = [&](std::size_t channel, std::size_t each) HWY_ATTR {
    return hn::Mul(hn::Sub(run.load(input.data, channel, each), means[each]), scales[each]);
  };
  for (std::size_t channel = 0; channel < channels; ++channel) {
    const Vector factor = hn::Mul(hn::Set(tag, norm.weight[channel]), share);
    Vector of_weight = hn::Zero(tag);
    Vector of_bias = hn::Zero(tag);
    for (std::size_t each = 0; each < run.vectors(); ++each) {
      // For the second pass.
      if (addend != nullptr) __builtin_prefetch(addend + run.value(channel, each));
      if (to.is_wanted()) __builtin_prefetch(to.values + run.value(channel, each), 1);
      const Vector gradient = run.load(from, channel, each);
      const Vector product = hn::Mul(gradient, standardised(channel, each));
      of_weight = hn::Add(of_weight, product);
      of_bias = hn::Add(of_bias, gradient);
      shifts[each] = hn::MulAdd(gradient, factor, shifts[each]);
      tilts[each] = hn::MulAdd(product, factor, tilts[each]);
    }
    sums[channel] += sum_of_lanes(of_weight);
    sums[channels + channel] += sum_of_lanes(of_bias);
  }
  for (std::size_t channel = 0; to.is_wanted() && channel < channels; ++channel) {
    const Vector weight = hn::Set(tag, norm.weight[channel]);
    for (std::size_t each = 0; each < run.vectors(); ++each) {
      const Vector centred = hn::MulSub(run.load(from, channel, each), weight, shifts[each]);
      const Vector level = hn::NegMulAdd(standardised(channel, each), tilts[each], centred);
      const Vector more = addend != nullptr ? run.load(addend, channel, each) : hn::Zero(tag);
      put_some(hn::MulAdd(level, scales[each], more), run.count(each), to,
               run.value(channel, each));
    }
  }
}

template <typename Use>
void for_each_run(const LayerNorm& norm, std::size_t examples, Stripe runs, const Use& use) {
  for (std::size_t number = runs.begin; number < runs.end; ++number) {
    const NormRun<false> run(norm, examples, number);
    if (run.examples == example_run) {
      use(NormRun<true>(norm, examples, number));
    } else {
      use(run);
    }
  }
}

void layer_norm(const LayerNorm& norm, const ConstMatrix& input, Stripe runs, float* output) {
  for_each_run(norm, input.columns, runs,
               [&](const auto& run) HWY_ATTR { normalize_run(norm, input, run, output); });
}

void layer_norm_gradients(const LayerNorm& norm, const ConstMatrix& input, Stripe runs,
                          const float* from, const float* addend, GradientPlace to, float* sums) {
  std::fill_n(sums, 2 * norm.grid.channels, 0);
  for_each_run(norm, input.columns, runs, [&](const auto& run) HWY_ATTR {
    carry_through_run(norm, input, run, from, addend, to, sums);
  });
}

}  // namespace

GridKernels grid_kernels() {
  return {lanes, cut_patches, layer_norm, layer_norm_gradients, axis_mlp, axis_mlp_gradients};
}

}  // namespace headrace::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
