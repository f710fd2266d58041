#pragma once

#include <string>

#include "commands.h"
#include "headrace/train.h"

namespace headrace::cli {

/// What a saved model is run on.
struct ModelExamples {
  DataStream stream;
  /// Empty for data without splits.
  std::string split;
};

/// A `SavedRun` that opens its data as the flags say.
class SavedModel {
 public:
  using Labels = SavedRun::Labels;

  SavedModel(const ModelFlags& flags, std::size_t threads);

  SavedRun& run() { return run_; }
  Trainer& trainer() { return run_.trainer(); }
  const std::vector<std::string>& classes() const { return run_.classes(); }

  /// The flags' data in its own order, each example once, with the model's classes and pipeline.
  ModelExamples open_examples(DataFlags flags, Labels labels) const;

 private:
  SavedRun run_;
  bool takes_held_out_;
  /// Which device `auto` chose. It is printed after the account of the data.
  std::string device_line_;
};

}  // namespace headrace::cli
