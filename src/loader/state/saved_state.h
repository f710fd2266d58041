#pragma once

// docs/sharding-and-resume.md specifies the format.

#include <cstdint>
#include <string>
#include <string_view>

#include "src/stream/batch_place.h"
#include "src/stream/description.h"

namespace headrace::detail {

/// `data` is the data set's fingerprint.
std::string write_state(const StreamDescription& stream, std::uint64_t data, BatchPlace place);

/// Throws `DataError` for text that is no state, and `UsageError` for another run's.
BatchPlace read_state(const StreamDescription& stream, std::uint64_t data, std::string_view text);

}  // namespace headrace::detail
