#pragma once

#include <CLI/CLI.hpp>

#include "commands.h"

namespace headrace::cli {

/// The flags that choose the target and name the classes, and say where a list of images has its
/// paths.
void add_label_flags(CLI::App& command, DataFlags& flags);

}  // namespace headrace::cli
