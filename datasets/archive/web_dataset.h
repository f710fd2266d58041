#pragma once

#include <memory>
#include <string>
#include <vector>

#include "datasets/archive/shard_listing.h"

namespace headrace::detail {

/// The members of the first shards.
using ListedShards = std::vector<std::vector<TarMember>>;

/// Reads the shards' samples as examples. The sources are the images, arrays and labels, and the
/// bytes of `extra_fields`. `listed` is what `lister` has given so far.
Dataset open_web_dataset(ShardLister& lister, const ListedShards& listed,
                         const OpenOptions& options, const std::vector<std::string>& extra_fields,
                         Account account);

}  // namespace headrace::detail
