#include <algorithm>
#include <iostream>

#include <fmt/core.h>

#include "bad_examples.h"
#include "csv.h"
#include "data.h"
#include "headrace/printable.h"
#include "interruption.h"
#include "outputs.h"
#include "progress.h"
#include "saved_model.h"

namespace headrace::cli {
namespace {

constexpr std::string_view first_columns = "key,prediction";

/// A class's own name, unless one of the first two columns has that.
std::string probability_column(std::string name, const std::vector<std::string>& classes) {
  if (name != "key" && name != "prediction") return name;
  name += '_';
  while (std::ranges::count(classes, name) > 0) name += '_';
  return name;
}

std::string prediction_header(const std::vector<std::string>& classes, std::size_t outputs,
                              bool on_terminal) {
  std::string line = "key";
  if (!classes.empty() || outputs == 1) line += ",prediction";
  for (const std::string& name : classes) {
    line += ',' + csv_cell(probability_column(name, classes), on_terminal);
  }
  for (std::size_t output = 0; classes.empty() && outputs > 1 && output < outputs; ++output) {
    line += fmt::format(",prediction_{}", output);
  }
  return line + '\n';
}

std::string prediction_row(const std::string& key, std::span<const float> outputs,
                           const std::vector<std::string>& classes, TargetScale scale,
                           bool on_terminal) {
  std::string line = csv_cell(key, on_terminal);
  if (!classes.empty()) {
    line +=
        ',' + csv_cell(classes[std::ranges::max_element(outputs) - outputs.begin()], on_terminal);
  }
  for (const float output : outputs) {
    line += fmt::format(",{:.9g}", scale.mean + scale.deviation * output);
  }
  return line + '\n';
}

}  // namespace

void run_predict(const PredictFlags& flags) {
  protect_inputs({flags.data.path, flags.model.path}, {{flags.out, first_columns}});
  SavedModel model(flags.model, flags.data.loader.workers);
  const DataStream stream = model.open_examples(flags.data, SavedModel::Labels::ignored).stream;
  const TargetScale scale = target_scale(stream.pipeline());
  const Interruption interruption;  // Outlives the file, which removes itself if it is partial.
  AtomicFile file(flags.out, AtomicFile::Streams::written_directly);
  const bool on_terminal = file.is_terminal();
  BadExamples bad;
  std::size_t examples = 0;
  {
    ProgressBar bar("predict", known_examples(stream));
    for (const Batch& batch : Loader(stream, bad.watch(flags.data.loader))) {
      if (interruption.requested()) return;
      if (batch.size() == 0) continue;
      const Tensor outputs = model.trainer().predict(batch);
      if (examples == 0)
        file.append(prediction_header(model.classes(), outputs.shape()[1], on_terminal));
      const std::vector<std::string> keys = batch.keys();
      for (std::size_t row = 0; row < batch.size(); ++row) {
        file.append(prediction_row(keys[row], outputs[row].values<float>(), model.classes(), scale,
                                   on_terminal));
      }
      bar.show(examples += batch.size());
    }
  }
  bad.summarise(OnError::skip);
  if (examples == 0)
    throw DataError(shown_path(flags.data.path) + ": there is no good example to predict for");
  file.commit();
  std::cout << fmt::format("wrote {} predictions to {}\n", examples, printable_text(flags.out));
}

}  // namespace headrace::cli
