#pragma once

// A state is one flat JSON object. tests/samples has one of each version, and all must still open.
//
//   format, version    "headrace loader state", 2
//   epoch              counted from 0
//   examples           the positions of that epoch that all ranks have passed, bad ones included
//   kept_back          how many of those the ranks have kept back for the last round
//   ranks, global_batch_size, examples_per_epoch, drop_last, random_version
//                      as the stream has them
//   data               the hash of the sampled examples, as 16 hexadecimal digits
//   sources            for each source, the hash of all its values or "-", with spaces between
//   scheme, pipeline   as text. A weighted scheme's has a hash of the weights, and a pipeline's is
//                      cut after 1,000 bytes and ends in a hash
//   seed               as text, since it may need all 64 bits
//
// Version 1 lacks `kept_back` and `sources`, so only the samples are compared. Its ranks kept
// nothing back, so one saved just before a last round may still give some ranks an empty batch.

#include <string>
#include <string_view>

#include "src/loader/state/fingerprint.h"
#include "src/stream/batch_place.h"
#include "src/stream/description.h"

namespace headrace::detail {

/// A loader orders the batches that it works on by their epochs, so it must start far from where
/// their count wraps. Any negative `int` becomes a number past this.
inline constexpr std::uint64_t last_start_epoch = 0xFFFF'FFFF'0000'0000;

std::string write_state(const StreamDescription& stream, const Fingerprint& data, BatchPlace place);

/// Throws `DataError` for text that is no state, and `UsageError` for another run's.
BatchPlace read_state(const StreamDescription& stream, const Fingerprint& data,
                      std::string_view text);

}  // namespace headrace::detail
