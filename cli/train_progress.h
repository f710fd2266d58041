#pragma once

#include <optional>
#include <string>
#include <vector>

#include "train_reports.h"

namespace headrace::cli {

/// How far a `train` command has come.
struct TrainProgress {
  std::vector<EpochResult> epochs{};
  /// The part of the next epoch that is done.
  EpochReport begun{};
};

/// The two parts of an epoch as one.
EpochReport joined(EpochReport first, const EpochReport& rest);

/// The index of the first epoch with the lowest validation loss, if any was validated.
std::optional<std::size_t> best_epoch(const std::vector<EpochResult>& epochs);

/// As checkpoints hold it.
std::string progress_text(const TrainProgress& progress);
std::optional<TrainProgress> parse_progress(const std::string& text);

}  // namespace headrace::cli
