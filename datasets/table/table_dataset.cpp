// A CSV or TSV file. A first pass finds the types, and a second stores rows of one width: eight
// bytes for each number, then for each text's key, and then for the target.

#include <algorithm>
#include <bit>
#include <cmath>

#include "datasets/common/files.h"
#include "datasets/table/reading.h"
#include "datasets/table/stored_table.h"
#include "datasets/table/table_options.h"
#include "datasets/text/table_reader.h"
#include "headrace/datasets.h"
#include "headrace/tables.h"
#include "src/base/core/access.h"
#include "src/base/core/fail.h"
#include "src/base/text/dates.h"
#include "src/stream/table/batch_columns.h"
#include "src/system/machine/cores.h"

namespace headrace {
namespace detail {
namespace {

constexpr std::size_t cell_bytes = 8;

/// For the distinct cells of all text columns, which share it equally.
constexpr std::size_t most_word_bytes = 64_MiB;
constexpr std::size_t bytes_beside_word = 64;

std::size_t row_bytes(const TableReading& reading) {
  return cell_bytes * (reading.numbers.size() + reading.texts.size() + (reading.target ? 1 : 0));
}

class TableRows final : public StoredTable {
 public:
  TableRows(const TableReading& reading, const std::string& path, TableFacts facts, RowStore rows)
      : StoredTable(reading.rows, reading.schema(), reading.account,
                    reading.target ? reading.target->origin() : ColumnOrigin{path, ""},
                    std::move(facts), std::move(rows)) {
    for (const SourceSpec& spec : schema().sources) {
      starts_.push_back(starts_.back() + byte_count(DType::int64, spec.shape));
    }
  }

  Record fetch(std::size_t index, std::size_t source, const Fetch& fetch) const override {
    const auto cells = rows().read(index * starts_.back() + starts_[source],
                                   starts_[source + 1] - starts_[source], fetch);
    if (!cells) return Pending{};
    const Shape& shape = schema().sources[source].shape;
    return shape.empty() ? target_record(*cells, target()) : ArrayRecord{*cells, shape};
  }

  void prefetch(std::size_t index, std::size_t source) const override {
    rows().prefetch(index * starts_.back() + starts_[source]);
  }

  std::optional<Extent> extent(std::size_t index) const override {
    return rows().extent(index * starts_.back(), starts_.back());
  }

 private:
  /// Where each source starts in a row, and where the row ends.
  std::vector<std::size_t> starts_ = {0};
};

class TableConversion {
 public:
  TableConversion(const TableFrame& frame, const TableReading& reading, const TableOptions& options)
      : frame_(frame),
        reading_(reading),
        expects_known_words_(expects_known_words(options)),
        store_(reading.rows * row_bytes(reading), row_bytes(reading), options.memory_limit,
               frame.path),
        words_(reading.texts.size()) {}

  Dataset run(const BlockParser& parser) {
    std::vector<Part> parts(parser.slots());
    const auto parse = [&](std::size_t slot, const TextBlock& block) {
      parts[slot].new_words.resize(words_.size());
      frame_.for_each_row(block, [&](const TableRow& row) { convert(row, parts[slot]); });
    };
    parser.run(parse, [&](std::size_t slot) { gather(parts[slot]); });
    store_.expect_whole();
    TableFacts facts{.layout = reading_.layout, .expects_known_words = expects_known_words_};
    for (std::size_t text = 0; text < words_.size(); ++text) {
      const std::string& name = reading_.layout.columns[reading_.texts[text].number].name;
      if (has_room(words_[text])) facts.words[name] = std::move(words_[text].words);
    }
    return Access::make<Dataset>(std::make_shared<const TableRows>(
        reading_, frame_.path, std::move(facts), std::move(store_)));
  }

 private:
  /// What one block gives.
  struct Part {
    std::vector<std::uint64_t> cells;
    std::vector<Words> new_words;
  };

  struct KeptWords {
    Words words;
    std::size_t bytes = 0;
  };

  bool has_room(const KeptWords& kept) const {
    return kept.bytes <= most_word_bytes / words_.size();
  }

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
    const double value = column.is_date ? read_date(cell).by(column.is_day_first)
                                        : read_number(cell).by(column.decimal_mark);
    if (std::isnan(value)) fail_changed(frame_.path);
    return value;
  }

  std::uint64_t key_of(const std::string& cell, std::size_t text, Part& part) const {
    const std::string unusual = is_usually_spelt(cell) ? "" : usual_spelling(cell);
    const std::string& word = unusual.empty() ? cell : unusual;
    const std::uint64_t key = text_key(word);
    if (has_room(words_[text]) && !words_[text].words.contains(key)) {
      part.new_words[text].try_emplace(key, word);
    }
    return key;
  }

  void gather(Part& part) {
    store_.append(std::as_bytes(std::span(part.cells)));
    part.cells.clear();
    for (std::size_t text = 0; text < words_.size(); ++text) {
      KeptWords& kept = words_[text];
      for (const auto& [key, word] : part.new_words[text]) {
        if (kept.words.try_emplace(key, word).second) kept.bytes += bytes_beside_word + word.size();
      }
      part.new_words[text].clear();
      if (!has_room(kept)) kept.words = Words();
    }
  }

  const TableFrame& frame_;
  const TableReading& reading_;
  bool expects_known_words_;
  RowStore store_;
  /// One for each text column. Only `gather` changes them, and no block is parsed meanwhile.
  std::vector<KeptWords> words_;
};

Dataset open_table(const std::filesystem::path& path, OpenOptions options) {
  const std::optional<TableLayout> layout = known_layout(path, options, false);
  const TableLayout* known = layout ? &*layout : nullptr;
  if (layout) {
    if (!options.table.has_quotes) options.table.has_quotes = layout->has_quotes;
    std::vector<std::string>& missing = options.table.missing;
    for (const std::string& mark : layout->missing) {
      if (std::ranges::count(missing, mark) == 0) missing.push_back(mark);
    }
  }
  TableFrame frame = find_frame(path, options, known);
  // Each worker keeps a survey of every column.
  const std::size_t most_workers = 1 + 100'000 / frame.names.size();
  const std::size_t workers = options.table.workers > 0 ? options.table.workers : available_cores();
  const auto quoting =
      frame.dialect.has_quotes ? std::optional(frame.dialect.separator) : std::nullopt;
  const BlockParser parser(path, options, quoting, std::min(workers, most_workers));
  const TableReading reading = choose_reading(frame, parser, options, known);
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
