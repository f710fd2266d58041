#pragma once

// docs/sharding-and-resume.md specifies the format.

#include <string>
#include <string_view>

#include "src/loader/state/fingerprint.h"
#include "src/stream/batch_place.h"
#include "src/stream/description.h"

namespace headrace::detail {

std::string write_state(const StreamDescription& stream, const Fingerprint& data, BatchPlace place);

/// Throws `DataError` for text that is no state, and `UsageError` for another run's.
BatchPlace read_state(const StreamDescription& stream, const Fingerprint& data,
                      std::string_view text);

}  // namespace headrace::detail
