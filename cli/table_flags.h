#pragma once

#include <CLI/CLI.hpp>

#include "headrace/datasets.h"

namespace headrace::cli {

/// The flags that say how a table is read. Parsing fills in `options`.
void add_table_flags(CLI::App& command, TableOptions& options);

}  // namespace headrace::cli
