#pragma once

#include <optional>

#include "commands.h"
#include "headrace/ranks.h"

namespace headrace::cli {

struct TrainStreams {
  DataStream train;
  std::optional<DataStream> valid;
  /// The examples in their data sets.
  std::size_t train_size;
  std::size_t valid_size;
  /// The training data's `table_layout`; empty if it is no table.
  std::string layout{};
  /// The pipeline before it was fitted, which is short enough to show.
  Pipeline unfitted{};
};

/// The data and pipelines that the flags ask for, fitted to the training data. If they name no
/// pipeline, one is chosen; for a table, standard error is told what became of each column.
TrainStreams open_train_streams(const TrainFlags& flags, const Ranks& ranks);

}  // namespace headrace::cli
