// Chooses what to make of each of a table's columns.

#include <algorithm>
#include <array>
#include <ostream>

#include <fmt/format.h>

#include "headrace/table_transformers.h"
#include "headrace/tables.h"
#include "src/base/core/access.h"
#include "src/base/core/fail.h"
#include "src/base/core/strings.h"
#include "src/base/text/escape.h"
#include "src/stream/reader.h"
#include "src/stream/table/column_stats.h"
#include "src/stream/table/layout.h"
#include "transformers/table/table_step.h"

namespace headrace {
namespace detail {
namespace {

enum class ColumnUse { target, empty, constant, id, free_text, number, category, hashed };

constexpr std::array<std::string_view, 8> column_use_names = {"target",
                                                              "left out, as empty",
                                                              "left out, as constant",
                                                              "left out, as an id",
                                                              "left out, as names or free text",
                                                              "standardized",
                                                              "vocabulary",
                                                              "hashed"};

constexpr std::size_t largest_vocabulary = 10'000;
constexpr std::size_t buckets_for_hashing = 1 << 16;

/// Past these, a table is more likely pixels or measurements than a set of attributes.
constexpr std::size_t most_bucketized_columns = 64;
constexpr std::size_t most_crosses = 8;

/// A bucket or a cell of a cross that fewer rows share would only learn their noise.
constexpr std::size_t rows_for_each_id = 100;

bool is_named_as_id(std::string_view name) {
  const std::string lower = lower_case(name);
  for (const std::string_view whole : {"id", "index", "idx", "row", "unnamed: 0"}) {
    if (lower == whole) return true;
  }
  for (const std::string_view end : {"_id", " id", "-id", ".id"}) {
    if (lower.ends_with(end)) return true;
  }
  // As in "PassengerId" and "userID", but not "VALID".
  const char before = name.size() > 2 ? name[name.size() - 3] : ' ';
  return (name.ends_with("Id") || name.ends_with("ID")) && before >= 'a' && before <= 'z';
}

ColumnUse use_of(const ColumnStats& column, bool is_first, const TableFacts& facts) {
  const ColumnReport& report = column.report;
  if (report.is_target) return ColumnUse::target;
  if (column.present == 0) return ColumnUse::empty;
  // Whether it is missing may tell something, and standardized it would be 0 either way.
  if (report.distinct == 1) return report.missing == 0 ? ColumnUse::constant : ColumnUse::category;
  const bool is_unique = report.distinct == column.counted;
  const bool is_sparse =
      is_unique || (report.distinct > 20 && 2 * report.distinct > column.counted);
  const bool is_id = is_named_as_id(report.name) && (report.is_text || column.is_whole);
  if (is_id && is_sparse) return ColumnUse::id;
  if (report.is_text && is_sparse) return ColumnUse::free_text;
  if (report.is_text || is_id) {
    const bool has_words = !report.is_text || facts.words.contains(report.name);
    const bool is_small = !report.has_more && report.distinct <= largest_vocabulary;
    return has_words && is_small ? ColumnUse::category : ColumnUse::hashed;
  }
  if (is_first && facts.layout.columns[0].is_date) return ColumnUse::number;
  // Row numbers come first, and still fill much of their range when some rows are held out.
  // Those of a shuffled table have no name.
  const bool is_in_order = column.is_rising || report.name == "c0";
  const bool counts_rows = is_first && is_in_order && column.is_whole && is_unique &&
                           column.present >= 20 &&
                           *report.largest - *report.smallest < 3.0 * column.present;
  return counts_rows ? ColumnUse::id : ColumnUse::number;
}

class PreprocessingChoice {
 public:
  PreprocessingChoice(const Dataset& train, const TableFacts& facts)
      : train_(train), columns_(measure_columns(train)) {
    for (const ColumnStats& column : columns_)
      uses_.push_back(use_of(column, uses_.empty(), facts));
    // Numbers that count up are the x of a curve, if there is nothing else to learn from.
    if (!uses_.empty() && uses_[0] == ColumnUse::id && !columns_[0].report.is_text &&
        !has_input()) {
      uses_[0] = ColumnUse::number;
    }
    if (!facts.layout.is_libsvm() && !has_input()) refuse();
  }

