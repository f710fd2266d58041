#pragma once

#include <optional>

#include "commands.h"

namespace headrace::cli {

struct TrainStreams {
  DataStream train;
  std::optional<DataStream> valid;
  /// The examples in their data sets.
  std::size_t train_size;
  std::size_t valid_size;
};

/// The data and pipelines that the flags ask for, with a pipeline chosen if they name none.
TrainStreams open_train_streams(const TrainFlags& flags);

}  // namespace headrace::cli
