#include <algorithm>
#include <ranges>

#include "headrace/batch_transformers.h"
#include "src/base/core/named.h"
#include "src/stream/batch_operations.h"
#include "transformers/common/declaration.h"

namespace headrace {
namespace detail {
namespace {

using NewNames = std::vector<std::optional<std::string>>;

class RenameChoice final : public SourceChoice {
 public:
  static OptionTable table(std::vector<std::string>& sources, std::vector<std::string>& names) {
    return {Option("sources", sources).required(),
            Option("names", names, "A new name for each source.").required()};
  }

  RenameChoice(const std::vector<std::string>& sources, const std::vector<std::string>& names)
      : SourceChoice("rename", {}) {
    if (sources.empty()) fail<UsageError>("rename: it needs a source and its new name");
    for (std::size_t i = 0; i < sources.size(); ++i) names_[sources[i]] = names[i];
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
  std::map<std::string, std::string> names_;
};

class FilterSourcesChoice final : public SourceChoice {
 public:
  static OptionTable table(std::vector<std::string>& sources) {
    return {Option("sources", sources).required()};
  }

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
  std::vector<std::string> kept_;
};

/// Its text has the sources in alphabetical order.
std::shared_ptr<const Operation> make_renaming(const std::map<std::string, std::string>& names) {
  const auto from = std::views::keys(names);
  const auto to = std::views::values(names);
  return make_operation<RenameChoice>(std::vector(from.begin(), from.end()),
                                      std::vector(to.begin(), to.end()));
}

Rename rename_each(const std::vector<std::string>& from, const std::vector<std::string>& to) {
  std::map<std::string, std::string> names;
  for (std::size_t i = 0; i < std::min(from.size(), to.size()); ++i) names[from[i]] = to[i];
  if (names.size() != from.size() || names.size() != to.size()) {
    fail<UsageError>("rename: expected distinct sources, and a new name for each");
  }
  return Rename(names);
}

}  // namespace

Declaration declare_rename() {
  constexpr Documentation documentation{
      .class_name = "Rename",
      .group = Group::sources,
      .summary = "Gives sources new names.",
      .details =
          "Two sources may swap their names. The schema's classes describe `targets`, so they go "
          "when that is renamed.",
      .example = "rename([features], [image])"};
  return {documentation, {form_of(RenameChoice::table, rename_each)}};
}

Declaration declare_filter_sources() {
  return declare<FilterSourcesChoice>(
      {.class_name = "FilterSources",
       .group = Group::sources,
       .summary = "Keeps the sources that you name, and reads no others.",
       .details = "They stay in the stream's order. The schema's classes describe `targets`, so "
                  "they go when that is dropped.",
       .example = "filter_sources([features, targets])"});
}

}  // namespace detail

Rename::Rename(const std::map<std::string, std::string>& names)
    : Transformer(detail::make_renaming(names)) {}

FilterSources::FilterSources(const std::vector<std::string>& sources)
    : Transformer(detail::make_operation<detail::FilterSourcesChoice>(sources)) {}

}  // namespace headrace
