#pragma once

#include <string>
#include <vector>

#include "train_reports.h"

namespace headrace::cli {

std::string inspection_json(const InspectReport& report);

std::string profile_json(const Profile& profile);

/// `profile` is the training loader's.
std::string training_json(const std::vector<EpochResult>& epochs, const Profile& profile);

}  // namespace headrace::cli
