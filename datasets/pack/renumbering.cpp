#include "datasets/pack/renumbering.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "datasets/common/labels.h"
#include "src/base/core/named.h"

namespace headrace::detail {
namespace {

/// Where the stored classes are bare numbers, as from IDX or Fuel's files, and the options' are
/// names for them and not another order: the first name's number.
std::optional<std::int64_t> first_named_label(const std::vector<std::string>& stored,
                                              const OpenOptions& options, std::string_view name) {
  if (!are_numbers(stored)) return std::nullopt;
  const std::unordered_set<std::string_view> names(options.classes.begin(), options.classes.end());
  const auto is_name = [&](const std::string& number) { return names.contains(number); };
  if (std::ranges::any_of(stored, is_name)) return std::nullopt;
  return first_label_of(options, name);
}

/// For each stored class, its number in `classes`, or their count if it has none.
std::vector<std::size_t> new_numbers(const std::vector<std::string>& stored,
                                     const std::vector<std::string>& classes,
                                     std::optional<std::int64_t> first_label) {
  std::unordered_map<std::string_view, std::size_t> number_of;
  for (const std::string& name : classes) {
    if (!number_of.emplace(name, number_of.size()).second) {
      fail<UsageError>("classes: '{}' is given twice", name);
    }
  }
  std::vector<std::size_t> numbers(stored.size(), classes.size());
  for (std::size_t label = 0; label < stored.size(); ++label) {
    if (first_label) numbers[label] = std::min<std::size_t>(label - *first_label, classes.size());
    if (const auto found = number_of.find(stored[label]); found != number_of.end()) {
      numbers[label] = found->second;
    }
  }
  return numbers;
}

}  // namespace

Renumbering::Renumbering(Catalog& catalog, const OpenOptions& options, std::string name)
    : name_(std::move(name)),
      stored_(std::exchange(catalog.schema.classes, options.classes)),
      first_label_(first_named_label(stored_, options, name_)),
      numbers_(new_numbers(stored_, catalog.schema.classes, first_label_)) {
  const SourceSpec* targets = find_named(catalog.schema.sources, "targets");
  if (targets == nullptr || targets->dtype != DType::int64 || !is_as_small_as_a_label(*targets)) {
    fail<UsageError>("{}: its classes cannot be renumbered, as 'targets' is no class number",
                     name_);
  }
  source_ = targets - catalog.schema.sources.data();
  if (catalog.table) catalog.table->layout.classes = catalog.schema.classes;
  Catalog::Column& column = catalog.columns[source_];
  for (std::size_t index = 0; column.is_inline && index < catalog.size(); ++index) {
    apply(catalog, index,
          std::span(column.values).subspan(index * column.example_bytes, column.example_bytes));
  }
}

void Renumbering::apply(const Catalog& catalog, std::size_t index,
                        std::span<std::uint8_t> labels) const {
  const std::vector<std::string>& classes = catalog.schema.classes;
  for (std::size_t at = 0; at < labels.size(); at += sizeof(std::int64_t)) {
    const auto label = load_little_endian<std::uint64_t>(&labels[at]);
    expect(label < stored_.size(), "a label has no class");
    if (numbers_[label] == classes.size()) {
      const std::vector<std::string_view> known(classes.begin(), classes.end());
      fail<DataError>("{}, example {}: {}", name_, catalog.key(index),
                      unknown_name("class", stored_[label], known));
    }
    store_little_endian<std::uint64_t>(numbers_[label], &labels[at]);
  }
}

}  // namespace headrace::detail