  Preprocessing choose() const {
    Preprocessing chosen;
    Pipeline& pipeline = chosen.pipeline;
    const std::vector<std::string> numbers = names_of(ColumnUse::number);
    const std::size_t buckets = std::min<std::size_t>(train_.size() / rows_for_each_id, 16);
    const bool has_buckets = buckets >= 4 && numbers.size() <= most_bucketized_columns;
    if (!numbers.empty()) pipeline |= Standardize(numbers);
    if (const auto names = names_of(ColumnUse::category); !names.empty()) {
      // Words that come once train the id that unknown words will get.
      pipeline |= Vocabulary(names, {.min_count = 2});
    }
    if (const auto names = names_of(ColumnUse::hashed); !names.empty()) {
      pipeline |= HashBuckets(names, buckets_for_hashing);
    }
    if (!numbers.empty() && has_buckets) pipeline |= Bucketize(numbers, {.buckets = buckets});
    pipeline |= crosses();
    const Schema& schema = train_.schema();
    if (schema.contains("targets") && schema.classes.empty()) pipeline |= StandardizeTargets();

    for (std::size_t column = 0; column < columns_.size(); ++column) {
      std::string use(column_use_names[static_cast<std::size_t>(uses_[column])]);
      if (uses_[column] == ColumnUse::number && has_buckets) use += " and bucketized";
      if (uses_[column] == ColumnUse::target) use += task_text();
      chosen.columns.push_back({columns_[column].report.name, use});
    }
    return chosen;
  }

 private:
  bool has_input() const {
    return std::ranges::any_of(uses_, [](ColumnUse use) { return use >= ColumnUse::number; });
  }

  [[noreturn]] void refuse() const {
    fail<DataError>(
        "{}: no column is of use for training, as each is the target, empty, constant, an id or "
        "free text; name the columns in a pipeline",
        table_path(*Access::impl(train_)));
  }

  std::vector<std::string> names_of(ColumnUse use) const {
    std::vector<std::string> names;
    for (std::size_t column = 0; column < columns_.size(); ++column) {
      if (uses_[column] == use) names.push_back(columns_[column].report.name);
    }
    return names;
  }

  std::string task_text() const {
    const std::size_t classes = train_.schema().classes.size();
    return classes == 0 ? ", for regression" : fmt::format(", with {} classes", classes);
  }

  /// The pairs of categories with the most combinations that the rows can fill.
  Pipeline crosses() const {
    struct Pair {
      std::size_t combinations;
      std::array<const ColumnReport*, 2> columns;
    };
    std::vector<const ColumnReport*> categories;
    for (std::size_t column = 0; column < columns_.size() && categories.size() < 64; ++column) {
      if (uses_[column] == ColumnUse::category) categories.push_back(&columns_[column].report);
    }
    std::vector<Pair> pairs;
    for (auto first = categories.begin(); first != categories.end(); ++first) {
      for (auto second = first + 1; second != categories.end(); ++second) {
        const std::size_t combinations = (*first)->distinct * (*second)->distinct;
        if (combinations * rows_for_each_id > train_.size()) continue;
        pairs.push_back({combinations, {*first, *second}});
      }
    }
    std::ranges::stable_sort(pairs, std::greater(), &Pair::combinations);
    pairs.resize(std::min(pairs.size(), most_crosses));
    Pipeline pipeline;
    for (const auto& [combinations, columns] : pairs) {
      const std::size_t buckets = std::max<std::size_t>(8 * combinations, 1000);  // Few collide.
      pipeline |= Cross({columns[0]->name, columns[1]->name}, buckets);
    }
    return pipeline;
  }

  const Dataset& train_;
  std::vector<ColumnStats> columns_;
  std::vector<ColumnUse> uses_;
};

}  // namespace
}  // namespace detail

Preprocessing choose_preprocessing(const Dataset& train) {
  const detail::TableFacts* facts =
      train.size() > 0 ? detail::Access::impl(train)->table(0) : nullptr;
  if (facts == nullptr) detail::fail<UsageError>("choose_preprocessing: expected a table's rows");
  return detail::PreprocessingChoice(train, *facts).choose();
}

std::ostream& operator<<(std::ostream& out, const Preprocessing& preprocessing) {
  constexpr std::size_t most_named = 30;
  std::vector<std::string_view> uses;
  for (const ColumnChoice& column : preprocessing.columns) {
    if (std::ranges::count(uses, column.use) == 0) uses.push_back(column.use);
  }
  for (const std::string_view use : uses) {
    out << use << ':';
    std::size_t count = 0;
    for (const ColumnChoice& column : preprocessing.columns) {
      if (column.use != use || ++count > most_named) continue;
      out << (count > 1 ? ", " : " ") << detail::printable_text(column.name);
    }
    if (count > most_named) out << " and " << count - most_named << " more";
    out << '\n';
  }
  return out;
}

}  // namespace headrace
