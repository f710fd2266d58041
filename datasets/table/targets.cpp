#include "datasets/table/targets.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <map>
#include <set>

#include "datasets/text/rows.h"
#include "headrace/literals.h"
#include "src/base/core/fail.h"
#include "src/base/core/suggest.h"
#include "src/base/text/cells.h"
#include "src/base/text/escape.h"
#include "src/base/text/unicode.h"

namespace headrace::detail {
namespace {

constexpr std::size_t most_table_classes = 1 << 16;

using Spelling = std::pair<std::string, LabelSurvey::Use>;

/// "Cat" or "cat." beside "cat" is a slip far more often than a class.
void refuse_misspelt_labels(const std::vector<Spelling>& spellings, std::string_view path) {
  std::map<std::string, const Spelling*> seen;
  for (const Spelling& spelling : spellings) {
    if (is_one_letter(plain_label(spelling.first))) continue;
    const Spelling& other = *seen.emplace(plain_label(spelling.first), &spelling).first->second;
    if (composed(other.first) == composed(spelling.first)) continue;
    const bool is_rarer = spelling.second.count <= other.second.count;
    const Spelling& rare = is_rarer ? spelling : other;
    fail_at_line(
        path, rare.second.first_line,
        fmt::format("the label {} is {} elsewhere; spell them alike", quoted_cell(rare.first),
                    quoted_cell((is_rarer ? other : spelling).first)));
  }
}

bool is_named_as_class(std::string_view name) {
  const std::string plain = folded(name);
  return plain == "label" || plain == "class" || plain == "category";
}

/// Finds a class by its name, by its number, or else in spite of letter case and a full stop.
class ClassFinder {
 public:
  explicit ClassFinder(const std::vector<std::string>& classes) {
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
  static std::string loose_name(const std::string& name, char mark) {
    const double number = read_number(name).by(mark);
    return std::isnan(number) ? plain_label(name) : number_word(number);
  }

  std::unordered_map<std::string, std::int64_t> by_name_;
  /// Nothing, where several classes share it.
  std::unordered_map<std::string, std::optional<std::int64_t>> by_loose_name_;
};

}  // namespace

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

ArrayRecord target_record(const std::byte* stored, std::string_view path) {
  StoredTarget target = 0;
  std::memcpy(&target, stored, sizeof target);
  if (target < 0) fail_at_line(path, -target, "the label is missing");
  return {stored, {}};
}

TargetReader::TargetReader(const ColumnSurvey& column, const LabelSurvey& labels,
                           const Setting& setting)
    : path_(setting.origin.path), classes_(setting.options.classes) {
  const auto& [origin, options, known, is_forced_text, usual_mark, separator] = setting;
  const std::optional<char> given_mark = options.table.decimal_mark;
  TableTask task = options.table.task;
  if (known != nullptr) {
    task = known->classes.empty() ? TableTask::regression : TableTask::classes;
    if (classes_.empty()) classes_ = known->classes;
  }
  is_text_ = is_forced_text || !column.is_all_numbers(given_mark);
  if (task == TableTask::automatic) {
    const bool has_classes = !classes_.empty() || is_forced_text ||
                             column.is_text(origin, given_mark) || column.has_codes() ||
                             (is_named_as_class(origin.name) && !column.has_fractions());
    task = has_classes ? TableTask::classes : TableTask::regression;
  }
  if (task == TableTask::regression) {
    column.expect_numbers(origin, given_mark, "which is the target of a regression");
    is_text_ = false;
    classes_.clear();
  }
  if (!is_text_) mark_ = column.choose_mark(origin, usual_mark, separator);
  if (task == TableTask::regression) return;
  if (labels.has_too_many()) {
    fail<DataError>(
        "{}: the column {} has too many different labels to be classes; choose another target "
        "(--target), or none (--task none)",
        path_, quoted_cell(origin.name));
  }
  if (classes_.empty()) find_classes(is_forced_text ? ColumnSurvey() : column, labels);
  number_labels(labels);
}

void TargetReader::find_classes(const ColumnSurvey& column, const LabelSurvey& labels) {
  const std::vector<Spelling> spellings = labels.spellings();
  if (!is_text_) {
    std::set<double> numbers;
    for (const auto& [cell, use] : spellings) numbers.insert(read_number(cell).by(mark_));
    std::ranges::transform(numbers, std::back_inserter(classes_), number_word);
    return;
  }
  refuse_misspelt_labels(spellings, path_);
  std::set<std::string> names;
  for (const auto& [cell, use] : spellings) {
    if (column.is_mostly_numbers() && use.count == 1 && std::isnan(read_number(cell).either())) {
      fail_at_line(path_, use.first_line,
                   "expected a number, as most labels are, got " + quoted_cell(cell));
    }
    names.insert(composed(cell));
  }
  classes_.assign(names.begin(), names.end());
}

void TargetReader::number_labels(const LabelSurvey& labels) {
  const ClassFinder finder(classes_);
  for (const auto& [cell, use] : labels.spellings()) {
    const std::optional<std::int64_t> label = finder.find(cell, mark_, is_text_);
    if (!label) {
      const std::vector<std::string_view> known(classes_.begin(), classes_.end());
      fail_at_line(path_, use.first_line,
                   printable_text(unknown_name("label", cell.substr(0, 200), known)));
    }
    label_of_[cell] = *label;
  }
}

StoredTarget TargetReader::read(const std::string& cell, std::size_t line) const {
  if (cell.empty()) return -static_cast<StoredTarget>(line);
  if (!classes_.empty()) {
    const auto found = label_of_.find(cell);
    if (found == label_of_.end()) fail_changed(path_);
    return found->second;
  }
  const double number = read_number(cell).by(mark_);
  if (std::isnan(number)) fail_changed(path_);
  if (std::abs(number) > std::numeric_limits<float>::max()) {
    fail_at_line(path_, line, fmt::format("the target {} is too large for float32", number));
  }
  return std::bit_cast<std::uint32_t>(static_cast<float>(number));
}

void fail_changed(std::string_view path) {
  fail<DataError>("{}: it changed while it was being read", path);
}

}  // namespace headrace::detail
