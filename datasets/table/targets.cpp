#include "datasets/table/targets.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <map>
#include <set>

#include "headrace/literals.h"
#include "src/base/core/fail.h"
#include "src/base/core/function_ref.h"
#include "src/base/core/suggest.h"
#include "src/base/text/cells.h"
#include "src/base/text/escape.h"
#include "src/base/text/unicode.h"

namespace headrace::detail {
namespace {

constexpr std::size_t most_table_classes = 1 << 16;

using Spelling = std::pair<std::string, LabelSurvey::Use>;

/// Refuses two spellings with one key, unless that is empty.
void refuse_twins(const std::vector<Spelling>& spellings, const ColumnOrigin& origin,
                  FunctionRef<std::string(const std::string&)> key_of) {
  std::map<std::string, const Spelling*> seen;
  for (const Spelling& spelling : spellings) {
    const std::string key = key_of(spelling.first);
    const Spelling& other = *seen.emplace(key, &spelling).first->second;
    if (key.empty() || composed(other.first) == composed(spelling.first)) continue;
    const bool is_rarer = spelling.second.count <= other.second.count;
    const Spelling& rare = is_rarer ? spelling : other;
    origin.refuse(
        rare.second.first_line,
        fmt::format("the label {} is {} elsewhere; spell them alike{}", quoted_cell(rare.first),
                    quoted_cell((is_rarer ? other : spelling).first),
                    origin.note.empty() ? "" : ", or keep them apart with --text-column"));
  }
}

bool is_one_of(std::string_view name, std::initializer_list<std::string_view> names) {
  std::string plain = folded(name);
  std::erase_if(plain, [](char unit) { return unit == ' ' || unit == '_' || unit == '-'; });
  return std::ranges::count(names, plain) > 0;
}

bool is_named_as_class(std::string_view name) {
  return is_one_of(name, {"label", "labels", "class", "classlabel", "category"});
}

/// Finds a class by its name, by its number, or else in spite of letter case and a full stop.
class ClassFinder {
 public:
  ClassFinder(const std::vector<std::string>& classes, bool rounds_ids) : rounds_ids_(rounds_ids) {
    for (std::int64_t label = 0; label < std::ssize(classes); ++label) {
      const std::string& name = classes[label];
      if (!by_name_.emplace(composed(name), label).second) {
        fail<UsageError>("classes: '{}' is given twice", name);
      }
      const auto [found, is_new] = by_loose_name_.emplace(loose_name(name, '.'), label);
      if (!is_new) found->second = std::nullopt;
    }
  }

  std::optional<std::int64_t> find(const std::string& cell, char mark, bool is_text) const {
    // With decimal commas, "1.000" is not the class "1.000".
    const auto named = is_text || mark == '.' ? by_name_.find(composed(cell)) : by_name_.end();
    if (named != by_name_.end()) return named->second;
    const auto loose = by_loose_name_.find(loose_name(cell, mark));
    return loose != by_loose_name_.end() ? loose->second : std::nullopt;
  }

 private:
  std::string loose_name(const std::string& name, char mark) const {
    if (is_long_id(name) && !rounds_ids_) return name;
    const double number = read_number(name).by(mark);
    return std::isnan(number) ? plain_label(name) : number_word(number);
  }

