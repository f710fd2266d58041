#pragma once

#include <CLI/CLI.hpp>

namespace headrace::cli {

/// Adds the command that lists the transformers and recipes, or explains one.
void add_transformers(CLI::App& app);

}  // namespace headrace::cli
