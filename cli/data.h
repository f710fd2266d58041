#pragma once

#include "commands.h"

namespace headrace::cli {

/// The split and subset that the flags name.
Dataset open_data(const DataFlags& flags);

/// Shuffled, by blocks if the flags say so.
Scheme shuffled_scheme(const DataFlags& flags);

/// The flags' data and pipeline, batched by `scheme`.
DataStream open_stream(const DataFlags& flags, const Scheme& scheme);

}  // namespace headrace::cli
