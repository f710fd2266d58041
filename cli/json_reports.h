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

std::string profile_json(const Profile& profile);

/// `profile` is the training loader's.
std::string training_json(const std::vector<EpochResult>& epochs, const Profile& profile);

}  // namespace headrace::cli
