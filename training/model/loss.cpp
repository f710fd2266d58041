#include "headrace/loss.h"

#include <algorithm>
#include <array>

#include "src/base/core/fail.h"
#include "src/base/core/suggest.h"

namespace headrace {
namespace {

/// In the order of `Loss`'s values.
constexpr auto loss_names = std::to_array<std::string_view>(
    {"cross_entropy", "binary_cross_entropy", "mse", "mae", "mean"});

}  // namespace

Loss parse_loss(std::string_view text) {
  const auto* found = std::ranges::find(loss_names, text);
  if (found == loss_names.end()) throw UsageError(detail::unknown_name("loss", text, loss_names));
  return static_cast<Loss>(found - loss_names.begin());
}

std::string to_string(Loss loss) {
  return std::string(loss_names.at(static_cast<std::size_t>(loss)));
}

}  // namespace headrace
