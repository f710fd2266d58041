#pragma once

#include <string>
#include <vector>

namespace headrace {

/// Files, fields, columns or rows that opening saw and did not read.
struct PassedOver {
  /// For people, as in "12 files named *.txt, such as cat/1.txt".
  std::string what{};
  /// The way to have them read; empty if there is none.
  std::string remedy{};
};

/// What opening understood. What does not apply to the data is empty.
struct Account {
  /// As `OpenOptions::format` names it.
  std::string format{};
  /// The split that was opened, and all that the data has.
  std::string split{};
  std::vector<std::string> splits{};
  /// The column, field or array that `targets` come from.
  std::string target{};
  /// Of a table or a list, or of the names in an archive.
  std::string encoding{};
  std::vector<PassedOver> passed_over{};
};

}  // namespace headrace
