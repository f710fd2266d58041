#include <algorithm>

#include "headrace/batch_transformers.h"
#include "src/base/core/named.h"
#include "src/base/text/arguments.h"
#include "src/stream/batch_operations.h"

namespace headrace {
namespace detail {
namespace {

using NewNames = std::vector<std::optional<std::string>>;

class RenameChoice final : public SourceChoice {
 public:
  explicit RenameChoice(const std::map<std::string, std::string>& names)
      : SourceChoice("rename", {}), names_(names) {
    if (names.empty()) fail<UsageError>("rename: it needs a source and its new name");
  }

  NewNames names(const Schema& schema) const override {
    for (const auto& [from, to] : names_) source_named(schema.sources, from, name());
    NewNames result;
    for (const SourceSpec& spec : schema.sources) {
      result.emplace_back(names_.contains(spec.name) ? names_.at(spec.name) : spec.name);
    }
    return result;
  }

 private:
  std::vector<std::string> arguments() const override {
    std::vector<std::string> old_names;
    std::vector<std::string> new_names;
    for (const auto& [from, to] : names_) {
      old_names.push_back(from);
      new_names.push_back(to);
    }
    return {words_text(old_names), words_text(new_names)};
  }

  std::map<std::string, std::string> names_;
};

class FilterSourcesChoice final : public SourceChoice {
 public:
  explicit FilterSourcesChoice(const std::vector<std::string>& sources)
      : SourceChoice("filter_sources", {}), kept_(sources) {
    if (sources.empty()) fail<UsageError>("filter_sources: it needs a source to keep");
  }

  NewNames names(const Schema& schema) const override {
    NewNames result(schema.sources.size());
    for (const std::string& source : kept_) {
      if (const SourceSpec* spec = find_source(schema, source))
        result[spec - schema.sources.data()] = source;
    }
    if (std::ranges::none_of(result, [](const auto& kept) { return kept.has_value(); }))
      fail<UsageError>("filter_sources: the data has no 'targets'");
    return result;
  }

 private:
  std::vector<std::string> arguments() const override { return {words_text(kept_)}; }

  std::vector<std::string> kept_;
};

}  // namespace

Transformer build_rename(Arguments& arguments) {
  const std::vector<std::string> from = arguments.words("sources");
  const std::vector<std::string> to = arguments.words("names");
  std::map<std::string, std::string> names;
  for (std::size_t i = 0; i < std::min(from.size(), to.size()); ++i) names[from[i]] = to[i];
  if (names.size() != from.size() || names.size() != to.size()) {
    fail<UsageError>("rename: expected distinct sources, and a new name for each");
  }
  return Rename(names);
}

Transformer build_filter_sources(Arguments& arguments) {
  return FilterSources(arguments.words("sources"));
}

}  // namespace detail

Rename::Rename(const std::map<std::string, std::string>& names)
    : Transformer(std::make_shared<detail::RenameChoice>(names)) {}

FilterSources::FilterSources(const std::vector<std::string>& sources)
    : Transformer(std::make_shared<detail::FilterSourcesChoice>(sources)) {}

}  // namespace headrace
