#pragma once

#include <filesystem>
#include <optional>

#include "headrace/train.h"
#include "train_progress.h"

namespace headrace::cli {

inline constexpr std::string_view model_file = "model.safetensors";

/// The files of `train --out`. The checkpoint is written last, so whenever a run is killed, the
/// others are at least as new as it.
class RunFolder {
 public:
  /// Makes the folder, and reads its checkpoint if the run is to `resume`. Otherwise, an unfinished
  /// run in it is a `UsageError`.
  RunFolder(std::filesystem::path folder, bool resume);

  /// What to resume from, if there is anything. It is given only once.
  std::optional<Checkpoint> take_saved() { return std::exchange(saved_, std::nullopt); }

  std::filesystem::path checkpoint_path() const { return folder_ / "checkpoint.safetensors"; }
  bool has_checkpoint() const { return is_ours_; }

  /// Unless `is_best`, the model that is there stays.
  void save(Checkpoint checkpoint, const TrainProgress& progress, bool is_best);

  static TrainProgress progress_in(const Checkpoint& checkpoint, const std::filesystem::path& path);

 private:
  std::filesystem::path folder_;
  std::optional<Checkpoint> saved_;
  /// Whether the folder's checkpoint is this run's.
  bool is_ours_ = false;
};

}  // namespace headrace::cli
