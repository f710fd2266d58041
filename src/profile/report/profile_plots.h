#pragma once

#include <vector>

#include "headrace/profile.h"
#include "src/profile/report/plot.h"

namespace headrace::detail {

Plot latency_plot(const Profile& profile);
Plot histogram_plot(const Profile& profile);
Plot queue_plot(const Profile& profile);
Plot memory_plot(const Profile& profile);
Plot origin_plot(const Profile& profile);

/// A plot for each title that the curves name.
std::vector<Plot> curve_plots(const std::vector<Curve>& curves);

}  // namespace headrace::detail
