#pragma once

#include <array>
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

/// An evaluation's figures beside its loss, by their names in checkpoints and in TensorBoard.
inline constexpr auto evaluation_figures =
    std::to_array<std::pair<const char*, std::optional<double> Evaluation::*>>(
        {{"accuracy", &Evaluation::accuracy}, {"auc", &Evaluation::auc}});

/// The index of the first epoch with the lowest validation loss, if any was validated.
std::optional<std::size_t> lowest_loss_epoch(const std::vector<EpochResult>& epochs);

/// As checkpoints hold it.
std::string progress_text(const TrainProgress& progress);
std::optional<TrainProgress> parse_progress(const std::string& text);

/// The contents of `metrics_file`: a row for each epoch.
std::string metrics_text(const std::vector<EpochResult>& epochs);

}  // namespace headrace::detail
