#include "training/optimizers/rule.h"

#include <limits>

#include "src/core/fail.h"
#include "src/text/calls.h"

namespace headrace::detail {

void check_not_negative(std::string_view optimizer, std::string_view option, double value) {
  if (value >= 0 && value <= std::numeric_limits<float>::max()) return;
  fail<UsageError>("{}: {} must be at least 0 and fit a float32, not {}", optimizer, option, value);
}

void check_fraction(std::string_view optimizer, std::string_view option, double value) {
  if (value >= 0 && value < 1) return;
  fail<UsageError>("{}: {} must be at least 0 and less than 1, not {}", optimizer, option, value);
}

void add_argument(std::vector<std::string>& arguments, std::string_view option, double value,
                  double usual) {
  if (value != usual) arguments.push_back(fmt::format("{}={}", option, number_text(value)));
}

}  // namespace headrace::detail
