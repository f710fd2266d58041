#pragma once

#include <optional>

#include "headrace/run.h"
#include "training/run/saved/notes.h"

namespace headrace::detail {

struct RunData {
  Dataset train;
  std::optional<Dataset> valid{};
  /// For `held_out_again`, if `valid` is a part of the data.
  Notes notes{};
};

/// Divides the data as the options say, whose seed must be set.
RunData divide_data(const Dataset& data, const RunOptions& options);

/// The `valid_fraction` that the notes tell of, if any.
std::optional<double> held_out_fraction(const Notes& notes);

std::string held_out_split(const Notes& notes);

/// The `valid` that `divide_data` gave with these notes. Other data is a `UsageError`.
Dataset held_out_again(const Dataset& data, const Notes& notes);

}  // namespace headrace::detail
