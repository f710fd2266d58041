#include "transformers.h"

#include <algorithm>
#include <iostream>
#include <memory>
#include <optional>
#include <sstream>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "flag_kinds.h"
#include "headrace/recipes.h"
#include "headrace/registry.h"
#include "help_footers.h"
#include "json_text.h"

namespace headrace::cli {
namespace {

struct TransformersFlags {
  std::optional<std::string> name{};
  bool json = false;
};

/// The options of all its forms, once each, with those that go by position first.
std::vector<OptionDescription> distinct_options(const TransformerDescription& transformer) {
  std::vector<OptionDescription> options;
  for (const std::vector<OptionDescription>& form : transformer.forms) {
    for (const OptionDescription& option : form) {
      if (std::ranges::count(options, option.name, &OptionDescription::name) > 0) continue;
      options.push_back(option);
    }
  }
  std::ranges::stable_partition(options, &OptionDescription::is_positional);
  return options;
}

std::string option_type_text(const OptionDescription& option) {
  if (option.choices.empty()) return option.type;
  return fmt::format("one of {}", fmt::join(option.choices, ", "));
}

/// Its rule, after the ways to call it where there are several.
std::string rule_text(const TransformerDescription& transformer) {
  if (transformer.forms.size() == 1) return transformer.details;
  std::vector<std::string> calls;
  for (const std::vector<OptionDescription>& form : transformer.forms) {
    std::vector<std::string> names;
    for (const OptionDescription& option : form) {
      if (option.is_positional) names.push_back(option.name);
    }
    calls.push_back(fmt::format("`{}({})`", transformer.name, fmt::join(names, ", ")));
  }
  return fmt::format("Call {}.\n\n{}", fmt::join(calls, " or "), transformer.details);
}

nlohmann::ordered_json transformer_json(const TransformerDescription& transformer) {
  auto options = nlohmann::ordered_json::array();
  std::string meanings;
  for (const OptionDescription& option : distinct_options(transformer)) {
    options.push_back(
        {{"name", option.name}, {"type", option_type_text(option)}, {"default", nullptr}});
    if (!option.is_required) options.back()["default"] = option.default_text;
    if (!option.doc.empty()) meanings += fmt::format("\n- `{}`: {}", option.name, option.doc);
  }
  std::string details = rule_text(transformer);
  if (!meanings.empty()) details += "\n\nIts options mean:\n" + meanings;
  if (!transformer.picture.empty()) {
    details += fmt::format("\n\n![{0}](images/transformers/{1}.png)\n\n*{0}.*", transformer.picture,
                           transformer.name);
  }
  return {{"name", transformer.name},   {"class", transformer.class_name},
          {"group", transformer.group}, {"summary", transformer.summary},
          {"details", details},         {"example", transformer.example},
          {"options", options}};
}

/// Breaks each line of Markdown at spaces. Code and the items of a list keep their indentation.
std::string wrapped_markdown(const std::string& text) {
  constexpr std::size_t width = 100;
  std::string result;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    const std::size_t margin = line.starts_with("- ") ? 2 : line.find_first_not_of(' ');
    while (line.size() > width) {
      const std::size_t space = line.rfind(' ', width);
      if (space == std::string::npos || space <= margin) break;
      result += line.substr(0, space) + '\n';
      line.replace(0, space + 1, margin, ' ');
    }
    result += line + '\n';
  }
  return result;
}

std::string transformer_page(const TransformerDescription& transformer) {
  std::string page = fmt::format("{}: {}\n\n{}\n\nExample:\n    {}\n", transformer.name,
                                 transformer.summary, rule_text(transformer), transformer.example);
  const std::vector<OptionDescription> options = distinct_options(transformer);
  if (!options.empty()) page += "\nOptions:\n";
  for (const OptionDescription& option : options) {
    const std::string usual = option.default_text.empty() ? "" : " = " + option.default_text;
    page += fmt::format("    {}{}  ({}{})\n", option.name, usual, option_type_text(option),
                        option.is_required ? "; required" : "");
    if (!option.doc.empty()) page += fmt::format("        {}\n", option.doc);
  }
  return wrapped_markdown(page +
                          fmt::format("\nIn Python and C++ it is `{}`.", transformer.class_name));
}

std::string transformer_list() {
  std::string list;
  std::string group;
  for (const TransformerDescription& each : describe_transformers()) {
    if (each.group != group) list += fmt::format("{}{}\n", group.empty() ? "" : "\n", each.group);
    group = each.group;
    list += fmt::format("  {:<26}{}\n", each.name, each.summary);
    if (each.name != "recipe") continue;
    for (const RecipeDescription& recipe : describe_recipes()) {
      list += fmt::format("    {:<24}{}\n", recipe.name, recipe.summary);
    }
  }
  return list + "\n`headrace transformers NAME` explains one, with its options and an example.\n";
}

void run_transformers(const std::optional<std::string>& name, bool as_json) {
  if (!as_json) {
    std::cout << (name ? transformer_page(describe_transformer(*name)) : transformer_list());
    return;
  }
  auto described = nlohmann::ordered_json::array();
  for (const auto& each :
       name ? std::vector{describe_transformer(*name)} : describe_transformers()) {
    described.push_back(transformer_json(each));
  }
  std::cout << report_text({{"transformers", described}});
}

}  // namespace

void add_transformers(CLI::App& app) {
  CLI::App& command =
      *app.add_subcommand("transformers", "List what --pipeline takes, or explain one.");
  const auto flags = std::make_shared<TransformersFlags>();
  add_text(command, "NAME", "", flags->name, "A transformer or a recipe.");
  command.add_flag("--json", flags->json, "Print one JSON object.");
  command.footer(transformers_footer);
  command.callback([flags] { run_transformers(flags->name, flags->json); });
}

}  // namespace headrace::cli
