#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <string>

#include "commands.h"
#include "interruption.h"
#include "run_folder.h"

namespace headrace::cli {

/// Takes a `train` command through its epochs: it resumes, validates, saves and stops early.
class TrainLoop {
 public:
  /// All of them must outlive the loop.
  struct Parts {
    const TrainFlags& flags;
    Trainer& trainer;
    Loader& loader;
    /// These two may be null.
    Loader* valid;
    RunFolder* folder;
    const Interruption& interruption;
    const Ranks& ranks;
  };

  /// `notes` go into every checkpoint.
  TrainLoop(const Parts& parts, std::map<std::string, std::string> notes);

  /// Returns every epoch that is complete, those before a resume too.
  std::vector<EpochResult> run();

 private:
  using Clock = std::chrono::steady_clock;

  void resume(Checkpoint checkpoint);

  /// Takes the other ranks to where rank 0 has resumed. The trainer sees to the weights.
  void follow_first_rank();
  bool is_interrupted() const;
  void run_epochs();
  bool is_finished() const;

  /// False if it was interrupted.
  bool train_epoch(const std::string& label);
  bool is_time_to_save(const EpochReport& so_far) const;
  void save();

  Parts parts_;
  const TrainFlags& flags_;
  std::map<std::string, std::string> notes_;
  TrainProgress progress_;
  Clock::time_point saved_at_ = Clock::now();
};

}  // namespace headrace::cli
