#include "training/backend/check/derivatives.h"

#include <cmath>
#include <numeric>

namespace headrace::detail::check {

const Derivatives::Argument& Derivatives::add(const std::string& name, std::size_t rows,
                                              std::size_t columns) {
  const Operand value = trial_.operand(rows, columns);
  const Operand gradient = trial_.operand(rows, columns);
  arguments_.push_back({name,
                        value,
                        gradient,
                        {gradient.data(), write_},
                        Doubles(value.values.begin(), value.values.end())});
  return arguments_.back();
}

void Derivatives::expect(const std::string& operation, const Operand& output, const Operand& from,
                         FunctionRef<Doubles()> function) {
  const Doubles expected = function();
  trial_.expect(operation, output, [&](std::size_t row, std::size_t column) {
    const double value = expected[row * output.matrix.columns + column];
    return Estimate{value, 2e-5 * (1 + std::abs(value))};
  });
  for (Argument& argument : arguments_) {
    const std::size_t size = argument.plain.size();
    const std::vector<float> direction = trial_.noise(size);
    const auto height_at = [&](double distance) {
      for (std::size_t place = 0; place < size; ++place) {
        argument.plain[place] = argument.value.values[place] + distance * direction[place];
      }
      const Doubles values = function();
      return std::inner_product(values.begin(), values.end(), from.values.begin(), 0.0);
    };
    constexpr double reach = 1e-7;
    const double slope = (height_at(reach) - height_at(-reach)) / (2 * reach);
    argument.plain.assign(argument.value.values.begin(), argument.value.values.end());

    std::vector<float> gradient(size);
    trial_.backend().download(argument.gradient.data(), gradient);
    double along = 0;
    double squares = static_cast<double>(from.values.size());
    for (std::size_t place = 0; place < size; ++place) {
      const double own = gradient[place] - kept(write_, argument.gradient.values[place]);
      along += own * direction[place];
      squares += own * own;
    }
    trial_.expect(operation + "'s gradient for " + argument.name, along,
                  {slope, 1e-5 * std::sqrt(squares)});
  }
}

}  // namespace headrace::detail::check
