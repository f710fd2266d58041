#include "run_folder.h"

#include <cstring>

#include <fmt/core.h>

namespace headrace::cli {
namespace {

constexpr const char* progress_note = "progress";

/// The limit of the safetensors format.
constexpr std::uint64_t longest_header = 100'000'000;

}  // namespace

RunFolder::RunFolder(const TrainFlags& flags) : folder_(*flags.out) {
  // Now, so that a read-only folder wastes no epoch. It also clears away what a kill has left.
  for (const std::string_view name : {metrics_file, model_file, checkpoint_file}) {
    const AtomicFile trial(folder_.path() / name);
  }
  if (flags.resume && exists(checkpoint_path())) {
    saved_ = load_checkpoint(checkpoint_path());
    progress_in(*saved_, checkpoint_path());
    is_ours_ = true;
  } else if (!flags.overwrite) {
    expect_no_earlier_run();
  }
}

void RunFolder::expect_no_earlier_run() const {
  const std::string& folder = folder_.path().native();
  if (exists(checkpoint_path())) {
    throw UsageError(fmt::format(
        "{} holds an earlier run; add --resume to go on with it or --overwrite to replace it, or "
        "give another --out",
        folder));
  }
  for (const std::string_view name : {model_file, metrics_file}) {
    if (!exists(folder_.path() / name)) continue;
    throw UsageError(fmt::format(
        "{} holds {}, and no checkpoint to resume from; give another --out, or --overwrite "
        "without --resume to replace it",
        folder, name));
  }
}

std::optional<std::size_t> RunFolder::checkpoint_hash() const {
  std::uint64_t length = 0;
  const std::string field = first_bytes(checkpoint_path(), sizeof(length));
  if (field.size() < sizeof(length)) return std::nullopt;
  std::memcpy(&length, field.data(), sizeof(length));
  const std::string header =
      first_bytes(checkpoint_path(), sizeof(length) + std::min(length, longest_header));
  return std::hash<std::string>()(header);
}

TrainProgress RunFolder::progress_in(const Checkpoint& checkpoint,
                                     const std::filesystem::path& path) {
  const auto note = checkpoint.notes.find(progress_note);
  const auto progress =
      note == checkpoint.notes.end() ? std::nullopt : parse_progress(note->second);
  if (progress) return *progress;
  throw DataError(fmt::format("{}: it is no checkpoint of the train command", path.native()));
}

void RunFolder::save(Checkpoint checkpoint, const TrainProgress& progress, bool is_best) {
  AtomicFile model(folder_.path() / model_file);
  if (is_best) {
    Checkpoint weights = checkpoint;
    weights.optimizer_state.clear();
    weights.loader_state.clear();
    write_checkpoint(weights, model);
    model.finish();
  }
  AtomicFile metrics(folder_.path() / metrics_file);
  metrics.append(metrics_csv(progress.epochs));
  metrics.finish();
  AtomicFile whole(checkpoint_path());
  checkpoint.notes[progress_note] = progress_text(progress);
  write_checkpoint(checkpoint, whole);
  whole.finish();

  if (const auto found = checkpoint_hash(); found && found != known_hash_) folder_.fail_as_shared();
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

}  // namespace headrace::cli
