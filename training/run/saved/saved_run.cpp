#include "headrace/saved_run.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "headrace/headrace.h"
#include "src/base/core/elements.h"
#include "training/run/saved/adaptation.h"
#include "training/run/saved/held_out.h"

namespace headrace {
namespace detail {
namespace {

Checkpoint with_a_model(Checkpoint saved, std::string_view origin) {
  if (!saved.model.empty()) return saved;
  fail<DataError>("{}: it has weights, but does not say of which model", origin);
}

Checkpoint load_model(const std::filesystem::path& path) {
  const std::filesystem::path file = model_path(path);
  return with_a_model(load_checkpoint(file), file.native());
}

/// Plain SGD keeps nothing beside the weights.
Trainer trainer_to_predict(const Checkpoint& saved, const SavedRunOptions& options) {
  TrainerOptions plain{
      .optimizer = Sgd(), .threads = options.threads, .loss = saved.loss, .device = options.device};
  if (saved.weights.contains("wide.weight")) plain.groups.push_back({"wide", Sgd()});
  return {parse_model(saved.model), saved.schema, plain};
}

Pipeline evaluation_pipeline(const Checkpoint& saved) {
  const auto own = saved.notes.find(valid_pipeline_note);
  if (own != saved.notes.end()) return parse_pipeline(own->second);
  return parse_pipeline(saved.pipeline).for_evaluation();
}

/// As an argument. `standardize_targets` does not, and passes data that has none.
bool names_the_targets(std::string_view pipeline) {
  for (std::size_t at = 0; (at = pipeline.find("targets", at + 1)) != std::string_view::npos;) {
    if (pipeline[at - 1] != '_') return true;
  }
  return false;
}

DataStream preprocessed(const DataStream& bare, const Checkpoint& saved,
                        InputForm form = InputForm::data_set) {
  return bare | adapted(evaluation_pipeline(saved), saved, bare, form);
}

Dataset oriented_as_trained(const Dataset& data, const Checkpoint& saved) {
  return note_in(saved.notes, orientation_note) == "true" ? ignore_orientation(data) : data;
}

/// Gathers the predictions of some batches.
class PredictionRows {
 public:
  PredictionRows(std::size_t top, TargetScale scale) : top_(top), scale_(scale) {}

  void add(const Batch& batch, const Tensor& outputs) {
    for (std::string& key : batch.keys()) keys_.push_back(std::move(key));
    width_ = outputs.shape()[1];
    const std::span<const float> all = outputs.values<float>();
    for (const float output : all) values_.push_back(scale_.mean + scale_.deviation * output);
    for (std::size_t row = 0; top_ > 0 && row < batch.size(); ++row) {
      rank(all.subspan(row * width_, width_));
    }
  }

  /// Leaves none.
  Predictions take() {
    const std::int64_t rows = std::ssize(keys_);
    return {std::exchange(keys_, {}), Tensor(std::exchange(values_, {}), {rows, width_}),
            Tensor(std::exchange(classes_, {}), {rows, static_cast<std::int64_t>(top_)})};
  }

 private:
  /// Of equal scores the earlier class comes first, and NaN comes last.
  void rank(std::span<const float> scores) {
    order_.resize(scores.size());
    std::iota(order_.begin(), order_.end(), 0);
    const auto place = [&](std::int64_t label) {
      return std::pair(std::isnan(scores[label]) ? INFINITY : -scores[label], label);
    };
    const auto end = order_.begin() + std::min(top_, order_.size());
    std::ranges::partial_sort(order_, end, {}, place);
    classes_.insert(classes_.end(), order_.begin(), end);
  }

