#pragma once

// The groups of flags that several commands take. Parsing fills in what each function is given.

#include <string>

#include <CLI/CLI.hpp>

#include "commands.h"

namespace headrace::cli {

/// Which examples, and what reading them may take.
void add_source_flags(CLI::App& command, DataFlags& flags);

/// Bad examples and shards.
void add_stream_flags(CLI::App& command, StreamOptions& options);

/// Both of those, and the pipeline, the order and the cache.
void add_data_flags(CLI::App& command, DataFlags& flags);

void add_report_flags(CLI::App& command, ReportFlags& flags);

CLI::Option* add_device(CLI::App& command, std::string& device);

}  // namespace headrace::cli
