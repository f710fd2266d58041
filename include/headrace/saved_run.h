#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "headrace/checkpoint.h"
#include "headrace/datasets.h"
#include "headrace/trainer.h"

namespace headrace {

/// A row for each good example.
struct Predictions {
  /// Each example's path within its data set, or its row number.
  std::vector<std::string> keys{};
  /// Float64 (examples, outputs): each class's probability, or values in the targets' own units.
  Tensor values{};
  /// Int64 (examples, top): the likeliest classes' numbers, from the first down. Without classes it
  /// has no columns.
  Tensor top_classes{};
};

struct PredictOptions {
  /// How many classes to rank for each example, or all if there are fewer.
  std::size_t top = 1;
  /// Each good example counts once, so `substitute` skips.
  StreamOptions stream{};
  std::size_t batch_size = 128;
  LoaderOptions loader{};
  /// If set, it gets each batch's predictions, and none are kept.
  std::function<void(const Predictions&)> on_batch{};
};

struct SavedRunOptions {
  /// "cpu", "cuda:K" or "auto", as in `TrainerOptions`.
  std::string device = "cpu";
  std::size_t threads = 0;
};

/// A trained model with its classes and its preprocessing. Images of another size, with other
/// channels or under another name are brought to what it was trained on. One thread at a time may
/// use it.
class SavedRun {
 public:
  enum class Labels { needed, ignored };

  /// `path` is a run's folder, or a file that a run or `save_checkpoint` wrote.
  explicit SavedRun(const std::filesystem::path& path, const SavedRunOptions& options = {});
  explicit SavedRun(Checkpoint checkpoint, const SavedRunOptions& options = {});

  const std::vector<std::string>& classes() const { return saved_.schema.classes; }

  /// What the model takes, after the preprocessing.
  const Schema& schema() const { return saved_.schema; }

  Trainer& trainer() { return trainer_; }

  /// For `open`, to read data as the training data was read: with its classes and table layout.
  OpenOptions open_options(Labels labels = Labels::needed) const;

  /// The examples in their own order, with the run's preprocessing and without its randomness.
  DataStream stream(const Dataset& data, std::size_t batch_size = 128,
                    StreamOptions options = {}) const;

  /// The examples that the run held out of `data`, by `valid_fraction` or `valid_subset`. If it
  /// held out none, or was given other data, that is a `UsageError`.
  Dataset held_out(const Dataset& data) const;

  /// The split that the held-out examples are from; empty if there is none.
  std::string held_out_split() const;

  /// Measures the model on labelled data, which `open_options` helps to open.
  Evaluation evaluate(const Dataset& data, const LoaderOptions& options = {});

  /// Predicts for each good example, after the run's preprocessing.
  Predictions predict(const Dataset& data, const PredictOptions& options = {});

  /// Predicts for anything that `open` reads, such as a folder or one image. It needs no labels.
  Predictions predict(const std::filesystem::path& path, const PredictOptions& options = {});

  /// Predicts for one example's features, such as an image with its channels first, last or absent.
  Predictions predict(const Tensor& features, const PredictOptions& options = {});

  /// Predicts for the loader's next epoch. If its stream has transformers, they take the place of
  /// the run's preprocessing. Otherwise that is added in a second loader, and this one may stay
  /// where it is.
  Predictions predict(Loader& loader, const PredictOptions& options = {});

 private:
  Predictions predict_epoch(Loader& loader, const PredictOptions& options);

  /// Without its weights, which the trainer has.
  Checkpoint saved_;
  Trainer trainer_;
};

}  // namespace headrace
