#pragma once

#include <filesystem>
#include <optional>

#include "commands.h"
#include "headrace/train.h"
#include "outputs.h"
#include "train_progress.h"

namespace headrace::cli {

inline constexpr std::string_view model_file = "model.safetensors";
inline constexpr std::string_view checkpoint_file = "checkpoint.safetensors";
inline constexpr std::string_view metrics_file = "metrics.csv";

/// The files of `train --out`. Whenever a run is killed, the model and the metrics are of the
/// checkpoint's run and at least as new as it, or else the model is missing.
class RunFolder {
 public:
  /// Makes the folder, and reads its checkpoint if the run is to resume. An earlier run's files are
  /// a `UsageError` unless the flags say what to do with them, and so is a run that is under way.
  explicit RunFolder(const TrainFlags& flags);

  /// What to resume from, if there is anything. It is given only once.
  std::optional<Checkpoint> take_saved() { return std::exchange(saved_, std::nullopt); }

  std::filesystem::path checkpoint_path() const { return folder_.path() / checkpoint_file; }
  bool has_checkpoint() const { return is_ours_; }
  bool has_model() const { return is_regular_file(folder_.path() / model_file); }

  /// Unless `is_best`, the model that is there stays. No file is replaced before all are written.
  void save(Checkpoint checkpoint, const TrainProgress& progress, bool is_best);

  static TrainProgress progress_in(const Checkpoint& checkpoint, const std::filesystem::path& path);

 private:
  void expect_no_earlier_run() const;

  /// A hash of the checkpoint's header, which has its checksum; nothing if there is no checkpoint.
  std::optional<std::size_t> checkpoint_hash() const;

  OutputFolder folder_;
  /// As this run last left it. Locks may not reach other machines, but their runs change this.
  std::optional<std::size_t> known_hash_ = checkpoint_hash();
  std::optional<Checkpoint> saved_;
  /// Whether the folder's checkpoint is this run's.
  bool is_ours_ = false;
};

}  // namespace headrace::cli
