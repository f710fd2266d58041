#include "datasets/table/table_rows.h"

#include "datasets/table/stored_table.h"
#include "headrace/literals.h"
#include "src/base/core/access.h"

namespace headrace::detail {
namespace {

constexpr std::size_t cell_bytes = 8;

/// For the distinct cells of all text columns, which share it equally.
constexpr std::size_t most_word_bytes = 64_MiB;
constexpr std::size_t bytes_beside_word = 64;

class TableRows final : public StoredTable {
 public:
  TableRows(const TableReading& reading, const std::string& path, TableFacts facts, RowStore rows)
      : StoredTable(reading.rows, reading.schema(), reading.account, target_origin(reading, path),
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

}  // namespace

std::size_t row_bytes(const TableReading& reading) {
  return cell_bytes * (reading.numbers.size() + reading.texts.size() + (reading.target ? 1 : 0));
}

KeptWords::KeptWords(std::size_t text_columns)
    : limit_(most_word_bytes / std::max<std::size_t>(text_columns, 1)) {}

void KeptWords::add(std::uint64_t key, std::string_view word) {
  if (!wants(key)) return;
  words_.emplace(key, word);
  bytes_ += bytes_beside_word + word.size();
  if (!has_room()) words_ = Words();
}

TableFacts table_facts(const TableReading& reading, std::span<KeptWords> words,
                       const TableOptions& options) {
  TableFacts facts{.layout = reading.layout, .expects_known_words = expects_known_words(options)};
  for (std::size_t text = 0; text < words.size(); ++text) {
    const std::string& name = reading.layout.columns[reading.texts[text].number].name;
    if (words[text].has_room()) facts.words[name] = words[text].take();
  }
  return facts;
}

ColumnOrigin target_origin(const TableReading& reading, const std::string& path) {
  return reading.target ? reading.target->origin() : ColumnOrigin{path, ""};
}

Dataset stored_table(const TableReading& reading, const std::string& path, TableFacts facts,
                     RowStore rows) {
  return Access::make<Dataset>(
      std::make_shared<const TableRows>(reading, path, std::move(facts), std::move(rows)));
}

}  // namespace headrace::detail
