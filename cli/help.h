#pragma once

// How `--help` is laid out: the usage, the summary, the flags in groups, and then the footer.

#include <initializer_list>
#include <string>

#include <CLI/CLI.hpp>

namespace headrace::cli {

/// Gives `app` this layout, and so all the commands that it gets afterwards.
void use_help_layout(CLI::App& app);

/// The flags that `command` gets from now on are listed under `heading`. Groups are listed in the
/// order in which they get their first flag.
void start_group(CLI::App& command, const std::string& heading);

/// Moves these flags to the group that is listed first, which is for those that a newcomer needs.
void list_first(CLI::App& command, std::initializer_list<const char*> flags);

}  // namespace headrace::cli
