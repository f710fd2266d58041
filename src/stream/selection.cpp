#include "src/stream/selection.h"

#include <algorithm>

#include "src/base/core/named.h"
#include "src/base/text/calls.h"
#include "src/stream/kinds.h"

namespace headrace::detail {
namespace {

template <typename Predicate>
std::vector<std::size_t> sources_where(const Schema& schema, const Predicate& holds) {
  std::vector<std::size_t> selected;
  for (std::size_t index = 0; index < schema.sources.size(); ++index) {
    if (holds(schema.sources[index])) selected.push_back(index);
  }
  return selected;
}

/// Whatever else a source under a label's name is, its values are not a model's input.
bool may_be_input(const SourceSpec& source) {
  return source.kind == SourceKind::unknown && !is_named_as_label(source.name);
}

bool is_plain_input(const SourceSpec& source) {
  return (source.kind == SourceKind::other || may_be_input(source)) && source.belongs_to.empty();
}

/// A picture of unknown kind can be taken for an input only if there is nothing that it could
/// annotate.
void require_no_doubt(const Schema& schema, std::size_t inputs, std::string_view operation) {
  const std::vector<std::size_t> doubtful = sources_where(schema, may_be_input);
  if (doubtful.empty() || (doubtful.size() == 1 && inputs == 0)) return;
  fail_as_unknown(schema.sources[doubtful[0]], operation);
}

}  // namespace

std::vector<std::size_t> select_images(const Schema& schema, std::string_view operation) {
  std::vector<std::size_t> images = sources_where(schema, [](const SourceSpec& source) {
    return source.kind == SourceKind::image && has_picture_axes(source);
  });
  require_no_doubt(schema, images.size(), operation);
  if (images.empty()) images = sources_where(schema, may_be_input);
  // With none, the transformer is left to say what it expected of the others.
  return images.empty() ? select_features(schema, operation) : images;
}

std::vector<std::size_t> select_features(const Schema& schema, std::string_view operation) {
  std::vector<std::size_t> selected = sources_where(schema, [](const SourceSpec& source) {
    return source.kind == SourceKind::image ||
           (source.kind == SourceKind::other && source.name == "features");
  });
  require_no_doubt(schema, selected.size(), operation);
  if (selected.empty()) selected = sources_where(schema, is_plain_input);
  if (!selected.empty()) return selected;
  fail<UsageError>(
      "{}: there are only targets and masks, or other labels and annotations; name some in "
      "which_sources",
      operation);
}

std::optional<std::size_t> select_label(const Schema& schema, std::string_view operation) {
  if (const SourceSpec* targets = find_named(schema.sources, "targets")) {
    return targets - schema.sources.data();
  }
  const std::vector<std::size_t> labels = sources_where(
      schema, [](const SourceSpec& source) { return source.kind == SourceKind::label; });
  if (labels.size() < 2) return labels.empty() ? std::nullopt : std::optional(labels[0]);
  fail<UsageError>("{}: '{}' and '{}' are both labels; rename the one that is meant to 'targets'",
                   operation, schema.sources[labels[0]].name, schema.sources[labels[1]].name);
}

void require_known_kinds(const Schema& schema, std::span<const std::size_t> named,
                         std::string_view operation) {
  for (std::size_t index = 0; index < schema.sources.size(); ++index) {
    const SourceSpec& source = schema.sources[index];
    if (source.kind != SourceKind::unknown || std::ranges::count(named, index) > 0) continue;
    fail_as_unknown(source, operation);
  }
}

void fail_as_unknown(const SourceSpec& source, std::string_view operation) {
  fail<UsageError>(
      "{0}: cannot tell what '{1}' is; start the pipeline with declare({2}, KIND), where KIND is "
      "image, mask, depth, boxes (with their box_format), points or other, or leave it out of "
      "{0}'s which_sources. A source that a Mapping adds takes its kind in adds",
      operation, to_string(source), word_text(source.name));
}

}  // namespace headrace::detail