  std::size_t top_;
  TargetScale scale_;
  std::int64_t width_ = 0;
  std::vector<std::string> keys_;
  std::vector<double> values_;
  std::vector<std::int64_t> classes_;
  std::vector<std::int64_t> order_;
};

}  // namespace

std::filesystem::path model_path(std::filesystem::path path) {
  std::error_code absent;
  if (is_directory(path, absent)) path /= model_file;
  return path;
}

}  // namespace detail

SavedRun::SavedRun(const std::filesystem::path& path, const SavedRunOptions& options)
    : SavedRun(detail::load_model(path), options) {}

SavedRun::SavedRun(Checkpoint checkpoint, const SavedRunOptions& options)
    : saved_(detail::with_a_model(std::move(checkpoint), "checkpoint")),
      trainer_(detail::trainer_to_predict(saved_, options)) {
  saved_.optimizer_state.clear();
  restore(trainer_, saved_);
  saved_.weights.clear();
}

OpenOptions SavedRun::open_options(Labels labels) const {
  OpenOptions options;
  options.table.layout = detail::note_in(saved_.notes, detail::layout_note);
  const std::string text = to_string(detail::evaluation_pipeline(saved_));
  const bool needs_class_numbers = text.find("one_hot(") != std::string::npos;
  if (labels == Labels::ignored) {
    // A pipeline that names the targets cannot do without them, unless it is a table's.
    const bool names_targets = needs_class_numbers || detail::names_the_targets(text);
    if (!names_targets || !options.table.layout.empty()) options.table.task = TableTask::none;
    return options;
  }
  options.classes = classes();
  if (!classes().empty() || needs_class_numbers || !schema().contains("targets")) return options;
  const SourceSpec& targets = schema()["targets"];
  if (targets.dtype == DType::float32 && targets.has_fixed_shape() && targets.shape.size() < 2) {
    options.table.task = TableTask::regression;
  }
  return options;
}

DataStream SavedRun::stream(const Dataset& data, std::size_t batch_size,
                            StreamOptions options) const {
  if (options.on_error == OnError::substitute) options.on_error = OnError::skip;
  const Dataset oriented = detail::oriented_as_trained(data, saved_);
  return detail::preprocessed({oriented, SequentialScheme{batch_size}, options}, saved_);
}

Dataset SavedRun::held_out(const Dataset& data) const {
  return detail::held_out_again(detail::oriented_as_trained(data, saved_), saved_.notes);
}

std::string SavedRun::held_out_split() const {
  return detail::held_out_split(saved_.notes);
}

Evaluation SavedRun::evaluate(const Dataset& data, const LoaderOptions& options) {
  Loader loader(stream(data), options);
  return trainer_.evaluate(loader);
}

Predictions SavedRun::predict(const Dataset& data, const PredictOptions& options) {
  Loader loader(stream(data, options.batch_size, options.stream), options.loader);
  return predict_epoch(loader, options);
}

Predictions SavedRun::predict(const std::filesystem::path& path, const PredictOptions& options) {
  return predict(open(path, open_options(Labels::ignored)), options);
}

Predictions SavedRun::predict(const Tensor& features, const PredictOptions& options) {
  const ArrayDataset one({{"features", features.reshape(detail::with_rows(1, features.shape()))}});
  const DataStream bare(one, SequentialScheme{1});
  Loader loader(detail::preprocessed(bare, saved_, detail::InputForm::array), options.loader);
  return predict_epoch(loader, options);
}

Predictions SavedRun::predict(Loader& loader, const PredictOptions& options) {
  if (!loader.stream().pipeline().transformers().empty()) return predict_epoch(loader, options);
  const DataStream stream = detail::preprocessed(loader.stream(), saved_);
  if (stream.pipeline().transformers().empty()) return predict_epoch(loader, options);
  Loader own(stream, options.loader);
  own.set_epoch(loader.next_epoch());
  return predict_epoch(own, options);
}

Predictions SavedRun::predict_epoch(Loader& loader, const PredictOptions& options) {
  if (options.top == 0) detail::fail<UsageError>("predict: top must be at least 1");
  if (options.top > 1 && classes().empty()) {
    detail::fail<UsageError>("predict: the model has no classes, so it has no top {}", options.top);
  }
  detail::PredictionRows rows(std::min(options.top, classes().size()),
                              target_scale(loader.stream().pipeline()));
  for (const Batch& batch : loader) {
    if (batch.size() == 0) continue;
    rows.add(batch, trainer_.predict(batch));
    if (options.on_batch) options.on_batch(rows.take());
  }
  return rows.take();
}

}  // namespace headrace
