// A CSV or TSV file. A first pass finds the types, and a second stores the rows.

#include <algorithm>
#include <bit>
#include <cmath>

#include "datasets/common/files.h"
#include "datasets/table/table_options.h"
#include "datasets/table/table_rows.h"
#include "datasets/text/table_reader.h"
#include "headrace/datasets.h"
#include "headrace/tables.h"
#include "src/base/core/fail.h"
#include "src/base/text/cells.h"
#include "src/stream/table/batch_columns.h"
#include "src/system/machine/cores.h"

namespace headrace {
namespace detail {
namespace {

class TableConversion {
 public:
  TableConversion(const TableFrame& frame, const TableReading& reading, const TableOptions& options)
      : frame_(frame),
        reading_(reading),
        options_(options),
        store_(reading.rows * row_bytes(reading), row_bytes(reading), options.memory_limit,
               frame.path),
        words_(reading.texts.size(), KeptWords(reading.texts.size())) {}

  Dataset run(const BlockParser& parser) {
    std::vector<Part> parts(parser.slots());
    const auto parse = [&](std::size_t slot, const TextBlock& block) {
      parts[slot].new_words.resize(words_.size());
      frame_.for_each_row(block, [&](const TableRow& row) { convert(row, parts[slot]); });
    };
    parser.run(parse, [&](std::size_t slot) { gather(parts[slot]); });
    store_.expect_whole();
    return stored_table(reading_, frame_.path, table_facts(reading_, words_, options_),
                        std::move(store_));
  }

 private:
  /// What one block gives.
  struct Part {
    std::vector<std::uint64_t> cells;
    std::vector<Words> new_words;
  };

  void convert(const TableRow& row, Part& part) const {
    const auto is_absent = [&](const TableReading::Column& column) {
      return reading_.layout.is_missing(row.cells[column.cell], column.has_na_word);
    };
    for (const TableReading::Column& column : reading_.numbers) {
      const double number =
          is_absent(column) ? no_number : value_of(row.cells[column.cell], column);
      part.cells.push_back(std::bit_cast<std::uint64_t>(number));
    }
    for (std::size_t text = 0; text < words_.size(); ++text) {
      const TableReading::Column& column = reading_.texts[text];
      part.cells.push_back(is_absent(column) ? missing_key
                                             : key_of(row.cells[column.cell], text, part));
    }
    if (!reading_.target) return;
    const TableReading::Column& column = reading_.target_column;
    part.cells.push_back(
        reading_.target->read(is_absent(column) ? "" : row.cells[column.cell], row.first_line));
  }

  double value_of(const std::string& cell, const TableReading::Column& column) const {
    const double value = column.number_in(cell);
    if (std::isnan(value)) fail_changed(frame_.path);
    return value;
  }

  std::uint64_t key_of(const std::string& cell, std::size_t text, Part& part) const {
    const std::string unusual = is_usually_spelt(cell) ? "" : usual_spelling(cell);
    const std::string& word = unusual.empty() ? cell : unusual;
    const std::uint64_t key = text_key(word);
    if (words_[text].wants(key)) part.new_words[text].try_emplace(key, word);
    return key;
  }

  void gather(Part& part) {
    store_.append(std::as_bytes(std::span(part.cells)));
    part.cells.clear();
    for (std::size_t text = 0; text < words_.size(); ++text) {
      for (const auto& [key, word] : part.new_words[text]) words_[text].add(key, word);
      part.new_words[text].clear();
    }
  }

  const TableFrame& frame_;
  const TableReading& reading_;
  const TableOptions& options_;
  RowStore store_;
  /// One for each text column. Only `gather` changes them, and no block is parsed meanwhile.
  std::vector<KeptWords> words_;
};

Dataset open_table(const std::filesystem::path& path, OpenOptions options) {
  const std::optional<TableLayout> layout = known_layout(path, options, false);
  const TableLayout* known = layout ? &*layout : nullptr;
  if (layout) read_cells_alike(*layout, options.table);
  TableFrame frame = find_frame(path, options, known);
  // Each worker keeps a survey of every column.
  const std::size_t most_workers = 1 + 100'000 / frame.names.size();
  const std::size_t workers = options.table.workers > 0 ? options.table.workers : available_cores();
  const auto quoting =
      frame.dialect.has_quotes ? std::optional(frame.dialect.separator) : std::nullopt;
  const BlockParser parser(path, options, quoting, std::min(workers, most_workers));
  const auto survey = [&](TableLayout& found, const CellNumbers& cells) {
    return survey_table(frame, parser, found, cells, options.table, known != nullptr);
  };
  const TableReading reading = choose_reading(frame, survey, options, known);
  return TableConversion(frame, reading, options.table).run(parser);
}

bool is_called_table(const std::filesystem::path& path) {
  const std::string name = path.extension() == ".gz" ? path.stem() : path.filename();
  return has_extension(name, ".csv") || has_extension(name, ".tsv");
}

/// Whether two of its first rows have several cells.
bool looks_like_table(const std::filesystem::path& path, const OpenOptions& options) {
  TableReader table(path, std::nullopt, options);
  std::size_t wide_rows = 0;
  TableRow row;
  for (int rows = 0; rows < 100 && wide_rows < 2 && table.read(row); ++rows) {
    if (row.cells.size() > 1) ++wide_rows;
  }
  return wide_rows == 2;
}

}  // namespace

std::optional<Dataset> try_open_table(const std::filesystem::path& path,
                                      const OpenOptions& options) {
  if (!is_text_file(path, options)) {
    if (!is_called_table(path) || !is_file(path, options)) return std::nullopt;
    fail<DataError>(
        "{}: it is not text; unpack it, or if it is UTF-16 without a byte-order mark, "
        "say so with encoding (--encoding UTF-16LE or UTF-16BE)",
        path.native());
  }
  const bool is_expected = !options.table.layout.empty() || options.table.separator;
  if (!is_expected && !is_called_table(path) && !looks_like_table(path, options)) return {};
  return open_table(path, options);
}

}  // namespace detail

TableDataset::TableDataset(const std::filesystem::path& file, const OpenOptions& options)
    : Dataset(detail::open_located(file, options, detail::open_table)) {}

}  // namespace headrace
