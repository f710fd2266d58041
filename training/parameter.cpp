#include "training/parameter.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "headrace/random.h"
#include "src/core/elements.h"

namespace headrace::detail {
namespace {

double draw_from(ParameterSpec::Draw distribution, Random& random) {
  if (distribution == ParameterSpec::Draw::uniform) return 2 * random.uniform() - 1;
  // Box and Muller's transform.
  const double radius = std::sqrt(-2 * std::log(1 - random.uniform()));
  return radius * std::cos(2 * std::numbers::pi * random.uniform());
}

}  // namespace

Parameter::Parameter(ParameterSpec spec, Learning learning, Backend& backend, std::uint64_t seed)
    : spec_(std::move(spec)),
      learning_(std::move(learning)),
      backend_(backend),
      count_(element_count(spec_.shape)),
      weights_(backend.allocate(count_)),
      trainable_{weights_.get()} {
  if (spec_.spread > 0) draw_weights(seed);
  if (is_frozen()) return;
  const std::vector<StateSpec>& states = learning_.optimizer->states;
  for (std::size_t state = 0; state < states.size(); ++state) {
    states_[state] = backend.allocate(count_);
    trainable_.states[state] = states_[state].get();
    const float initial = states[state].initial;
    if (initial != 0) backend.fill(initial, {states_[state].get(), count_});
  }
}

void Parameter::draw_weights(std::uint64_t seed) {
  Random random(seed, "initial " + spec_.name, {});
  // In parts, so that a large table is never held twice.
  std::vector<float> values;
  for (std::size_t first = 0; first < count_; first += values.size()) {
    values.resize(std::min<std::size_t>(count_ - first, 1 << 18));
    for (float& value : values) value = draw_from(spec_.draw, random) * spec_.spread;
    backend_.upload(values, weights_.get() + first);
  }
}

Matrix Parameter::matrix() const {
  return Matrix::row_major(weights_.get(), spec_.shape[0], spec_.shape[1]);
}

UpdateRule Parameter::rule(UpdateStep step) const {
  step.rate_factor *= learning_.rate_multiplier;
  step.is_sparse = spec_.is_sparse;
  return learning_.optimizer->rule(step);
}

Parameter::GradientPlace Parameter::next_gradient() {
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
