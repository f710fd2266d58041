#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "headrace/account.h"
#include "headrace/datasets.h"

namespace headrace::detail {

/// What a name such as "x_train", "trainY" or "mnist-test-labels" says about its array.
struct ArrayName {
  /// "features" or "targets".
  std::string_view source;
  /// Lower is more usual.
  std::size_t rank = 0;
  /// Empty if it names none.
  std::string_view split{};
  /// The words that say neither.
  std::string rest{};
};

/// Nothing, if no word of the name is one for features or targets.
std::optional<ArrayName> parse_array_name(std::string_view name);

/// The names that the labels of the features in the file `name` may have: the usual ones, or the
/// `target`'s if there is one.
std::vector<std::string> likely_label_files(const std::string& name, const std::string& target);

struct ChosenArray {
  /// Its place among the names.
  std::size_t array;
  std::string source;
};

/// A split's features and targets, in that order, as far as it has them under the usual names.
std::vector<ChosenArray> best_arrays(const std::vector<std::string>& names, std::string_view split);

/// Those of the split that is asked for. Empty if none of `names` is one for features. `account`
/// gets the splits.
std::vector<ChosenArray> choose_arrays(const std::filesystem::path& path,
                                       const std::vector<std::string>& names,
                                       const OpenOptions& options, Account& account);

/// Makes the array that the options name the targets, if they name one, in place of any other. The
/// name may lack its split's, so that "age" finds "age_train" and "age_test".
void choose_target(const std::filesystem::path& path, const std::vector<std::string>& names,
                   const OpenOptions& options, std::string_view split,
                   std::vector<ChosenArray>& chosen);

/// Notes the arrays that were not chosen, but for those of the account's other splits.
void pass_over_arrays(const std::vector<std::string>& names, const std::vector<ChosenArray>& chosen,
                      Account& account);

}  // namespace headrace::detail
