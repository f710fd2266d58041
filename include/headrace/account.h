#pragma once

#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <optional>
#include <string>
#include <vector>

#include "headrace/dataset.h"

namespace headrace {

/// Files, fields, columns or rows that opening saw and did not read.
struct PassedOver {
  /// A description, as in "12 files named *.txt, such as cat/1.txt".
  std::string what{};
  /// The way to have them read; empty if there is none.
  std::string remedy{};
};

/// What opening understood. What does not apply to the data is empty.
struct Account {
  /// The data's format, as `OpenOptions::format` names it.
  std::string format{};
  /// The split that was opened, and all that the data has.
  std::string split{};
  std::vector<std::string> splits{};
  /// The column, field or array that `targets` come from.
  std::string target{};
  /// The encoding of a table or a list, or of the names in an archive.
  std::string encoding{};
  std::vector<PassedOver> passed_over{};
  /// Where bare numbers were given the names in `OpenOptions::classes`: the first name's number.
  std::optional<std::int64_t> first_label{};
  /// The size of this data set, which for a part is not that of the whole.
  std::size_t examples = 0;
  /// The schema of this data set, with what `declare` has changed.
  Schema schema{};
};

/// How a data set was read. A part has the account of its whole. Where the parts of a join differ,
/// as in their splits, the names are joined with "+".
Account account(const Dataset& dataset);

/// Writes a few lines for people, with names made safe for a terminal.
std::ostream& operator<<(std::ostream& out, const Account& account);

}  // namespace headrace
