#include "training/model/parameter.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>
#include <utility>

#include "headrace/random.h"
#include "src/base/core/elements.h"

namespace headrace::detail {
namespace {

double draw_from(ParameterSpec::Draw distribution, Random& random) {
  if (distribution == ParameterSpec::Draw::uniform) return 2 * random.uniform() - 1;
  // Box and Muller's transform.
  const double radius = std::sqrt(-2 * std::log(1 - random.uniform()));
  return radius * std::cos(2 * std::numbers::pi * random.uniform());
}

/// SGD with a weight decay of 1 moves a weight towards minus its gradient.
Learning averaging(double momentum, bool is_frozen) {
  const auto rule = [momentum](const UpdateStep& /*step*/) -> UpdateRule {
    return SgdRule({.learning_rate = momentum, .weight_decay = 1}, {});
  };
  return {std::make_shared<const OptimizerDescription>(
              OptimizerDescription{.text = "running average", .rule = rule}),
          is_frozen ? 0.0 : 1.0};
}

}  // namespace

template <typename Next>
void Parameter::generate(const WeightArray& array, const Next& next) const {
  const Matrix whole = matrix();
  const std::size_t part_rows = rows_in_a_part();
  std::vector<float> values;
  for (std::size_t row = 0; row < whole.rows; row += part_rows) {
    values.resize(std::min(part_rows, whole.rows - row) * whole.columns);
    std::ranges::generate(values, next);
    array.upload(values, row);
  }
}

Parameter::Parameter(ParameterSpec spec, Learning learning, Backend& backend, std::uint64_t seed)
    : spec_(std::move(spec)),
      learning_(std::move(learning)),
      backend_(backend),
      count_(element_count(spec_.shape)) {
  if (spec_.momentum) learning_ = averaging(*spec_.momentum, is_frozen());
  const std::size_t states = is_frozen() ? 0 : learning_.optimizer->states.size();
  allocate(states);
  Random random(seed, "initial " + spec_.name, {});
  if (spec_.spread > 0 || spec_.centre != 0) {
    generate(weights(), [&] {
      return static_cast<float>(spec_.centre + draw_from(spec_.draw, random) * spec_.spread);
    });
  }
  for (std::size_t place = 0; place < states; ++place) {
    const float initial = learning_.optimizer->states[place].initial;
    if (initial != 0) generate(state(place), [=] { return initial; });
  }
  if (spec_.is_deep) adopt_weights({});
}

void Parameter::allocate(std::size_t states) {
  const std::size_t width = matrix().columns;
  const std::size_t together = std::bit_ceil((states + 1) * width);
  const bool interleaves =
      spec_.is_sparse && states > 0 && together <= backend_.widest_interleaved_row();
  if (interleaves) trainable_.row_stride = together;
  const auto next_array = [&] {
    const Matrix shape = matrix();
    return buffers_.emplace_back(backend_.allocate(shape.rows * shape.row_stride)).get();
  };
  trainable_.weights = next_array();
  for (std::size_t place = 0; place < states; ++place) {
    trainable_.states[place] =
        interleaves ? trainable_.weights + (place + 1) * width : next_array();
  }
}

Matrix Parameter::matrix_at(float* first) const {
  const std::size_t rows = spec_.shape[0];
  const std::size_t width = count_ / rows;
  return {first, rows, width, std::max(width, trainable_.row_stride)};
}

UpdateRule Parameter::rule(UpdateStep step) const {
  step.rate_factor *= learning_.rate_multiplier;
  step.is_sparse = spec_.is_sparse;
  return learning_.optimizer->rule(step);
}

void Parameter::adopt_weights(const UpdateStep& next) const {
  if (is_frozen()) return;
  const std::size_t width = matrix().columns;
  std::vector<std::vector<float>> states(learning_.optimizer->states.size());
  const auto adopt_part = [&](const auto& optimizer, std::size_t row, std::size_t count) {
    std::vector<float> values(count);
    weights().download(values, row);
    for (std::size_t place = 0; place < states.size(); ++place) {
      states[place].resize(count);
      state(place).download(states[place], row);
    }
    for (std::size_t i = 0; i < count; ++i) {
      State one{};
      for (std::size_t place = 0; place < states.size(); ++place) one[place] = states[place][i];
      optimizer.adopt(values[i], one);
      for (std::size_t place = 0; place < states.size(); ++place) states[place][i] = one[place];
    }
    for (std::size_t place = 0; place < states.size(); ++place)
      state(place).upload(states[place], row);
  };
  const auto adopt_all = [&]<typename Rule>(const Rule& optimizer) {
    if constexpr (requires { &Rule::adopt; }) {
      for (std::size_t row = 0; row < matrix().rows; row += rows_in_a_part()) {
        adopt_part(optimizer, row, std::min(rows_in_a_part(), matrix().rows - row) * width);
      }
    }
  };
  std::visit(adopt_all, rule(next));
}

GradientPlace Parameter::next_gradient() {
  if (!gradient_) gradient_ = backend_.allocate(count_);
  return {gradient_.get(), std::exchange(has_gradient_, true) ? Write::add : Write::replace};
}

RowGradient Parameter::next_rows(std::size_t count) {
  const std::size_t width = spec_.shape[1];
  if (row_count_ + count > row_capacity_) {
    // With room to spare, since batches of bags differ in size.
    const std::size_t capacity = (row_count_ + count) * 3 / 2;
    auto numbers = backend_.allocate<std::int64_t>(capacity);
    Buffer values = backend_.allocate(capacity * width);
    if (row_count_ > 0) {
      backend_.copy_bytes(row_numbers_.get(), row_count_ * sizeof(std::int64_t), numbers.get());
      backend_.copy_bytes(row_values_.get(), row_count_ * width * sizeof(float), values.get());
    }
    row_numbers_ = std::move(numbers);
    row_values_ = std::move(values);
    row_capacity_ = capacity;
  }
  has_gradient_ = true;
  const std::size_t first = std::exchange(row_count_, row_count_ + count);
  return {row_numbers_.get() + first, row_values_.get() + first * width, count, width};
}

void Parameter::drop_gradient() {
  has_gradient_ = false;
  row_count_ = 0;
}

RowGradient Parameter::gathered_rows() const {
  const std::size_t width = spec_.shape[1];
  return {row_numbers_.get(), row_values_.get(), row_count_, width};
}

std::span<float> Parameter::complete_gradient() {
  if (!spec_.is_table) return {gradient_.get(), count_};
  const RowGradient rows = gathered_rows();
  backend_.merge_rows(rows);
  if (spec_.is_sparse) return {rows.values, rows.count * rows.width};
  const std::span<float> whole(next_gradient().values, count_);
  backend_.fill(0, whole);
  backend_.scatter_rows(rows, whole.data());
  return whole;
}

void Parameter::update(const UpdateStep& step) {
  if (spec_.is_sparse) {
    backend_.update_rows(rule(step), gathered_rows(), trainable_);
  } else {
    backend_.update(rule(step), gradient_.get(), count_, trainable_);
  }
  drop_gradient();
}

}  // namespace headrace::detail
