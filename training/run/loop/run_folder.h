#pragma once

#include <filesystem>
#include <optional>

#include "headrace/output_folder.h"
#include "training/run/loop/progress.h"
#include "training/run/saved/notes.h"

namespace headrace::detail {

/// The files of a run. Whenever a run is killed, the model and the metrics are of the checkpoint's
/// run and at least as new as it, or else the model is missing.
class RunFolder {
 public:
  /// Reads the checkpoint, if there is one and the run `resumes`. It changes nothing yet.
  RunFolder(std::filesystem::path path, bool resumes);

  /// Makes and locks the folder. A run that is under way in it is a `UsageError`, and so are an
  /// earlier run's files, unless this one resumes or `overwrites` them.
  void claim(bool overwrites);

  /// What to resume from, until it is taken.
  const std::optional<Checkpoint>& saved() const { return saved_; }
  std::optional<Checkpoint> take_saved() { return std::exchange(saved_, std::nullopt); }

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path checkpoint_path() const { return path_ / checkpoint_file; }
  bool has_checkpoint() const { return is_ours_; }
  bool has_model() const { return is_regular_file(path_ / model_file); }

  /// Unless `is_best`, the model that is there stays. No file is replaced before all are written.
  /// `settings` are notes for the checkpoint alone.
  void save(Checkpoint checkpoint, const TrainProgress& progress, const Notes& settings,
            bool is_best);

  TrainProgress progress_in(const Checkpoint& checkpoint) const;

 private:
  void expect_no_earlier_run() const;

  /// A hash of the checkpoint's header, which has its checksum; nothing if there is no checkpoint.
  std::optional<std::size_t> checkpoint_hash() const;

  std::filesystem::path path_;
  std::optional<OutputFolder> lock_;
  /// As this run last left it. Locks may not reach other machines, but their runs change this.
  std::optional<std::size_t> known_hash_ = checkpoint_hash();
  std::optional<Checkpoint> saved_;
  /// Whether the folder's checkpoint is this run's.
  bool is_ours_ = false;
};

}  // namespace headrace::detail
