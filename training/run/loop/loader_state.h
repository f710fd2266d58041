#pragma once

// What a resumed run reads in a loader's state, and changes in it.

#include <optional>
#include <string>

#include "headrace/run.h"

namespace headrace::detail {

struct OrderSettings {
  /// In decimal digits.
  std::string seed{};
  /// For each rank.
  std::size_t batch_size = 0;
};

/// Nothing for a state that is empty or damaged.
std::optional<OrderSettings> order_settings_in(const std::string& state);

/// If `state` is from another number of ranks, returns it for this stream's global batch size, and
/// warns if that is another.
std::string state_for_ranks(const std::string& state, const DataStream& stream, std::size_t ranks,
                            const OnNotice& on_notice);

}  // namespace headrace::detail
