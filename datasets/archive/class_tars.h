#pragma once

// Data that comes as a tar archive for each class, as ImageNet's training images do.

#include "datasets/archive/web_dataset.h"

namespace headrace::detail {

/// Where the archives hold only other tar archives, puts their members in their place, each in a
/// folder of its archive's name.
void open_inner_tars(const Shards& shards, ListedShards& listed, const OpenOptions& options);

/// Where each of several archives has only loose images and is named as a class is, puts its
/// members in a folder of that name.
void name_classes_after_tars(const Shards& shards, ListedShards& listed,
                             const OpenOptions& options);

}  // namespace headrace::detail
