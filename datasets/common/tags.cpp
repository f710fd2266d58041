#include "datasets/common/tags.h"

#include <algorithm>
#include <map>
#include <set>
#include <string_view>
#include <vector>

#include "src/base/core/strings.h"

namespace headrace::detail {
namespace {

/// One label's tags, in byte order.
using Tags = std::vector<std::string_view>;

/// Splits a label at every possible separator. Of a long text it gives only the first few words.
Tags tags_of(std::string_view label) {
  constexpr std::size_t most_tags = 16;
  Tags tags;
  while (!label.empty() && tags.size() < most_tags) {
    const std::string_view tag = label.substr(0, label.find_first_of(" ,;|[]'\""));
    if (!tag.empty()) tags.push_back(tag);
    label.remove_prefix(std::min(tag.size() + 1, label.size()));
  }
  std::ranges::sort(tags);
  return tags;
}

bool is_bracketed(std::string_view label) {
  return label.starts_with('[') && label.ends_with(']');
}

/// Whether a label has bars, or commas within brackets, as no class's name does.
bool is_written_as_list(std::string_view label) {
  return label.find_first_of(is_bracketed(label) ? ",|" : "|") != std::string_view::npos;
}

/// As one-hot vectors, boxes and captions are: lists of as many numbers each, or of sentences.
bool may_be_other_lists(std::span<const std::string> labels) {
  const std::size_t length = split_tags(labels[0], false).size();
  const auto is_vector = [&](const std::string& label) {
    const bool has_letters = label.find_first_not_of("[]0123456789.,|-+e ") != std::string::npos;
    return !has_letters && length > 1 && split_tags(label, false).size() == length;
  };
  const auto has_sentence = [](const std::string& label) {
    const auto is_sentence = [](std::string_view tag) { return std::ranges::count(tag, ' ') > 3; };
    return std::ranges::any_of(split_tags(label, false), is_sentence);
  };
  return std::ranges::all_of(labels, is_vector) || std::ranges::all_of(labels, has_sentence);
}

}  // namespace

std::optional<std::size_t> find_several_tags(std::span<const std::string> labels) {
  std::map<Tags, std::size_t> label_with;
  std::map<std::string_view, std::size_t> uses;
  for (std::size_t label = 0; label < labels.size(); ++label) {
    const Tags tags = tags_of(labels[label]);
    if (tags.size() > 1 && is_written_as_list(labels[label])) return label;
    label_with.emplace(tags, label);
    for (const std::string_view tag : tags) ++uses[tag];
  }
  // A combination is another label with one more tag, which is used elsewhere too.
  std::set<std::size_t> combinations;
  std::set<std::string_view> added;
  for (const auto& [tags, label] : label_with) {
    for (std::size_t tag = 0; tag < tags.size(); ++tag) {
      Tags others = tags;
      others.erase(others.begin() + tag);
      if (others.empty() || uses[tags[tag]] < 2 || !label_with.contains(others)) continue;
      combinations.insert(label);
      added.insert(tags[tag]);
    }
  }
  // One word that many names share, as in "apple" and "rotten apple", makes no tags.
  if (added.size() < 2) return std::nullopt;
  for (const std::size_t label : combinations) {
    const bool has_separator = labels[label].find_first_of(",;") != std::string::npos;
    if (has_separator || 10 * combinations.size() >= labels.size()) return label;
  }
  return std::nullopt;
}

bool are_plainly_tags(std::span<const std::string> labels) {
  if (!labels.empty() && std::ranges::all_of(labels, is_bracketed))
    return !may_be_other_lists(labels);
  if (!find_several_tags(labels)) return false;
  std::map<Tags, std::vector<std::string_view>> orders;
  return std::ranges::any_of(labels, [&](const std::string& label) {
    const std::vector<std::string_view> order = split_tags(label, !has_tag_separator(label));
    return is_written_as_list(label) ||
           orders.try_emplace(tags_of(label), order).first->second != order;
  });
}

bool has_tag_separator(std::string_view label) {
  return is_bracketed(label) || label.find_first_of(",;|") != std::string_view::npos;
}

std::vector<std::string_view> split_tags(std::string_view label, bool at_spaces) {
  std::string_view separators = at_spaces ? " " : ",;|";
  if (is_bracketed(label)) label = label.substr(1, label.size() - 2);
  // A name may have a comma where bars divide the names.
  if (label.find('|') != std::string_view::npos) separators = "|";
  std::vector<std::string_view> tags;
  while (!(label = without_spaces(label)).empty()) {
    const bool is_quoted = label[0] == '"' || label[0] == '\'';
    const std::string_view ends = is_quoted ? label.substr(0, 1) : separators;
    if (is_quoted) label.remove_prefix(1);
    const std::string_view tag = label.substr(0, label.find_first_of(ends));
    label.remove_prefix(std::min(tag.size() + 1, label.size()));
    if (!without_spaces(tag).empty()) tags.push_back(without_spaces(tag));
  }
  return tags;
}

}  // namespace headrace::detail
