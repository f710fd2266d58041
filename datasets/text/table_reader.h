#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "datasets/text/rows.h"
#include "datasets/text/text_file.h"
#include "headrace/datasets.h"
#include "src/base/core/function_ref.h"

namespace headrace::detail {

/// The top of a table.
struct TableHeading {
  /// The columns' names. There are no cells if the table has no header.
  TableRow header{};
  TableRow first_row{};

  /// A column's name in the header, or without one "c0", "c1" and so on.
  std::string column_name(std::size_t column) const;
};

/// Gives a text file's rows in turn. Its `DataError`s give the file, the line and the cause.
class RowReader {
 public:
  virtual ~RowReader() = default;

  virtual const std::string& path() const = 0;
  virtual char separator() const = 0;

  /// The file's encoding, which is final once the last row has been read.
  virtual std::string encoding() const = 0;

  /// The next row that is not blank; false at the end.
  virtual bool read(TableRow& row) = 0;

  [[noreturn]] void fail_at(std::size_t line, std::string_view cause) const {
    fail_at_line(path(), line, cause);
  }
};

/// Reads a CSV or TSV file as people save it, in bounded memory.
class TableReader final : public RowReader {
 public:
  /// Without a `separator`, it is guessed from the first rows, and JSON is refused. Of `options`,
  /// the storage, the encoding and `has_quotes` count.
  explicit TableReader(const std::filesystem::path& path, std::optional<char> separator = {},
                       const OpenOptions& options = {});

  const std::string& path() const override { return file_.path(); }
  char separator() const override { return dialect_.separator; }
  const Dialect& dialect() const { return dialect_; }
  std::string encoding() const override { return file_.encoding(); }

  /// For the rows that are still to be read.
  void use_plain_spaces() { dialect_.has_plain_spaces = true; }

  /// Reads up to the first row of data, past titles and notes. Only the caller can tell what data
  /// looks like. Nothing if there is none among the first 100 rows.
  std::optional<TableHeading> read_heading(FunctionRef<bool(const TableRow&)> is_data);

  /// After `read_heading`, each row is as wide as the table.
  bool read(TableRow& row) override;

 private:
  bool read_any(TableRow& row);
  TableRow find_header(std::vector<TableRow> above, const TableRow& first_row) const;
  void fit_to_width(TableRow& row) const;

  TextFile file_;
  std::string text_;
  std::size_t parsed_ = 0;
  bool has_ended_ = false;
  std::size_t next_line_ = 1;
  Dialect dialect_;
  bool doubts_quotes_;
  /// The number of columns, once it is known, and the line that set it.
  std::size_t width_ = 0;
  std::size_t width_line_ = 0;
};

}  // namespace headrace::detail
