#include <algorithm>
#include <iostream>

#include <fmt/format.h>
#include <fmt/ranges.h>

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

/// Those before the probabilities: "key", "prediction", and then "prediction_2" and so on.
std::vector<std::string> leading_columns(std::size_t top) {
  std::vector<std::string> columns = {"key", "prediction"};
  for (std::size_t rank = 2; rank <= top; ++rank) {
    columns.push_back(fmt::format("prediction_{}", rank));
  }
  return columns;
}

/// A class's own name, unless one of the `leading` columns has that.
std::string probability_column(std::string name, const std::vector<std::string>& leading,
                               const std::vector<std::string>& classes) {
  if (std::ranges::count(leading, name) == 0) return name;
  name += '_';
  while (std::ranges::count(classes, name) > 0) name += '_';
  return name;
}

std::string prediction_header(const Predictions& predictions,
                              const std::vector<std::string>& classes, bool on_terminal) {
  const std::size_t outputs = predictions.values.shape()[1];
  if (classes.empty() && outputs > 1) {
    std::string line = "key";
    for (std::size_t output = 0; output < outputs; ++output) {
      line += fmt::format(",prediction_{}", output);
    }
    return line + '\n';
  }
  const std::vector<std::string> leading = leading_columns(predictions.top_classes.shape()[1]);
  std::string line = fmt::format("{}", fmt::join(leading, ","));
  for (const std::string& name : classes) {
    line += ',' + csv_cell(probability_column(name, leading, classes), on_terminal);
  }
  return line + '\n';
}

std::string prediction_row(const Predictions& predictions, std::size_t row,
                           const std::vector<std::string>& classes, bool on_terminal) {
  std::string line = csv_cell(predictions.keys[row], on_terminal);
  const Tensor top = predictions.top_classes[row];
  for (const std::int64_t label : top.values<std::int64_t>()) {
    line += ',' + csv_cell(classes[label], on_terminal);
  }
  const Tensor values = predictions.values[row];
  for (const double value : values.values<double>()) line += fmt::format(",{:.9g}", value);
  return line + '\n';
}

}  // namespace

void run_predict(const PredictFlags& flags) {
  protect_inputs({flags.data.path, flags.model.path}, {{flags.out, first_columns}});
  SavedModel model(flags.model, flags.data.loader.workers);
  const DataStream stream = model.open_examples(flags.data, SavedModel::Labels::ignored).stream;
  const Interruption interruption;  // Outlives the file, which removes itself if it is partial.
  AtomicFile file(flags.out, AtomicFile::Streams::written_directly);
  const bool on_terminal = file.is_terminal();
  BadExamples bad;
  std::size_t examples = 0;
  struct Interrupted {};
  try {
    ProgressBar bar("predict", known_examples(stream));
    const auto write = [&](const Predictions& batch) {
      if (interruption.requested()) throw Interrupted();
      if (examples == 0) file.append(prediction_header(batch, model.classes(), on_terminal));
      for (std::size_t row = 0; row < batch.keys.size(); ++row) {
        file.append(prediction_row(batch, row, model.classes(), on_terminal));
      }
      bar.show(examples += batch.keys.size());
    };
    const PredictOptions options{
        .top = flags.top, .loader = bad.watch(flags.data.loader), .on_batch = write};
    Loader loader(stream, options.loader);
    model.run().predict(loader, options);
  } catch (const Interrupted&) {
    return;
  }
  bad.summarise(OnError::skip);
  if (examples == 0)
    throw DataError(shown_path(flags.data.path) + ": there is no good example to predict for");
  file.commit();
  std::cout << fmt::format("wrote {} predictions to {}\n", examples, printable_text(flags.out));
}

}  // namespace headrace::cli
