#pragma once

#include <optional>
#include <string>
#include <vector>

#include "headrace/train.h"

namespace headrace::cli {

/// Says what `--device auto` became.
std::string chosen_device_line(const Trainer& trainer);

/// What follows an epoch's label.
std::string epoch_line(const EpochResult& result);

/// The validation of the weights that are kept: the `best` epoch's, or else the last's.
std::optional<Evaluation> kept_evaluation(const std::vector<EpochResult>& epochs,
                                          std::optional<std::size_t> best);

/// The `best` epoch's results, or else the last's, and where the time went in all of them.
std::string training_summary(const std::vector<EpochResult>& epochs,
                             std::optional<std::size_t> best);

std::vector<Curve> learning_curves(const std::vector<EpochResult>& epochs);

}  // namespace headrace::cli
