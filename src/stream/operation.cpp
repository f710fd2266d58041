#include "src/stream/operation.h"

#include <algorithm>

#include "src/base/core/named.h"
#include "src/base/text/calls.h"
#include "src/stream/selection.h"

namespace headrace::detail {

Operation::Operation(std::string name, std::vector<std::string> which_sources)
    : name_(std::move(name)), which_sources_(std::move(which_sources)), text_(name_) {
  if (!which_sources_.empty()) text_ += "(which_sources=" + words_text(which_sources_) + ")";
}

const SourceSpec* Operation::find_source(const Schema& schema, const std::string& source) const {
  if (source == "targets") return find_named(schema.sources, source);
  return &source_named(schema.sources, source, name_);
}

std::vector<std::size_t> Operation::named_or_all(const Schema& schema) const {
  for (const std::string& source : which_sources_) find_source(schema, source);
  std::vector<std::size_t> selected;
  for (std::size_t index = 0; index < schema.sources.size(); ++index) {
    if (which_sources_.empty() || std::ranges::count(which_sources_, schema.sources[index].name)) {
      selected.push_back(index);
    }
  }
  return selected;
}

std::vector<std::size_t> Operation::named_or_features(const Schema& schema) const {
  return which_sources_.empty() ? select_features(schema, name_) : named_or_all(schema);
}

std::vector<std::size_t> Operation::named_or_images(const Schema& schema) const {
  return which_sources_.empty() ? select_images(schema, name_) : named_or_all(schema);
}

void Operation::require_channels_first(const SourceSpec& source) const {
  if (!source.is_channels_last) return;
  fail<UsageError>("{0}: '{1}' has its channels last; put {0} before what moves them there", name_,
                   to_string(source));
}

}  // namespace headrace::detail
