#pragma once

// The groups of flags that several commands take. Parsing fills in what each function is given.

#include <string>

#include <CLI/CLI.hpp>

#include "commands.h"

namespace headrace::cli {

/// DATA, and the flags that say which of its examples to read, how, and with what threads and
/// memory.
void add_source_flags(CLI::App& command, DataFlags& flags);

/// The flags for bad examples and for shards.
void add_stream_flags(CLI::App& command, StreamOptions& options);

/// All that a loader takes: the source's and the stream's flags, the pipeline, the order and the
/// cache.
void add_data_flags(CLI::App& command, DataFlags& flags);

void add_report_flags(CLI::App& command, ReportFlags& flags);

// Single flags, which join the group that the command is at.

void add_json(CLI::App& command, bool& json);
void add_batch_size(CLI::App& command, std::size_t& batch_size);
CLI::Option* add_device(CLI::App& command, std::string& device);

}  // namespace headrace::cli
