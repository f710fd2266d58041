#pragma once

#include "commands.h"

namespace headrace::cli {

/// `open`, with the flags that hold for training and validation data alike. Of `options.table`,
/// only the layout and the task count. `options.classes` are those of a model or of its training
/// data.
Dataset open_whole(const DataFlags& flags, const std::string& path, OpenOptions options);

/// Tells standard error what opening understood.
void print_account(const Dataset& dataset);

/// Whether `targets` are what `--task regression` makes of them.
bool has_quantities(const Schema& schema);

/// The subset that the flags name.
Dataset chosen_subset(const DataFlags& flags, const Dataset& all);

/// The split and subset that the flags name, with `classes` if there are any. Its account is
/// printed.
Dataset open_data(const DataFlags& flags, const std::vector<std::string>& classes = {});

/// Shuffled, by blocks or with balanced classes if the flags say so.
Scheme shuffled_scheme(const DataFlags& flags);

/// The flags' data and pipeline, batched by `scheme`. The pipeline is fitted to that data.
DataStream open_stream(const DataFlags& flags, const Scheme& scheme);

/// The examples in an epoch; 0 for a sequential stream, which does not know them.
std::size_t known_examples(const DataStream& stream);

}  // namespace headrace::cli
