#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string>

#include "training/run/loop/event_file.h"
#include "training/run/loop/preparation.h"

namespace headrace::detail {

/// What a `Run` holds. It takes the run through its epochs: it resumes, validates, saves and stops
/// early.
class TrainLoop {
 public:
  TrainLoop(const Dataset& data, const RunOptions& options);

  void train(const RunCallbacks& callbacks);

  /// Saves, if the run could be resumed from where it is.
  void save_if_possible();

  const PreparedRun& prepared() const { return run_; }
  const Trainer& trainer() const { return trainer_; }
  const Loader& loader() const { return *loader_; }
  const std::vector<EpochResult>& epochs() const { return progress_.epochs; }
  const std::string& learning() const { return notes_.at(learning_note); }
  std::optional<std::size_t> best_epoch() const;
  Checkpoint model() const;

 private:
  using Clock = std::chrono::steady_clock;

  const Ranks& ranks() const { return run_.options.trainer.ranks; }
  void notify(const std::string& line) const;

  void take_initial_weights();
  void resume(Checkpoint checkpoint);

  /// Takes the other ranks to where rank 0 has resumed. The trainer sees to the weights.
  void follow_first_rank();
  bool is_stopped(const RunCallbacks& callbacks) const;
  void run_epochs(const RunCallbacks& callbacks);
  bool is_finished() const;

  /// False if it was stopped.
  bool train_epoch(const RunCallbacks& callbacks);
  bool is_time_to_save(const EpochReport& so_far) const;
  void save();
  Checkpoint latest_model() const;

  /// Null where this rank saves nothing.
  std::unique_ptr<RunFolder> folder_;
  bool were_epochs_given_;
  PreparedRun run_;
  Trainer trainer_;
  std::optional<Loader> loader_;
  std::optional<Loader> valid_loader_;
  std::optional<EventFile> events_;
  /// For every file that has weights.
  Notes notes_;
  bool has_started_ = false;
  TrainProgress progress_;
  /// With `patience`, and no folder to keep it in.
  std::optional<Checkpoint> best_;
  Clock::time_point saved_at_;
};

}  // namespace headrace::detail
