#pragma once

#include <string>
#include <vector>

#include "train_reports.h"

namespace headrace::cli {

std::string inspection_json(const InspectReport& report);

std::string profile_json(const Profile& profile);

/// `profile` is the training loader's.
std::string training_json(const std::vector<EpochResult>& epochs, std::optional<std::size_t> best,
                          const Trainer& trainer, const Profile& profile);

/// It has no "split" if that is empty.
std::string evaluation_json(const Evaluation& result, const std::string& split);

/// It has no "checks" if there are none.
std::string devices_json(const Devices& devices, const std::vector<KernelCheck>& checks);

}  // namespace headrace::cli
