#include "train_loop.h"

#include <fmt/core.h>

#include "data.h"
#include "progress.h"
#include "saved_model.h"
#include "train_ranks.h"

namespace headrace::cli {

TrainLoop::TrainLoop(const Parts& parts, std::map<std::string, std::string> notes)
    : parts_(parts), flags_(parts.flags), notes_(std::move(notes)) {}

std::vector<EpochResult> TrainLoop::run() {
  if (auto saved = parts_.folder != nullptr ? parts_.folder->take_saved() : std::nullopt) {
    resume(std::move(*saved));
    if (!parts_.folder->has_model()) save();
  } else if (flags_.resume) {
    print_line(fmt::format("{:<12}there is no checkpoint yet, so it starts anew", "resume"));
  }
  if (parts_.ranks.count() > 1) follow_first_rank();
  try {
    run_epochs();
  } catch (const std::exception&) {
    if (parts_.folder != nullptr && parts_.folder->has_checkpoint()) {
      print_line(fmt::format("the last good checkpoint is kept: {}",
                             parts_.folder->checkpoint_path().native()));
    }
    throw;
  }
  return progress_.epochs;
}

void TrainLoop::resume(Checkpoint checkpoint) {
  const std::string path = parts_.folder->checkpoint_path();
  progress_ = RunFolder::progress_in(checkpoint, path);
  try {
    if (!checkpoint.loader_state.empty()) {
      checkpoint.loader_state = state_for_ranks(checkpoint.loader_state, parts_.loader.stream(),
                                                flags_.data.stream.shard.count);
      restore(parts_.trainer, parts_.loader, checkpoint);
    } else if (checkpoint.pipeline == to_string(parts_.loader.stream().pipeline())) {
      restore(parts_.trainer, checkpoint);
      parts_.loader.set_epoch(progress_.epochs.size());
    } else {
      throw UsageError("checkpoint: its pipeline is " + checkpoint.pipeline);
    }
  } catch (const UsageError& error) {
    throw UsageError(fmt::format("{}: {}; resume with the run's own flags", path, error.what()));
  }
  print_line(fmt::format("{:<12}after {} epochs and {} batches", "resume", progress_.epochs.size(),
                         progress_.begun.batches));
  const auto rules = checkpoint.notes.find(learning_note);
  if (rules != checkpoint.notes.end() && rules->second != notes_.at(learning_note)) {
    print_line(fmt::format("warning: until now it learnt with {}", rules->second));
  }
}

void TrainLoop::follow_first_rank() {
  progress_ = parse_progress(parts_.ranks.gather(progress_text(progress_))[0]).value_or(progress_);
  parts_.loader.restore(parts_.ranks.gather(parts_.loader.state())[0]);
}

bool TrainLoop::is_interrupted() const {
  return on_any_rank(parts_.ranks, parts_.interruption.requested());
}

void TrainLoop::run_epochs() {
  const std::size_t total = flags_.data.epochs;
  while (!is_finished() && !is_interrupted()) {
    const std::string label = fmt::format("epoch {:>{}}/{}", progress_.epochs.size() + 1,
                                          std::to_string(total).size(), total);
    // A checkpoint may be from after an epoch's last batch, and before its validation.
    const bool is_trained = parts_.loader.next_epoch() > progress_.epochs.size();
    if (!is_trained && !train_epoch(label)) return;
    EpochResult result{std::exchange(progress_.begun, {}), std::nullopt};
    if (parts_.valid != nullptr) {
      parts_.valid->set_epoch(progress_.epochs.size());
      result.valid = parts_.trainer.evaluate(*parts_.valid);
    }
    progress_.epochs.push_back(result);
    save();
    print_over_bar(label + epoch_line(result));
  }
}

bool TrainLoop::is_finished() const {
  const std::vector<EpochResult>& epochs = progress_.epochs;
  const std::optional<std::size_t> best = best_epoch(epochs);
  const bool has_stalled = flags_.patience > 0 && best && epochs.size() - *best > flags_.patience;
  return has_stalled || epochs.size() >= flags_.data.epochs;
}

bool TrainLoop::train_epoch(const std::string& label) {
  struct EpochAbandoned {};
  ProgressBar bar(label, known_examples(parts_.loader.stream()) * parts_.ranks.count());
  const EpochReport before = progress_.begun;
  const auto on_batch = [&](const EpochReport& since) {
    progress_.begun = joined(before, since);
    const bool must_stop = is_interrupted();
    // A sequential stream can be taken up only at the start of an epoch.
    if ((must_stop || is_time_to_save(progress_.begun)) &&
        !parts_.loader.stream().is_sequential()) {
      save();
    }
    if (must_stop) throw EpochAbandoned();
    bar.show(progress_.begun.examples, fmt::format("loss {:.4f}", progress_.begun.loss));
  };
  try {
    progress_.begun = joined(before, parts_.trainer.train_epoch(parts_.loader, {on_batch}));
    return true;
  } catch (const EpochAbandoned&) {
    return false;
  }
}

bool TrainLoop::is_time_to_save(const EpochReport& so_far) const {
  if (flags_.checkpoint_every > 0) return so_far.batches % flags_.checkpoint_every == 0;
  return Clock::now() - saved_at_ >= std::chrono::duration<double>(flags_.checkpoint_seconds);
}

void TrainLoop::save() {
  if (parts_.folder == nullptr) return;
  Checkpoint checkpoint = take_checkpoint(parts_.trainer, parts_.loader);
  checkpoint.notes = notes_;
  const std::optional<std::size_t> best = best_epoch(progress_.epochs);
  const bool has_just_won = progress_.begun.batches == 0 && best == progress_.epochs.size() - 1;
  parts_.folder->save(std::move(checkpoint), progress_,
                      flags_.patience == 0 || !best || has_just_won);
  saved_at_ = Clock::now();
}

}  // namespace headrace::cli
