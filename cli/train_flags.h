#pragma once

#include <CLI/CLI.hpp>

#include "commands.h"

namespace headrace::cli {

/// Adds the `train` command, which fills in `flags` and runs with them.
void add_train(CLI::App& app, TrainFlags& flags);

}  // namespace headrace::cli