  bool rounds_ids_;
  std::unordered_map<std::string, std::int64_t> by_name_;
  /// The class with each loose name; nothing where several share it.
  std::unordered_map<std::string, std::optional<std::int64_t>> by_loose_name_;
};

}  // namespace

bool is_target_name(std::string_view name) {
  return is_one_of(name, {"label", "labels", "classlabel", "target", "targets"});
}

std::size_t choose_target(std::span<const std::string> names, std::string_view path) {
  const std::size_t last = names.size() - 1;
  const bool has_named = std::ranges::any_of(names, is_target_name);
  const auto is_x = [](const std::string& name) { return is_one_of(name, {"x"}); };
  const bool has_x = std::ranges::any_of(names, is_x);
  std::vector<std::size_t> found;
  for (std::size_t column = 0; column <= last; ++column) {
    // These are as often the names of inputs, and "y" beside "x" is a coordinate.
    const bool is_likely = is_one_of(names[column], {"class", "category", "outcome"}) ||
                           (is_one_of(names[column], {"y"}) && (!has_x || column == last));
    const bool is_last = column == last;
    const bool is_rival = has_named ? is_likely && is_last : is_likely || is_last;
    if (is_rival || is_target_name(names[column])) found.push_back(column);
  }
  if (found.size() == 1) return found[0];
  refuse_rival_targets(path, names[found[0]], names[found.back()]);
}

void refuse_rival_targets(std::string_view path, std::string_view first, std::string_view second) {
  fail<DataError>("{}: the target could be the column {} or {}; say which with target (--target)",
                  path, quoted_cell(first), quoted_cell(second));
}

void LabelSurvey::add(const std::string& cell, std::size_t line) {
  if (has_too_many()) return;
  if (uses_.try_emplace(cell, Use{0, line}).first->second.count++ == 0) bytes_ += cell.size();
}

void LabelSurvey::merge(const LabelSurvey& other) {
  for (const auto& [cell, theirs] : other.uses_) {
    if (has_too_many()) return;
    Use& ours = uses_.try_emplace(cell, Use{0, theirs.first_line}).first->second;
    if (ours.count == 0) bytes_ += cell.size();
    ours = {ours.count + theirs.count, std::min(ours.first_line, theirs.first_line)};
  }
}

bool LabelSurvey::has_too_many() const {
  return uses_.size() > most_table_classes || bytes_ > 4_MiB;
}

std::vector<Spelling> LabelSurvey::spellings() const {
  std::vector<Spelling> sorted(uses_.begin(), uses_.end());
  std::ranges::sort(sorted, {},
                    [](const Spelling& spelling) { return spelling.second.first_line; });
  return sorted;
}

ArrayRecord target_record(const std::byte* stored, const ColumnOrigin& origin) {
  StoredTarget target = 0;
  std::memcpy(&target, stored, sizeof target);
  if (target < 0) origin.refuse(-target, "the label is missing");
  return {stored, {}};
}

TargetReader::TargetReader(const ColumnSurvey& column, const LabelSurvey& labels,
                           const Setting& setting)
    : origin_{setting.path, setting.name.empty() ? "label" : setting.name, "", setting.counts_rows},
      classes_(setting.options.classes) {
  const auto& [path, name, options, known, is_forced_text, marks, counts_rows] = setting;
  if (!name.empty()) {
    const bool hides_na = column.has_na() && !column.is_mostly_numbers();
    origin_.note =
        fmt::format(" (the target is the column {}, which --target chooses{})", quoted_cell(name),
                    hides_na ? "; --usual-missing no makes NA a label" : "");
  }
  const std::optional<char> given_mark = options.table.decimal_mark;
  TableTask task = options.table.task;
  if (known != nullptr) {
    task = known->classes.empty() ? TableTask::regression : TableTask::classes;
    if (classes_.empty()) classes_ = known->classes;
  }
  const bool is_asked = task != TableTask::automatic || !classes_.empty();
  if (task == TableTask::automatic) {
    const bool has_classes = is_asked || is_forced_text || column.is_text(origin_, given_mark) ||
                             column.has_codes() ||
                             (is_named_as_class(name) && !column.has_fractions());
    task = has_classes ? TableTask::classes : TableTask::regression;
  }
  if (task == TableTask::regression) {
    column.expect_numbers(origin_, given_mark, "which is the target of a regression");
    if (known == nullptr || known->version > 1) column.currency(origin_, "");
    classes_.clear();
  } else {
    is_text_ = is_forced_text || !column.are_plain_numbers(given_mark);
  }
  if (!is_text_) mark_ = column.choose_mark(origin_, marks);
  if (task == TableTask::regression) return;
  const bool are_mostly_different = labels.size() > 20 && 2 * labels.size() > column.size();
  if (labels.has_too_many() || (are_mostly_different && !is_asked)) {
    fail<DataError>(
        "{}: there are too many different labels to be classes; choose another target, "
        "or say what it holds with --task {}regression or none{}",
        path, labels.has_too_many() ? "" : "classes, ", origin_.note);
  }
  if (classes_.empty() && is_text_) find_word_classes(column, labels, is_forced_text);
  if (classes_.empty()) find_number_classes(column, labels, is_asked);
  number_labels(labels, !is_text_ || (known != nullptr && known->version == 1));
}

void TargetReader::find_number_classes(const ColumnSurvey& column, const LabelSurvey& labels,
                                       bool is_asked) {
  const std::vector<Spelling> spellings = labels.spellings();
  const auto number_of = [&](const std::string& cell) { return read_number(cell).by(mark_); };
  // "2" and "2.0" are one class, but "1.1" and "1.10", or "20" and "2E1", may be two codes.
  const auto is_exponent = [](const Spelling& spelling) {
    return spelling.first.size() < 8 && spelling.first.find_first_of("eE") != std::string::npos;
  };
  if (column.has_fractions() || std::ranges::any_of(spellings, is_exponent)) {
    refuse_twins(spellings, origin_,
                 [&](const std::string& cell) { return number_word(number_of(cell)); });
  }
  std::map<double, const Spelling*> numbers;
  for (const Spelling& spelling : spellings) numbers.emplace(number_of(spelling.first), &spelling);
  for (const auto& [number, spelling] : numbers) classes_.push_back(number_word(number));
  // A lone negative label often stands for none. As a class it comes last, and moves no other.
  const bool is_binary = classes_.size() == 2 && classes_[1] != "0";
  if (classes_.size() < 2 || is_binary || numbers.lower_bound(0) != std::next(numbers.begin()))
    return;
  std::ranges::rotate(classes_, classes_.begin() + 1);
  if (is_asked) return;
  const auto& [cell, use] = *numbers.begin()->second;
  origin_.refuse(use.first_line,
                 fmt::format("the label {0} could be a class, or stand for none; pass --task "
                             "classes, or else empty those cells, or pass --missing={0}, which "
                             "holds for all columns",
                             cell));
}

void TargetReader::find_word_classes(const ColumnSurvey& column, const LabelSurvey& labels,
                                     bool is_forced) {
  const std::vector<Spelling> spellings = labels.spellings();
  // "Cat" or "cat." beside "cat" is a slip far more often than a class.
  refuse_twins(spellings, origin_, [&](const std::string& cell) {
    return is_forced || is_one_letter(plain_label(cell)) ? "" : plain_label(cell);
  });
  std::set<std::string> names;
  for (const auto& [cell, use] : spellings) {
    const bool is_lone_word = use.count == 1 && std::isnan(read_number(cell).either());
    if (is_lone_word && column.is_mostly_numbers() && !is_forced) {
      origin_.refuse(use.first_line,
                     "expected a number, as most labels are, got " + quoted_cell(cell));
    }
    names.insert(composed(cell));
  }
  classes_.assign(names.begin(), names.end());
}

void TargetReader::number_labels(const LabelSurvey& labels, bool rounds_ids) {
  const ClassFinder finder(classes_, rounds_ids);
  for (const auto& [cell, use] : labels.spellings()) {
    const std::optional<std::int64_t> label = finder.find(cell, mark_, is_text_);
    if (!label) {
      const std::vector<std::string_view> known(classes_.begin(), classes_.end());
      origin_.refuse(use.first_line,
                     printable_text(unknown_name("label", cell.substr(0, 200), known)));
    }
    label_of_[cell] = *label;
  }
}

StoredTarget TargetReader::read(const std::string& cell, std::size_t line) const {
  if (cell.empty()) return -static_cast<StoredTarget>(line);
  if (!classes_.empty()) {
    const auto found = label_of_.find(cell);
    if (found == label_of_.end()) fail_changed(origin_.path);
    return found->second;
  }
  const double number = read_number(cell).by(mark_);
  if (std::isnan(number)) fail_changed(origin_.path);
  if (std::abs(number) > std::numeric_limits<float>::max()) {
    origin_.refuse(line, fmt::format("the target {} is too large for float32", number));
  }
  return std::bit_cast<std::uint32_t>(static_cast<float>(number));
}

void fail_changed(std::string_view path) {
  fail<DataError>("{}: it changed while it was being read", path);
}

}  // namespace headrace::detail
