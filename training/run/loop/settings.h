#pragma once

// A run's settings as notes, so that a resumed run, and each rank, can take them over.

#include <string>
#include <string_view>

#include "training/run/loop/progress.h"
#include "training/run/saved/notes.h"

namespace headrace::detail {

inline constexpr std::size_t usual_epochs = 10;

/// A notice with its label in a column.
inline std::string notice_line(std::string_view label, std::string_view text) {
  return fmt::format("{:<12}{}", label, text);
}

/// The source that the ready-made models learn from. If there is none, a `UsageError`.
inline const SourceSpec& learnt_source(const Schema& schema) {
  if (schema.contains("features") || schema.sources.size() != 2) return schema["features"];
  return schema.sources[schema.sources[0].name == "targets" ? 1 : 0];
}

/// Fills what is empty in `settings` from `others`.
void fill_empty(RunSettings& settings, const RunSettings& others);

/// What a checkpoint needs beside its own members, for `settings_to_resume`. The options must be
/// complete, as `Run` leaves them.
Notes settings_notes(const RunOptions& options);

/// The settings of the run that `saved` is from. Where it lacks those notes, as in version 1, they
/// are worked out from the rest.
Notes settings_to_resume(const Checkpoint& saved, const TrainProgress& progress);

/// The model that `saved` has, if any, for a new run on `data`; and unless one is `given`, its
/// pipeline.
Notes settings_to_start_from(const Checkpoint& saved, const Dataset& data,
                             const RunSettings& given);

/// Fills what the options leave empty from what either of those two gave.
void inherit_settings(RunOptions& options, const Notes& settings);

/// Leaves the number of epochs out of a run's notes, for one that has done all that it was told to.
void forget_epochs(Notes& settings);

std::string learning_text(const TrainerOptions& options);

}  // namespace headrace::detail
