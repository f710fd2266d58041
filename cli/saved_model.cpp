#include "saved_model.h"

#include <fmt/core.h>

#include "data.h"
#include "progress.h"
#include "run_folder.h"

namespace headrace::cli {
namespace {

constexpr const char* pipeline_note = "validation_pipeline";
constexpr const char* layout_note = "table_layout";
constexpr const char* orientation_note = "ignore_orientation";

Checkpoint load_model(std::filesystem::path path) {
  std::error_code absent;
  if (is_directory(path, absent)) path /= model_file;
  Checkpoint saved = load_checkpoint(path);
  if (saved.model.empty()) {
    throw DataError(path.native() + ": it has weights, but does not say of which model");
  }
  saved.optimizer_state.clear();
  return saved;
}

/// A checkpoint of version 1, whose sources have no kinds, may come from a pipeline that is refused
/// now. Its weights suit the values that it gave, so this asks for those outright.
Pipeline as_trained(const Pipeline& pipeline, const Checkpoint& saved, const Schema& data) {
  if (saved.schema.sources.at(0).kind || !data.contains("features")) return pipeline;
  const SourceSpec& features = data["features"];
  const bool has_bytes = features.dtype == DType::uint8;
  Pipeline result;
  if (has_bytes && features.shape == Shape{3, varying, varying}) {
    result = Decode({.channels = 3, .dtype = DType::uint8, .which_sources = {"features"}});
  }
  for (const Transformer& transformer : pipeline.transformers()) {
    const std::string text = to_string(transformer);
    // These stand in for random steps that move the channels first now, and did not then.
    if (text == "random_flip(0)" || text == "channels_first") continue;
    if (has_bytes && text.starts_with("normalize(")) result |= ScaleAndShift(1, 0, {{"features"}});
    result |= transformer;
  }
  return result;
}

}  // namespace

std::map<std::string, std::string> reading_notes(const TrainStreams& streams,
                                                 const DataFlags& flags) {
  std::map<std::string, std::string> notes;
  if (streams.valid) notes[pipeline_note] = to_string(streams.valid->pipeline());
  if (!streams.layout.empty()) notes[layout_note] = streams.layout;
  if (flags.ignore_orientation) notes[orientation_note] = "true";
  return notes;
}

SavedModel::SavedModel(const ModelFlags& flags, std::size_t threads)
    : saved_(load_model(flags.path)),
      // Plain SGD keeps nothing beside the weights.
      trainer_(
          parse_model(saved_.model), saved_.schema,
          {.optimizer = Sgd(), .threads = threads, .loss = saved_.loss, .device = flags.device}) {
  restore(trainer_, saved_);
  saved_.weights.clear();
  if (flags.device == "auto") device_line_ = chosen_device_line(trainer_);
}

ModelExamples SavedModel::open_examples(DataFlags flags, Labels labels) const {
  const Pipeline pipeline = saved_.notes.contains(pipeline_note)
                                ? parse_pipeline(note(pipeline_note))
                                : parse_pipeline(saved_.pipeline).for_evaluation();
  flags.ignore_orientation |= note(orientation_note) == "true";
  flags.stream.on_error = without_substitutes(flags.stream.on_error);
  flags.table.layout = note(layout_note);
  const std::string text = to_string(pipeline);
  const bool needs_class_numbers = text.find("one_hot(") != std::string::npos;
  if (labels == Labels::needed && has_quantities(saved_.schema) && !needs_class_numbers) {
    flags.table.task = TableTask::regression;
  }
  // A pipeline that names the targets cannot do without them, unless it is a table's.
  const bool names_targets = needs_class_numbers || text.find("targets") != std::string::npos;
  if (labels == Labels::ignored && (!names_targets || !flags.table.layout.empty())) {
    flags.table.task = TableTask::none;
  }
  const Dataset data =
      open_data(flags, labels == Labels::needed ? classes() : std::vector<std::string>());
  print_over_bar(device_line_);
  if (labels == Labels::needed && saved_.schema.contains("targets") &&
      !data.schema().contains("targets")) {
    throw DataError(shown_path(flags.path) +
                    ": it has no labels that the model knows; predict needs none");
  }
  return {DataStream(data, SequentialScheme{flags.batch_size}, flags.stream) |
              as_trained(pipeline, saved_, data.schema()),
          account(data).split};
}

std::string SavedModel::note(const std::string& name) const {
  const auto found = saved_.notes.find(name);
  return found == saved_.notes.end() ? "" : found->second;
}

}  // namespace headrace::cli
