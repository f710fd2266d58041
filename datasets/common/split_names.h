#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace headrace::detail {

/// "train", "valid" or "test" for a name that public data sets give such a split, in any letter
/// case, as "Training", "val", "test1" and "test_set" are; empty for any other name.
std::string_view usual_split_name(std::string_view name);

/// The parts of a name between dashes, underscores, dots and spaces.
std::vector<std::string_view> words_in_name(std::string_view name);

/// A name that has a split's among other words, or before a number or a capital letter.
struct NamedSplit {
  /// As `usual_split_name` gives it; empty if the name has none.
  std::string_view split{};
  /// In lower case: "seg_" for "seg_train", and "2017" for "val2017".
  std::string rest{};
};

NamedSplit parse_split_name(std::string_view name);

/// By the last word that names a split: "t10k-" and "emnist-digits-test-" both give "test".
std::optional<std::string_view> split_in_name(std::string_view name);

}  // namespace headrace::detail
