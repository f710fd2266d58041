#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <unordered_map>

#include "headrace/table_transformers.h"
#include "src/base/core/fail.h"
#include "src/base/text/cells.h"
#include "src/stream/table/layout.h"
#include "transformers/table/id_step.h"

namespace headrace {
namespace detail {
namespace {

constexpr std::int64_t unknown_word_id = 1;
constexpr std::int64_t first_word_id = 2;

/// From cells' keys to ids. Keys are hashes already, so their low bits index an open table.
class WordIds {
 public:
  /// It has room for two keys a word.
  explicit WordIds(std::size_t words) : slots_(std::bit_ceil(4 * words + 1)) {}

  /// False if the key has an id already.
  bool add(std::uint64_t key, std::int64_t id) {
    Slot& slot = slots_[place_of(key)];
    if (slot.key == key) return false;
    slot = {key, id};
    return true;
  }

  std::int64_t operator[](std::uint64_t key) const {
    return key == missing_key ? 0 : slots_[place_of(key)].id;
  }

 private:
  struct Slot {
    std::uint64_t key = missing_key;
    std::int64_t id = unknown_word_id;
  };

  std::size_t place_of(std::uint64_t key) const {
    const std::size_t mask = slots_.size() - 1;
    std::size_t place = key & mask;
    while (slots_[place].key != key && slots_[place].key != missing_key) place = (place + 1) & mask;
    return place;
  }

  std::vector<Slot> slots_;
};

class WordLearner final : public Learner {
 public:
  WordLearner(std::vector<std::string> columns, const Schema& input, const Reader& data,
              VocabularyOptions options)
      : columns_(std::move(columns)),
        places_(place_columns(input, columns_, "vocabulary")),
        data_(data),
        options_(std::move(options)),
        counts_(columns_.size()) {}

  void add(const BatchContents& batch) override {
    for (std::size_t column = 0; column < places_.size(); ++column) {
      const BatchColumn cells(batch.sources, places_[column]);
      for (std::size_t row = 0; row < batch.size; ++row) {
        const std::uint64_t key = cells.key(row);
        if (key == missing_key) continue;
        Count& count = counts_[column][key];
        if (count.times++ > 0) continue;
        if (++words_ > most_counted) refuse(column);
        count.word = places_[column].is_text ? text_of(key, column, batch.indices[row])
                                             : number_word(cells.number(row));
      }
    }
  }

  Transformer fitted() override {
    for (const auto& column : counts_) {
      std::vector<const Count*> kept;
      for (const auto& [key, count] : column) {
        if (count.times >= options_.min_count) kept.push_back(&count);
      }
      std::ranges::sort(kept, [](const Count* left, const Count* right) {
        return std::tie(right->times, left->word) < std::tie(left->times, right->word);
      });
      kept.resize(std::min(kept.size(), options_.max_words));
      std::vector<std::string>& words = options_.words.emplace_back();
      for (const Count* count : kept) words.push_back(count->word);
    }
    return Vocabulary(columns_, options_);
  }

 private:
  static constexpr std::size_t most_counted = 2'000'000;

  struct Count {
    std::size_t times = 0;
    std::string word;
  };

  const std::string& text_of(std::uint64_t key, std::size_t column, std::size_t index) const {
    const TableFacts* facts = data_.table(index);
    if (facts == nullptr) fail<UsageError>("vocabulary: only a table's text can be fitted");
    const auto words = facts->words.find(columns_[column]);
    if (words == facts->words.end()) refuse(column);
    const auto word = words->second.find(key);
    if (word == words->second.end()) {
      fail<UsageError>("vocabulary: an earlier transformer has changed the source 'texts'");
    }
    return word->second;
  }

  [[noreturn]] void refuse(std::size_t column) const {
    fail<UsageError>("vocabulary: the column '{}' has too many different words; use hash_buckets",
                     columns_[column]);
  }

