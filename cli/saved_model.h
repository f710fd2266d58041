#pragma once

#include <map>
#include <string>

#include "commands.h"
#include "headrace/train.h"
#include "train_data.h"

namespace headrace::cli {

/// The note with the optimizers, the schedule and the clipping, for people.
inline constexpr const char* learning_note = "learning";

/// The notes that let `SavedModel` read other data as the training data was read.
std::map<std::string, std::string> reading_notes(const TrainStreams& streams,
                                                 const DataFlags& flags);

/// What a saved model is run on.
struct ModelExamples {
  DataStream stream;
  /// Empty for data without splits.
  std::string split;
};

/// A model that `train --out` or `save_checkpoint` wrote.
class SavedModel {
 public:
  enum class Labels { needed, ignored };

  /// The path is the file's or its folder's.
  SavedModel(const ModelFlags& flags, std::size_t threads);

  Trainer& trainer() { return trainer_; }
  const std::vector<std::string>& classes() const { return saved_.schema.classes; }

  /// The flags' data in its own order, each example once, with the model's classes and pipeline.
  ModelExamples open_examples(DataFlags flags, Labels labels) const;

 private:
  std::string note(const std::string& name) const;

  Checkpoint saved_;
  Trainer trainer_;
  /// Which device `auto` chose. It is printed after the account of the data.
  std::string device_line_;
};

}  // namespace headrace::cli
