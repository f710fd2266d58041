#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

#include "datasets/annotated/pairing.h"

namespace headrace::detail {

/// The numbers of the pictures in the split that `options` asks for, by their folders or by lists
/// such as "train.txt". It starts the account, and adds the pictures of no split to
/// `paired.others`.
std::vector<std::size_t> pictures_of_split(const std::filesystem::path& folder,
                                           PairedFolder& paired, const AnnotationSet& set,
                                           std::string_view format, const OpenOptions& options,
                                           Account& account);

}  // namespace headrace::detail
