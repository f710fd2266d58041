#include "saved_model.h"

#include "data.h"
#include "progress.h"
#include "train_reports.h"

namespace headrace::cli {

SavedModel::SavedModel(const ModelFlags& flags, std::size_t threads)
    : run_(flags.path, {.device = flags.device, .threads = threads}),
      takes_held_out_(flags.held_out) {
  if (flags.device == "auto") device_line_ = chosen_device_line(run_.trainer());
}

ModelExamples SavedModel::open_examples(DataFlags flags, Labels labels) const {
  // The labels are part of what tells the run's own data from any other.
  const OpenOptions options = run_.open_options(takes_held_out_ ? Labels::needed : labels);
  flags.table.layout = options.table.layout;
  if (options.table.task != TableTask::automatic) flags.table.task = options.table.task;
  if (takes_held_out_ && flags.split.empty()) flags.split = run_.held_out_split();
  const Dataset data = open_data(flags, options.classes);
  print_over_bar(device_line_);
  if (labels == Labels::needed && run_.schema().contains("targets") &&
      !data.schema().contains("targets")) {
    throw DataError(shown_path(flags.path) +
                    ": it has no labels that the model knows; predict needs none");
  }
  return {run_.stream(takes_held_out_ ? run_.held_out(data) : data, flags.batch_size, flags.stream),
          account(data).split};
}

}  // namespace headrace::cli
