#include "datasets/list/listed_tags.h"

#include <algorithm>
#include <set>

#include "datasets/common/tags.h"
#include "datasets/common/text_labels.h"

namespace headrace::detail {
namespace {

/// The source `targets` for tags. It keeps only the ones, since there may be thousands of classes.
class TagColumn final : public Column {
 public:
  TagColumn(const Labels& tags, std::vector<std::size_t> starts)
      : Column({.name = "targets",
                .dtype = DType::float32,
                .shape = {std::ssize(tags.classes)},
                .kind = SourceKind::label}),
        tags_(tags.values),
        starts_(std::move(starts)) {}

  Record fetch(std::size_t index, const Fetch& fetch) const override {
    const auto row = fetch.scratch().allocate<float>(spec().shape[0]);
    std::ranges::fill(row, 0);
    const auto own =
        tags_.values<std::int64_t>().subspan(starts_[index], starts_[index + 1] - starts_[index]);
    for (const std::int64_t tag : own) row[tag] = 1;
    return ArrayRecord{std::as_bytes(row).data(), spec().shape};
  }

  bool is_in_memory() const override { return true; }

 private:
  Tensor tags_;
  std::vector<std::size_t> starts_;
};

}  // namespace

bool holds_tags(const Strings& labels, const OpenOptions& options) {
  if (options.table.task != TableTask::automatic) return options.table.task == TableTask::tags;
  std::set<std::string_view> different;
  for (std::size_t row = 0; row < labels.size(); ++row) different.insert(labels[row]);
  different.erase("");
  const auto is_class = [&](std::string_view label) {
    return std::ranges::count(options.classes, label) > 0;
  };
  const std::vector<std::string> texts(different.begin(), different.end());
  return are_plainly_tags(texts) && !std::ranges::all_of(different, is_class);
}

Annotations read_tags(const Strings& labels, const OpenOptions& options, LabelPlace place) {
  const auto has_space = [](const std::string& name) {
    return name.find(' ') != std::string::npos;
  };
  bool at_spaces = std::ranges::none_of(options.classes, has_space);
  for (std::size_t row = 0; row < labels.size(); ++row)
    at_spaces &= !has_tag_separator(labels[row]);
  Strings tags;
  std::vector<std::size_t> starts{0};
  for (std::size_t row = 0; row < labels.size(); ++row) {
    for (const std::string_view tag : split_tags(labels[row], at_spaces)) tags.push_back(tag);
    starts.push_back(tags.size());
  }
  OpenOptions as_classes = options;
  as_classes.table.task = TableTask::classes;
  const auto place_of_tag = [&](std::size_t tag) {
    return place(std::ranges::upper_bound(starts, tag) - starts.begin() - 1);
  };
  if (tags.size() == 0 && options.classes.empty())
    throw DataError(place(0) + ": no image has a tag");
  const Labels numbered = tags.size() == 0
                              ? Labels{as_vector(std::vector<std::int64_t>()), options.classes}
                              : labels_from_texts(tags, as_classes, place_of_tag);
  return {{std::make_shared<TagColumn>(numbered, starts)}, numbered.classes};
}

}  // namespace headrace::detail
