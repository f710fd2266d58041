#pragma once

// A whole training, as `headrace train` does it. `saved_run.h` loads the result.

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "headrace/checkpoint.h"
#include "headrace/trainer.h"

namespace headrace {

namespace detail {
class TrainLoop;
}  // namespace detail

/// The files in a run's folder. The metrics have a row for each epoch, with the columns `epoch`,
/// `train_loss`, `valid_loss`, `valid_accuracy`, `valid_auc`, `seconds`, `examples_per_second`,
/// `valid_top_5_accuracy`, `valid_macro_f1`, `valid_rmse`, `valid_mae` and `valid_r2`. Those that
/// do not apply are empty.
inline constexpr std::string_view model_file = "model.safetensors";
inline constexpr std::string_view checkpoint_file = "checkpoint.safetensors";
inline constexpr std::string_view metrics_file = "metrics.csv";

/// The settings whose defaults depend on the data.
struct RunSettings {
  std::optional<Model> model{};
  /// A run fits it to the training examples.
  std::optional<Pipeline> pipeline{};
  std::optional<Optimizer> optimizer{};
  /// As text, so that "cosine" without a length can span the run.
  std::optional<std::string> learning_rate_schedule{};
  std::optional<std::size_t> epochs{};
  /// The examples in each rank's batch.
  std::optional<std::size_t> batch_size{};
};

/// Told, in one line for people, of what was chosen or resumed. A line that calls for attention
/// starts with "warning: ". The names in it may hold any bytes.
using OnNotice = std::function<void(const std::string&)>;

/// `given`, with all that it leaves empty chosen for the training examples, and for the `loss`
/// if the trainer is to be given one.
RunSettings choose_settings(const Dataset& train, const RunSettings& given = {},
                            const OnNotice& on_notice = {}, std::optional<Loss> loss = {});

/// The examples from `begin` up to, but without, `end`.
struct ExampleRange {
  std::size_t begin = 0;
  std::size_t end = 0;
};

/// What is left empty comes from the run that is resumed, then from `init`, and then from
/// `choose_settings`.
struct RunOptions {
  RunSettings settings{};
  /// Decides the shuffles, the draws, the held-out share and the first weights; 1 by default.
  std::optional<std::uint64_t> seed{};

  /// Trains on only these examples of the data.
  std::optional<ExampleRange> subset{};
  /// At most one of these three: other data, a random share of `subset`, or examples of the data
  /// that are not in `subset`.
  std::optional<Dataset> valid{};
  std::optional<double> valid_fraction{};
  std::optional<ExampleRange> valid_subset{};
  /// By default, the pipeline without its randomness.
  std::optional<Pipeline> valid_pipeline{};
  /// Stops after this many epochs without a lower validation loss, and keeps the best weights; 0
  /// never stops.
  std::optional<std::size_t> patience{};

  /// The part of each target that is spread evenly over the classes, as in `TrainerOptions`.
  std::optional<double> label_smoothing{};
  /// Gives the trainer the `balanced_class_weights` of the training examples.
  bool balances_class_weights = false;

  /// Gets the model, its checkpoint and the metrics; empty saves nothing. If it holds an earlier
  /// run, that needs `resume` or `overwrite`. With nothing to resume, the run starts anew.
  std::filesystem::path folder{};
  bool resume = false;
  bool overwrite = false;
  /// Within an epoch, it saves after so many batches, or if that is 0, after so many seconds.
  std::size_t checkpoint_every = 0;
  double checkpoint_seconds = 600;
  /// A run's folder or a safetensors file, whose weights a new run starts from; see `start_from`.
  std::filesystem::path init{};
  /// A folder that gets each epoch's figures, for TensorBoard.
  std::filesystem::path tensorboard{};

  /// The order of the training examples; shuffled by default.
  std::function<Scheme(std::size_t batch_size)> scheme{};
  /// The cache's size, for training and validation together. By default, with more than one
  /// epoch, it is a quarter of the memory available.
  std::optional<std::size_t> cache_bytes{};
  /// The other options of the trainer, the stream and the loader. It is a `UsageError` to set one
  /// there that `RunOptions` has itself, such as a seed or the optimizer.
  /// With several `trainer.ranks`, each rank gets its shard, and only rank 0 uses the paths.
  TrainerOptions trainer{};
  StreamOptions stream{};
  LoaderOptions loader{};
  OnNotice on_notice{};
};

struct EpochResult {
  EpochReport train{};
  std::optional<Evaluation> valid{};

  double examples_per_second() const { return static_cast<double>(train.examples) / train.seconds; }
};

/// Makes one report of two stretches of training.
EpochReport& operator+=(EpochReport& first, const EpochReport& rest);

/// They are called on the thread that trains, and what they throw ends the training.
struct RunCallbacks {
  /// After each step, with the epoch so far.
  std::function<void(const EpochReport&)> on_batch{};
  /// After each epoch has been validated and saved.
  std::function<void(const EpochResult&)> on_epoch{};
  /// Asked after each step. If it says so on any rank, the run saves and `train` returns.
  std::function<bool()> should_stop{};
};

/// Trains a model on a data set: it validates, saves, resumes and stops early. One thread at a time
/// may use it. Among ranks, the constructor and `train` are joint calls.
class Run {
 public:
  /// Settles the settings, fits the pipeline, and takes the folder until it is destroyed.
  explicit Run(const Dataset& data, const RunOptions& options = {});

  ~Run();
  Run(Run&& other) noexcept;
  Run& operator=(Run&& other) noexcept;

  /// Takes the run to its end. A second call is a `UsageError`.
  void train(const RunCallbacks& callbacks = {});

  /// Writes the folder's files now, as after a callback has thrown. It does nothing without a
  /// folder, before the first step, or within an epoch of a sequential stream.
  void save();

  /// Every epoch that is complete, those before a resume too. Only the last and the one with the
  /// lowest loss keep their validation's `classes` and `confusion`, and no checkpoint holds those.
  const std::vector<EpochResult>& epochs() const;

  /// With `patience`: the index of the epoch whose weights are kept.
  std::optional<std::size_t> best_epoch() const;

  /// The weights with their preprocessing, for `SavedRun` or `save_checkpoint`. On rank 0, they are
  /// the best epoch's if there is one.
  Checkpoint model() const;

  /// The settings in use, none of which is left empty.
  const RunSettings& settings() const;

  /// The optimizers, the schedule and the clipping, for people.
  const std::string& learning() const;

  const Dataset& train_data() const;
  const std::optional<Dataset>& valid_data() const;

  /// The trainer, with the latest weights.
  const Trainer& trainer() const;

  /// The loader of the training examples, for its stream and its profile.
  const Loader& loader() const;

 private:
  std::unique_ptr<detail::TrainLoop> impl_;
};

}  // namespace headrace
