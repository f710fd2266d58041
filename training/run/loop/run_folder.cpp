#include "training/run/loop/run_folder.h"

#include <algorithm>
#include <fstream>

#include "src/base/core/fail.h"

namespace headrace::detail {
namespace {

constexpr const char* progress_note = "progress";

/// The limit of the safetensors format.
constexpr std::uint64_t longest_header = 100'000'000;

}  // namespace

RunFolder::RunFolder(std::filesystem::path path, bool resumes) : path_(std::move(path)) {
  std::error_code absent;
  if (!resumes || !exists(checkpoint_path(), absent)) return;
  saved_ = load_checkpoint(checkpoint_path());
  progress_in(*saved_);
  is_ours_ = true;
}

void RunFolder::claim(bool overwrites) {
  lock_.emplace(path_);
  // Now, so that a read-only folder wastes no epoch. It also clears away what a kill has left.
  for (const std::string_view name : {metrics_file, model_file, checkpoint_file}) {
    const AtomicFile trial(path_ / name);
  }
  if (is_ours_) {
    if (checkpoint_hash() != known_hash_) lock_->fail_as_shared();
    return;
  }
  known_hash_ = checkpoint_hash();
  if (!overwrites) expect_no_earlier_run();
}

void RunFolder::expect_no_earlier_run() const {
  if (exists(checkpoint_path())) {
    fail<UsageError>(
        "{} holds an earlier run; add --resume to go on with it or --overwrite to replace it, or "
        "give another --out",
        path_.native());
  }
  for (const std::string_view name : {model_file, metrics_file}) {
    if (!exists(path_ / name)) continue;
    fail<UsageError>(
        "{} holds {}, and no checkpoint to resume from; give another --out, or --overwrite "
        "without --resume to replace it",
        path_.native(), name);
  }
}

std::optional<std::size_t> RunFolder::checkpoint_hash() const {
  std::ifstream file(checkpoint_path(), std::ios::binary);
  std::uint64_t length = 0;
  if (!file.read(reinterpret_cast<char*>(&length), sizeof(length))) return std::nullopt;
  std::string header(std::min(length, longest_header), '\0');
  file.read(header.data(), std::ssize(header));
  return std::hash<std::string>()(header);
}

TrainProgress RunFolder::progress_in(const Checkpoint& checkpoint) const {
  const auto note = checkpoint.notes.find(progress_note);
  const auto progress =
      note == checkpoint.notes.end() ? std::nullopt : parse_progress(note->second);
  if (progress) return *progress;
  fail<DataError>("{}: it is no checkpoint of the train command", checkpoint_path().native());
}

void RunFolder::save(Checkpoint checkpoint, const TrainProgress& progress, const Notes& settings,
                     bool is_best) {
  AtomicFile model(path_ / model_file);
  if (is_best) {
    Checkpoint weights = checkpoint;
    weights.optimizer_state.clear();
    weights.loader_state.clear();
    write_checkpoint(weights, model);
    model.finish();
  }
  AtomicFile metrics(path_ / metrics_file);
  metrics.append(metrics_text(progress.epochs));
  metrics.finish();
  AtomicFile whole(checkpoint_path());
  checkpoint.notes.insert(settings.begin(), settings.end());
  checkpoint.notes[progress_note] = progress_text(progress);
  write_checkpoint(checkpoint, whole);
  whole.finish();

  if (const auto found = checkpoint_hash(); found && found != known_hash_) lock_->fail_as_shared();
  // A run's first checkpoint comes before its model, so that a model without one is never ours.
  const bool is_first = !is_ours_;
  if (is_first) {
    model.remove_earlier();
    metrics.remove_earlier();
    whole.commit();
    is_ours_ = true;
  }
  metrics.commit();
  if (is_best) model.commit();
  if (!is_first) whole.commit();
  known_hash_ = checkpoint_hash();
}

}  // namespace headrace::detail
