// CLI11's own layout does not wrap long lines in older releases, and in newer ones it wraps the
// examples too.

#include "help.h"

#include <algorithm>
#include <set>
#include <sstream>
#include <utility>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace headrace::cli {
namespace {

constexpr const char* main_group = "Main flags";
constexpr std::size_t help_width = 80;
constexpr std::size_t flag_column = 26;
constexpr std::size_t command_column = 16;

/// `term`, and `meaning` in lines that start at `column`.
std::string help_entry(const std::string& term, const std::string& meaning, std::size_t column) {
  std::string text;
  std::string line = "  " + term;
  const auto end_line = [&] { text += std::exchange(line, "") + '\n'; };
  if (line.size() + 2 > column) end_line();
  std::istringstream words(meaning);
  for (std::string word; words >> word;) {
    if (line.size() >= column && line.size() + 1 + word.size() > help_width) end_line();
    line.resize(std::max(line.size() + 1, column), ' ');
    line += word;
  }
  end_line();
  return text;
}

/// As in " Needs --out.", or nothing if there are no `flags`.
template <typename Flags>
std::string relation_text(std::string_view relation, const Flags& flags) {
  std::set<std::string> names;
  for (const CLI::Option* flag : flags) names.insert(flag->get_name());
  return names.empty() ? "" : fmt::format(" {} {}.", relation, fmt::join(names, ", "));
}

std::string flag_entry(const CLI::Option& flag) {
  if (flag.get_positional()) {
    return help_entry(flag.get_name(), flag.get_description(), flag_column);
  }
  std::string term = fmt::format("--{}", fmt::join(flag.get_lnames(), ", --"));
  if (flag.get_expected_max() > 0) term += ' ' + flag.get_type_name();
  const std::string relations =
      relation_text("Needs", flag.get_needs()) + relation_text("Not with", flag.get_excludes());
  return help_entry(term, flag.get_description() + relations, flag_column);
}

std::string usage_line(const CLI::App& command, const std::string& name) {
  if (command.get_parent() == nullptr) return fmt::format("Usage: {} COMMAND ...\n", name);
  std::string arguments;
  std::string required;
  for (const CLI::Option* flag : command.get_options()) {
    const std::string word = flag->get_name();
    if (flag->get_positional()) {
      arguments += flag->get_required() ? ' ' + word : " [" + word + ']';
    } else if (flag->get_required()) {
      required += fmt::format(" {} {}", word, flag->get_type_name());
    }
  }
  return fmt::format("Usage: {}{}{} [FLAGS]\n", name, arguments, required);
}

std::string flag_sections(const CLI::App& command) {
  using Section = std::pair<std::string, std::string>;
  std::vector<Section> sections = {{"Arguments", ""}, {main_group, ""}};
  for (const CLI::Option* flag : command.get_options()) {
    if (flag == command.get_help_ptr()) continue;
    const std::string heading = flag->get_positional() ? "Arguments" : flag->get_group();
    auto section = std::ranges::find(sections, heading, &Section::first);
    if (section == sections.end()) section = sections.emplace(section, heading, "");
    section->second += flag_entry(*flag);
  }
  std::string text;
  for (const auto& [heading, entries] : sections) {
    if (!entries.empty()) text += fmt::format("\n{}:\n{}", heading, entries);
  }
  return text;
}

std::string command_section(const CLI::App& app) {
  std::string entries;
  for (const CLI::App* command : app.get_subcommands({})) {
    entries += help_entry(command->get_name(), command->get_description(), command_column);
  }
  return entries.empty() ? "" : "\nCommands:\n" + entries;
}

std::string footer_section(const CLI::App& command) {
  const std::string footer = command.get_footer();
  const std::size_t start = footer.find_first_not_of('\n');
  if (start == std::string::npos) return "";
  return '\n' + footer.substr(start, footer.find_last_not_of('\n') + 1 - start) + '\n';
}

}  // namespace

void use_help_layout(CLI::App& app) {
  start_group(app, main_group);
  app.formatter_fn([](const CLI::App* command, const std::string& name, CLI::AppFormatMode) {
    return fmt::format("{}\n{}\n{}{}{}", usage_line(*command, name), command->get_description(),
                       command_section(*command), flag_sections(*command),
                       footer_section(*command));
  });
}

void start_group(CLI::App& command, const std::string& heading) {
  command.option_defaults()->group(heading);
}

void list_first(CLI::App& command, std::initializer_list<const char*> flags) {
  for (const char* flag : flags) command.get_option(flag)->group(main_group);
}

}  // namespace headrace::cli