  std::vector<std::string> columns_;
  std::vector<ColumnPlace> places_;
  const Reader& data_;
  VocabularyOptions options_;
  std::vector<std::unordered_map<std::uint64_t, Count>> counts_;
  std::size_t words_ = 0;
};

/// For each of a table's `columns`, the keys of the cells that are not missing, in up to 500 rows
/// from all through it.
std::vector<std::vector<std::uint64_t>> sample_keys(const Reader& data,
                                                    const std::vector<ColumnPlace>& columns) {
  Budget unlimited(std::numeric_limits<std::size_t>::max());
  std::vector<std::vector<std::uint64_t>> keys(columns.size());
  const std::size_t rows = std::min<std::size_t>(data.size(), 500);
  for (std::size_t row = 0; row < rows; ++row) {
    Scratch scratch(unlimited, Use::scratch);
    std::vector<const std::byte*> sources(data.schema().sources.size());
    try {
      for (std::size_t column = 0; column < columns.size(); ++column) {
        const ColumnPlace& place = columns[column];
        const std::byte*& cells = sources[place.source];
        if (cells == nullptr) {
          const Record record = data.fetch_whole(row * data.size() / rows, place.source, scratch);
          cells = std::get<ArrayRecord>(record).data;
        }
        const std::uint64_t key = BatchColumn(cells, place).key(0);
        if (key != missing_key) keys[column].push_back(key);
      }
    } catch (const DataError&) {
      continue;  // The loader reports a bad example, as its options say.
    }
  }
  return keys;
}

class VocabularyStep final : public IdStep {
 public:
  static OptionTable table(std::vector<std::string>& names, VocabularyOptions& options) {
    const bool has_words = !options.words.empty();
    return {
        Option("columns", names, "Left empty, all that hold text.").leading(),
        Option("min_count", options.min_count, "`fit` keeps only the words that come this often.")
            .left_out_if(has_words),
        Option("max_words", options.max_words,
               "`fit` keeps at most this many of the commonest words.")
            .left_out_if(has_words),
        Option("words", options.words, "Learnt: for each column, in the order of their ids."),
        into_option(options.into)};
  }

  VocabularyStep(const std::vector<std::string>& names, const VocabularyOptions& options)
      : IdStep("vocabulary", names, options.into), options_(options) {
    expect_count(options.min_count, "min_count", 1);
    expect_count(options.max_words, "max_words", 1);
    expect_one_for_each_column(options.words.size(), "a list of words");
    for (std::size_t column = 0; column < options.words.size(); ++column) {
      const std::vector<std::string>& words = options.words[column];
      add_id_column(names[column], first_word_id + words.size());
      WordIds& ids = ids_.emplace_back(words.size());
      std::int64_t id = first_word_id;
      for (const std::string& word : words) {
        if (!ids.add(text_key(usual_spelling(word)), id)) {
          fail<UsageError>("vocabulary: '{}' is given twice for '{}'", word, names[column]);
        }
        // The column's type is not known yet.
        const double number = read_number(word).by_point;
        if (!std::isnan(number)) ids.add(number_key(number), id);
        ++id;
      }
    }
  }

  bool is_fitted() const override { return !ids_.empty(); }

  std::unique_ptr<Learner> learner(const Schema& input, const Reader& data) const override {
    return std::make_unique<WordLearner>(columns_or_all(input, true), input, data, options_);
  }

  void check_data(const Reader& data) const override {
    const TableFacts* facts = data.size() > 0 ? data.table(0) : nullptr;
    if (facts == nullptr || !facts->expects_known_words) return;
    const auto keys = sample_keys(data, place_columns(data.schema(), columns(), name()));
    for (std::size_t column = 0; column < keys.size(); ++column) {
      const auto is_known = [&](std::uint64_t key) { return ids_[column][key] != unknown_word_id; };
      const std::size_t known = std::ranges::count_if(keys[column], is_known);
      const std::size_t count = keys[column].size();
      if (count < 20 || 10 * known > count || options_.words[column].empty()) continue;
      fail<DataError>(
          "{}: the vocabulary knows the words of only {} of {} cells in the column {}; "
          "spell them as the training data does, as in {}, or accept that with "
          "allow_unknown_words (--allow-unknown-words)",
          table_path(data), known, count, quoted_cell(columns()[column]),
          quoted_cell(options_.words[column][0]));
    }
  }

 private:
  void write(const std::vector<Source>& sources, const BatchCall& call,
             const std::vector<IdWriter>& ids) const override {
    const std::vector<BatchColumn> all = cells_of(sources, call);
    for (std::size_t column = 0; column < all.size(); ++column) {
      const BatchColumn cells = all[column];
      for (std::size_t row = 0; row < call.rows; ++row) {
        ids[column].set(row, ids_[column][cells.key(row)]);
      }
    }
  }

  VocabularyOptions options_;
  std::vector<WordIds> ids_;
};

}  // namespace

Declaration declare_vocabulary() {
  return declare<VocabularyStep>(
      {.class_name = "Vocabulary",
       .group = Group::tables,
       .summary = "Adds an id for the word in each column.",
       .details =
           "The id is 0 for a missing cell, 1 for an unknown word, or else 2 plus the word's "
           "place. Each column's ids are moved past those that the source has already. `fit` "
           "learns the words, the commonest first. Numbers count as words too.",
       .example = "vocabulary([job, country], min_count=2)"});
}

}  // namespace detail

Vocabulary::Vocabulary(const std::vector<std::string>& columns, const VocabularyOptions& options)
    : Transformer(detail::make_operation<detail::VocabularyStep>(columns, options)) {}

}  // namespace headrace
