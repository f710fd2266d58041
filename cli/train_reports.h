#pragma once

#include <optional>
#include <string>
#include <vector>

#include "headrace/train.h"

namespace headrace::cli {

struct EpochResult {
  EpochReport train;
  std::optional<Evaluation> valid;

  double examples_per_second() const { return static_cast<double>(train.examples) / train.seconds; }
};

/// Adds each time to that of the same phase on the same device. A resumed run may have others.
void add_phases(std::vector<PhaseTime>& total, const std::vector<PhaseTime>& more);

/// Says what `--device auto` became.
std::string chosen_device_line(const Trainer& trainer);

/// What follows an epoch's label.
std::string epoch_line(const EpochResult& result);

/// A line for each metric, and the tables of any classes.
std::string evaluation_lines(const Evaluation& result, std::string_view loss_label);

/// The validation of the weights that are kept: the `best` epoch's, or else the last's.
std::optional<Evaluation> kept_evaluation(const std::vector<EpochResult>& epochs,
                                          std::optional<std::size_t> best);

/// The `best` epoch's results, or else the last's, and where the time went in all of them.
std::string training_summary(const std::vector<EpochResult>& epochs,
                             std::optional<std::size_t> best);

/// A row for each epoch.
std::string metrics_csv(const std::vector<EpochResult>& epochs);

std::vector<Curve> learning_curves(const std::vector<EpochResult>& epochs);

}  // namespace headrace::cli
