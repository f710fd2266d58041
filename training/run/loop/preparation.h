#pragma once

#include <optional>

#include "training/run/loop/run_folder.h"
#include "training/run/saved/held_out.h"

namespace headrace::detail {

/// All that is settled before a run's trainer is made.
struct PreparedRun {
  /// With nothing left empty that has a default, and with this rank's shard and paths. Those in
  /// `trainer` and `stream` agree with the rest.
  RunOptions options;
  RunData data;
  DataStream train;
  std::optional<DataStream> valid{};
  /// What a new run starts from. Only rank 0 has it.
  std::optional<Checkpoint> initial{};
};

/// A joint call. `folder` is null where this rank has none.
PreparedRun prepare_run(const Dataset& data, RunOptions options, const RunFolder* folder);

/// The notes that let `SavedRun` read other data as this run's was read.
Notes reading_notes(const PreparedRun& run);

/// The loaders share the cache by their numbers of examples, and validation is not profiled.
LoaderOptions train_loader_options(const PreparedRun& run);
LoaderOptions valid_loader_options(const PreparedRun& run);

}  // namespace headrace::detail
