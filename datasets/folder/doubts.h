#pragma once

#include "datasets/folder/listing.h"

namespace headrace::detail {

/// For a listing whose folders gave its labels. Where they could as well be splits, shards or the
/// two halves of pairs, a `DataError` says why, and gives the option for each reading.
void expect_folders_to_be_classes(const Listing& listing);

}  // namespace headrace::detail
