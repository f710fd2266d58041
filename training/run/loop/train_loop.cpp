#include "training/run/loop/train_loop.h"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "src/base/core/access.h"
#include "training/model/groups.h"
#include "training/run/loop/loader_state.h"
#include "training/run/loop/settings.h"
#include "training/run/training_run.h"

namespace headrace::detail {
namespace {

std::unique_ptr<RunFolder> folder_of_rank(const RunOptions& options) {
  if (options.folder.empty() || options.trainer.ranks.rank() > 0) return nullptr;
  return std::make_unique<RunFolder>(options.folder, options.resume);
}

/// Evaluating would refuse the same data, but only after a whole epoch of training.
void check_validation(const Trainer& trainer, const Schema& train, const Schema& valid) {
  try {
    Access::impl(trainer)->check_same(valid);
  } catch (const UsageError& error) {
    const char* remedy = "; open it with the training data's classes, and any table layout";
    fail<UsageError>("validation: {}{}", error.what(),
                     train.classes != valid.classes ? remedy : "");
  }
}

}  // namespace

TrainLoop::TrainLoop(const Dataset& data, const RunOptions& options)
    : folder_(folder_of_rank(options)),
      were_epochs_given_(options.settings.epochs.has_value()),
      run_(prepare_run(data, options, folder_.get())),
      trainer_(*run_.options.settings.model, run_.train.schema(), run_.options.trainer),
      notes_(reading_notes(run_)) {
  if (run_.valid) check_validation(trainer_, run_.train.schema(), run_.valid->schema());
  std::vector<ParameterGroup>& groups = run_.options.trainer.groups;
  groups = with_usual_groups(trainer_.model(), groups);
  // A resumed run gets some of them from notes, and must describe them in the same order.
  std::ranges::sort(groups, {}, &ParameterGroup::name);
  notes_[learning_note] = learning_text(run_.options.trainer);
  if (run_.initial) take_initial_weights();
  if (folder_) folder_->claim(options.overwrite);
  loader_.emplace(run_.train, train_loader_options(run_));
  if (run_.valid) valid_loader_.emplace(*run_.valid, valid_loader_options(run_));
}

void TrainLoop::notify(const std::string& line) const {
  if (run_.options.on_notice) run_.options.on_notice(line);
}

void TrainLoop::take_initial_weights() {
  const Checkpoint initial = *std::exchange(run_.initial, std::nullopt);
  const std::string path = model_path(run_.options.init);
  const Schema& schema = run_.train.schema();
  std::vector<std::string> head;
  try {
    head = start_from(trainer_, schema, initial);
  } catch (const UsageError& error) {
    fail<UsageError>("{}: {}", path, error.what());
  }
  const std::string but = fmt::format(", with a new head: {}", fmt::join(head, ", "));
  notify(notice_line("init", "from " + path + (head.empty() ? "" : but)));
  const auto has_ids = [](const SourceSpec& source) { return source.id_count > 0; };
  if (std::ranges::any_of(schema.sources, has_ids) && !initial.model.empty() &&
      initial.pipeline != to_string(run_.train.pipeline())) {
    notify(
        "warning: those weights learnt with another pipeline, so their ids may stand for other "
        "values; give no pipeline to keep theirs");
  }
}

void TrainLoop::train(const RunCallbacks& callbacks) {
  if (std::exchange(has_started_, true)) {
    fail<UsageError>("run: it has been trained; to go on, resume it in a new run");
  }
  saved_at_ = Clock::now();
  if (auto saved = folder_ ? folder_->take_saved() : std::nullopt) {
    resume(std::move(*saved));
    if (!folder_->has_model()) save();
  } else if (folder_ && run_.options.resume) {
    notify(notice_line("resume", "there is no checkpoint yet, so it starts anew"));
  }
  if (ranks().count() > 1) follow_first_rank();
  if (!run_.options.tensorboard.empty()) events_.emplace(run_.options.tensorboard, epochs().size());
  try {
    run_epochs(callbacks);
  } catch (const std::exception&) {
    if (folder_ && folder_->has_checkpoint()) {
      notify("the last good checkpoint is kept: " + folder_->checkpoint_path().native());
    }
    throw;
  }
}

void TrainLoop::resume(Checkpoint checkpoint) {
  TrainProgress progress = folder_->progress_in(checkpoint);
  try {
    if (!checkpoint.loader_state.empty()) {
      checkpoint.loader_state =
          state_for_ranks(checkpoint.loader_state, run_.train, run_.options.stream.shard.count,
                          run_.options.on_notice);
      restore(trainer_, *loader_, checkpoint);
    } else if (checkpoint.pipeline == to_string(run_.train.pipeline())) {
      restore(trainer_, checkpoint);
      loader_->set_epoch(progress.epochs.size());
    } else {
      throw UsageError("checkpoint: its pipeline is " + checkpoint.pipeline);
    }
  } catch (const UsageError& error) {
    fail<UsageError>("{}: {}; resume with the run's own flags", folder_->checkpoint_path().native(),
                     error.what());
  }
  progress_ = std::move(progress);
  notify(notice_line("resume", fmt::format("after {} epochs and {} batches", epochs().size(),
                                           progress_.begun.batches)));
  const auto rules = checkpoint.notes.find(learning_note);
  if (rules != checkpoint.notes.end() && rules->second != learning()) {
    notify("warning: until now it learnt with " + rules->second);
  }
}

void TrainLoop::follow_first_rank() {
  progress_ = parse_progress(ranks().gather(progress_text(progress_))[0]).value_or(progress_);
  loader_->restore(ranks().gather(loader_->state())[0]);
}

bool TrainLoop::is_stopped(const RunCallbacks& callbacks) const {
  const bool is_here = callbacks.should_stop && callbacks.should_stop();
  if (ranks().count() == 1) return is_here;
  return std::ranges::count(ranks().gather(is_here ? "yes" : ""), "yes") > 0;
}

void TrainLoop::run_epochs(const RunCallbacks& callbacks) {
  while (!is_finished() && !is_stopped(callbacks)) {
    // A checkpoint may be from after an epoch's last batch, and before its validation.
    const bool is_trained = loader_->next_epoch() > epochs().size();
    if (!is_trained && !train_epoch(callbacks)) return;
    EpochResult result{progress_.begun, std::nullopt};
    if (valid_loader_) {
      valid_loader_->set_epoch(epochs().size());
      result.valid = trainer_.evaluate(*valid_loader_);
    }
    progress_.begun = {};
    progress_.epochs.push_back(result);
    drop_older_classes(progress_.epochs);
    save();
    if (!folder_ && ranks().rank() == 0 && best_epoch() == epochs().size() - 1) {
      best_ = latest_model();
    }
    if (events_) events_->add(epochs().size(), result);
    if (callbacks.on_epoch) callbacks.on_epoch(result);
  }
}

std::optional<std::size_t> TrainLoop::best_epoch() const {
  return run_.options.patience > 0U ? lowest_loss_epoch(epochs()) : std::nullopt;
}

bool TrainLoop::is_finished() const {
  const std::optional<std::size_t> best = best_epoch();
  const bool has_stalled = best && epochs().size() - *best > *run_.options.patience;
  return has_stalled || epochs().size() >= *run_.options.settings.epochs;
}

bool TrainLoop::train_epoch(const RunCallbacks& callbacks) {
  struct EpochAbandoned {};
  const EpochReport before = progress_.begun;
  const auto note_progress = [&](const EpochReport& since) {
    progress_.begun = before;
    progress_.begun += since;
  };
  const auto on_batch = [&](const EpochReport& since) {
    note_progress(since);
    const bool must_stop = is_stopped(callbacks);
    if (must_stop || is_time_to_save(progress_.begun)) save_if_possible();
    if (must_stop) throw EpochAbandoned();
    if (callbacks.on_batch) callbacks.on_batch(progress_.begun);
  };
  try {
    note_progress(trainer_.train_epoch(*loader_, {on_batch}));
    return true;
  } catch (const EpochAbandoned&) {
    return false;
  }
}

bool TrainLoop::is_time_to_save(const EpochReport& so_far) const {
  const RunOptions& options = run_.options;
  if (options.checkpoint_every > 0) return so_far.batches % options.checkpoint_every == 0;
  return Clock::now() - saved_at_ >= std::chrono::duration<double>(options.checkpoint_seconds);
}

void TrainLoop::save_if_possible() {
  // Between epochs all is saved, and a sequential stream can be taken up nowhere else.
  if (progress_.begun.batches > 0 && !run_.train.is_sequential()) save();
}

void TrainLoop::save() {
  if (!folder_) return;
  Checkpoint checkpoint = take_checkpoint(trainer_, *loader_);
  checkpoint.notes = notes_;
  Notes settings = settings_notes(run_.options);
  if (were_epochs_given_ && epochs().size() >= *run_.options.settings.epochs) {
    forget_epochs(settings);
  }
  const std::optional<std::size_t> best = best_epoch();
  const bool has_just_won = progress_.begun.batches == 0 && best == epochs().size() - 1;
  folder_->save(std::move(checkpoint), progress_, settings, !best || has_just_won);
  saved_at_ = Clock::now();
}

Checkpoint TrainLoop::latest_model() const {
  Checkpoint model = take_checkpoint(trainer_, *loader_);
  model.optimizer_state.clear();
  model.loader_state.clear();
  model.notes = notes_;
  return model;
}

Checkpoint TrainLoop::model() const {
  if (folder_ && best_epoch()) return load_checkpoint(folder_->path() / model_file);
  return best_ ? *best_ : latest_model();
}

}  // namespace headrace::detail
