#pragma once

#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "headrace/account.h"
#include "headrace/datasets.h"

namespace headrace::detail {

/// Counts the files that opening does not read, by their extensions.
class UnreadFiles {
 public:
  void add(std::string_view path);

  /// Adds a line for each of the commonest extensions, and one for all the others.
  /// Without a `remedy`, each has its own if such files can be opened.
  void report(Account& account, const std::string& remedy = {}) const;

 private:
  struct Group {
    std::size_t count = 0;
    std::string first;
  };

  std::map<std::string, Group> groups_;
};

/// Adds lines for the folders in `folder`, and for its files but those that are `used`.
void pass_over_rest_of(const std::filesystem::path& folder, std::span<const std::string> used,
                       const OpenOptions& options, Account& account);

/// Adds a line such as "the columns 'age' and 'sex'", unless there are no `names`.
void pass_over(Account& account, std::string_view noun, std::span<const std::string> names,
               std::string remedy);

}  // namespace headrace::detail
