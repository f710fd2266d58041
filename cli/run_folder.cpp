#include "run_folder.h"

#include <fmt/core.h>

#include "output_file.h"

namespace headrace::cli {
namespace {

constexpr const char* progress_note = "progress";

}  // namespace

RunFolder::RunFolder(std::filesystem::path folder, bool resume) : folder_(std::move(folder)) {
  make_folder(folder_);
  OutputFile(folder_ / "metrics.csv").close();  // Now, so that a read-only folder wastes no epoch.
  if (!exists(checkpoint_path())) return;
  Checkpoint saved = load_checkpoint(checkpoint_path());
  const TrainProgress progress = progress_in(saved, checkpoint_path());
  is_ours_ = resume;
  if (resume) saved_ = std::move(saved);
  if (resume || progress.is_finished) return;
  throw UsageError(
      fmt::format("{} holds an unfinished run; add --resume, or remove it", folder_.native()));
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
  // An earlier run's checkpoint must never be found beside this run's model.
  if (!std::exchange(is_ours_, true)) remove(checkpoint_path());
  if (is_best) {
    Checkpoint model = checkpoint;
    model.optimizer_state.clear();
    model.loader_state.clear();
    save_checkpoint(model, folder_ / model_file);
  }
  OutputFile metrics(folder_ / "metrics.csv");
  metrics.write(metrics_csv(progress.epochs));
  metrics.commit();
  checkpoint.notes[progress_note] = progress_text(progress);
  save_checkpoint(checkpoint, checkpoint_path());
}

}  // namespace headrace::cli
