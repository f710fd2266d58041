#pragma once

#include <optional>
#include <string_view>
#include <vector>

namespace headrace::detail {

/// "train", "valid" or "test" for a name that public data sets give such a split, in any letter
/// case, as "Training", "val", "test1" and "test_set" are; empty for any other name.
std::string_view usual_split_name(std::string_view name);

/// The parts of a name between dashes, underscores, dots and spaces.
std::vector<std::string_view> words_in_name(std::string_view name);

/// By the last word that names a split: "t10k-" and "emnist-digits-test-" both give "test".
std::optional<std::string_view> split_in_name(std::string_view name);

}  // namespace headrace::detail
