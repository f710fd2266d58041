#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "datasets/containers/tar_file.h"

namespace headrace::detail {

/// In the WebDataset convention, the members whose paths agree up to the first dot of the name.
struct Sample {
  std::string key{};
  /// By what follows that dot, in lower case. The sample's picture is under "features", whatever
  /// its format.
  std::map<std::string, const TarMember*> fields{};
};

enum class FieldKind { label, image, array, other };

FieldKind kind_of_member(const TarMember& member);

/// In the order of their first members, which must outlive them.
std::vector<Sample> group_samples(std::span<const TarMember> members);

/// Whether an archive is an ordinary folder of images, and no shard of samples.
bool is_archived_folder(std::span<const TarMember> members);

}  // namespace headrace::detail
