#pragma once

#include <optional>

#include "datasets/text/table_reader.h"

namespace headrace::detail {

/// Reads a file with a JSON object on each line as a table, whose columns are the objects' keys. A
/// list of names or numbers becomes a cell such as "[cat|dog]".
class JsonLines final : public RowReader {
 public:
  /// Whether the file's first line is an object with an image's path among its values.
  static bool lists_images(const std::filesystem::path& path, const OpenOptions& options);

  /// It reads the file through once, for its keys.
  JsonLines(const std::filesystem::path& path, const OpenOptions& options);

  const std::string& path() const override { return lines_.file.path(); }
  char separator() const override { return ','; }
  std::string encoding() const override { return lines_.file.encoding(); }
  bool read(TableRow& row) override;

  /// Takes the first row.
  TableHeading read_heading();

  /// The keys that are no columns, since they hold objects or lists of lists.
  const std::vector<std::string>& nested_keys() const { return nested_; }

 private:
  struct Lines {
    /// The next that is not blank, until the next call. Nothing at the end, or for one that is too
    /// long if `is_probe`.
    std::optional<std::string_view> next(bool is_probe = false);

    TextFile file;
    std::string text{};
    std::size_t taken = 0;
    std::size_t number = 0;
  };

  Lines lines_;
  std::vector<std::string> columns_;
  std::vector<std::string> nested_;
};

}  // namespace headrace::detail
