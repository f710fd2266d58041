#include "training/backend/check/trial.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <limits>
#include <numbers>
#include <utility>

#include "headrace/error.h"

namespace headrace::detail {
namespace check {

void PlainSum::add(double term) {
  value_ += term;
  magnitude_ += std::abs(term);
  ++terms_;
}

Estimate PlainSum::estimate() const {
  // The worst case grows with the terms, but those of random signs stay far below it.
  const double roundings = std::min<std::size_t>(terms_, 30) + 2;
  return {value_, roundings * magnitude_ * std::numeric_limits<float>::epsilon()};
}

double plain_activation(Activation activation, double sum) {
  if (activation == Activation::relu) return std::max(sum, 0.0);
  if (activation == Activation::tanh) return std::tanh(sum);
  if (activation == Activation::sigmoid) return 1 / (1 + std::exp(-sum));
  if (activation == Activation::gelu) return sum * std::erfc(-sum / std::numbers::sqrt2) / 2;
  return sum;
}

KernelCheck Trial::run(std::string_view name, std::string_view ran_on,
                       FunctionRef<void(Trial&)> group) {
  outcome_.name = name;
  outcome_.ran_on = ran_on;
  try {
    group(*this);
  } catch (const Error& error) {
    outcome_.failure = error.what();
  }
  return outcome_;
}

std::vector<float> Trial::noise(std::size_t count, float low, float high) {
  std::vector<float> values(count);
  for (float& value : values) value = low + (high - low) * below(1 << 24) * 0x1p-24F;
  return values;
}

Operand Trial::operand(std::size_t rows, std::size_t columns, std::vector<float> values) {
  const Buffer buffer = backend_.allocate(values.size());
  backend_.upload(values, buffer.get());
  return {std::move(values), buffer, Matrix::row_major(buffer.get(), rows, columns)};
}

Operand Trial::operand(std::size_t rows, std::size_t columns) {
  return operand(rows, columns, noise(rows * columns));
}

std::shared_ptr<std::int64_t> Trial::upload(const std::vector<std::int64_t>& rows) {
  auto numbers = backend_.allocate<std::int64_t>(rows.size());
  backend_.upload_bytes(rows.data(), rows.size() * sizeof(std::int64_t), numbers.get());
  return numbers;
}

void Trial::expect(std::string_view what, const Operand& result, Expected expected) {
  const std::size_t columns = result.matrix.columns;
  std::vector<float> actual(result.values.size());
  backend_.download(result.data(), actual);
  for (std::size_t place = 0; place < actual.size(); ++place) {
    const Estimate estimate = expected(place / columns, place % columns);
    if (!is_first_failure(actual[place], estimate)) continue;
    std::array<char, 128> where{};
    std::snprintf(where.data(), where.size(), " at row %zu, column %zu of %zu x %zu",
                  place / columns, place % columns, result.matrix.rows, columns);
    describe_failure(std::string(what) + where.data(), actual[place], estimate);
  }
}

void Trial::expect(std::string_view what, double actual, Estimate expected) {
  if (is_first_failure(actual, expected)) describe_failure(std::string(what), actual, expected);
}

bool Trial::is_first_failure(double actual, Estimate expected) {
  ++outcome_.values;
  const bool is_near = std::abs(actual - expected.value) <= expected.tolerance;
  return !is_near && outcome_.failure.empty();
}

void Trial::describe_failure(const std::string& what, double actual, Estimate expected) {
  std::array<char, 96> numbers{};
  std::snprintf(numbers.data(), numbers.size(), " is %.9g, not within %.2g of %.9g", actual,
                expected.tolerance, expected.value);
  outcome_.failure = what + numbers.data();
}

}  // namespace check

std::vector<KernelCheck> check_kernels(Backend& backend, CheckSize size, std::string_view ran_on) {
  constexpr auto checks = std::to_array<std::pair<std::string_view, void (*)(check::Trial&)>>({
      {"transfers", check::check_transfers},
      {"dense layers", check::check_products},
      {"activations", check::check_activations},
      {"copies and dropout", check::check_copies},
      {"patches and pooling", check::check_patches},
      {"norms", check::check_norms},
      {"dense layers on grids", check::check_axis_mlps},
      {"losses and metrics", check::check_losses},
      {"embeddings", check::check_embeddings},
      {"merging rows", check::check_merges},
      {"clipping", check::check_clipping},
      {"optimizers", check::check_optimizers},
      {"whole steps", check::check_steps},
  });
  std::vector<KernelCheck> outcomes;
  outcomes.reserve(checks.size());
  for (const auto& [name, group] : checks) {
    outcomes.push_back(check::Trial(backend, size).run(name, ran_on, group));
  }
  return outcomes;
}

}  // namespace headrace::detail
