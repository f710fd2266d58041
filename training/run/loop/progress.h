#pragma once

#include <optional>
#include <string>
#include <vector>

#include "headrace/run.h"

namespace headrace::detail {

/// How far a run has come.
struct TrainProgress {
  std::vector<EpochResult> epochs{};
  /// The part of the next epoch that is done.
  EpochReport begun{};
};

/// The index of the first epoch with the lowest validation loss, if any was validated.
std::optional<std::size_t> lowest_loss_epoch(const std::vector<EpochResult>& epochs);

/// Drops the classes and the confusion of all epochs but the last and the one with the lowest loss.
/// With thousands of classes they take megabytes an epoch.
void drop_older_classes(std::vector<EpochResult>& epochs);

/// As checkpoints hold it, which is without any epoch's classes and confusion.
std::string progress_text(const TrainProgress& progress);
std::optional<TrainProgress> parse_progress(const std::string& text);

/// The contents of `metrics_file`: a row for each epoch.
std::string metrics_text(const std::vector<EpochResult>& epochs);

}  // namespace headrace::detail
