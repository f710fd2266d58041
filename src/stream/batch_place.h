#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>

namespace headrace::detail {

/// Which batch of which epoch.
struct BatchPlace {
  std::uint64_t epoch = 0;
  std::size_t index = 0;
  /// For an epoch's last batch, resumed from a run whose ranks kept no examples back for it.
  bool lacks_kept_back = false;

  BatchPlace next(std::size_t batches_per_epoch) const {
    return index + 1 == batches_per_epoch ? BatchPlace{epoch + 1, 0} : BatchPlace{epoch, index + 1};
  }

  auto operator<=>(const BatchPlace&) const = default;
};

}  // namespace headrace::detail
