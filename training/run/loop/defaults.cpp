// All of a run's defaults that depend on its data.

#include <algorithm>
#include <sstream>

#include "headrace/headrace.h"
#include "headrace/run.h"
#include "training/run/loop/settings.h"
#include "training/run/saved/adaptation.h"

namespace headrace {
namespace detail {
namespace {

bool are_photographs(const Schema& schema) {
  const SourceSpec* features = features_in(schema);
  return features != nullptr && features->dtype == DType::uint8 && features->is_ragged();
}

/// For photographs in classes, unless the user gives a model or a pipeline that these do not go
/// with. They were chosen on 2,000 photographs of Dogs vs Cats, by the area under the ROC curve.
/// The augmentation and the whitening each raised it. Larger whitened patches, batches of 128 and a
/// narrower mixer of 4x4 patches did no better.
RunSettings settings_for_photographs(std::size_t examples) {
  // A few minutes of two cores.
  constexpr std::size_t examples_to_see = 1'000'000;
  constexpr std::size_t most_epochs = 200;
  // The first resize is for the cache, which then holds small copies that need no decoding.
  const Pipeline augmentation = Resize(80) | RandomResizedCrop(64, 64, {.scale = {0.35, 1}}) |
                                RandomFlip() | TrivialAugment();
  return {.model = Mixer(),
          .pipeline = augmentation | Whiten({.patch_size = 4, .epsilon = 0.03}),
          .optimizer = AdamW({.learning_rate = 0.003, .weight_decay = 0.05}),
          .learning_rate_schedule = "cosine",
          .epochs = std::clamp(examples_to_see / std::max<std::size_t>(examples, 1), usual_epochs,
                               most_epochs),
          .batch_size = 64};
}

/// Whether the model needs its features with the axes of an image.
bool reads_images(const Model& model) {
  const std::string text = to_string(model);
  return text.starts_with("mixer(") || text.find("patches(") != std::string::npos;
}

/// A line has to travel to weights of about 1, which takes steps however few the rows are. The
/// falling rate then lets it settle.
RunSettings settings_for_linear_regression(std::size_t examples, std::size_t batch_size) {
  constexpr std::size_t least_steps = 600;
  constexpr std::size_t most_epochs = 200;
  const std::size_t batches = std::max<std::size_t>((examples + batch_size - 1) / batch_size, 1);
  const std::size_t epochs = (least_steps + batches - 1) / batches;
  return {.optimizer = Adam({.learning_rate = 0.03}),
          .learning_rate_schedule = "cosine",
          .epochs = std::clamp(epochs, usual_epochs, most_epochs)};
}

bool is_linear_regression(const Schema& schema, const Model& model, std::optional<Loss> loss) {
  if (loss && loss != Loss::mse && loss != Loss::mae) return false;
  return to_string(model) == "linear" && schema.classes.empty() && schema.contains("targets");
}

Pipeline pipeline_for_table(const Dataset& train, const OnNotice& on_notice) {
  const Preprocessing chosen = choose_preprocessing(train);
  std::stringstream lines;
  lines << chosen;
  const char* heading = "columns";
  for (std::string line; on_notice && std::getline(lines, line); heading = "") {
    on_notice(notice_line(heading, line));
  }
  return chosen.pipeline;
}

Pipeline usual_pipeline(const Dataset& train, const Model& model, bool is_line,
                        const OnNotice& on_notice) {
  if (!table_layout(train).empty()) return pipeline_for_table(train, on_notice);
  const SourceSpec& features = learnt_source(train.schema());
  Pipeline pipeline = Cast(DType::float32);
  if (are_photographs(train.schema())) {
    pipeline = Resize(32, 32) | RandomFlip() | ScaleAndShift(2.0 / 255, -1);
  } else if (features.dtype == DType::uint8) {
    pipeline = ScaleAndShift(1.0 / 255, 0);
  }
  if (reads_images(model)) return pipeline;
  pipeline |= Flatten();
  // The rate that a line gets by default suits only numbers of about 1.
  if (is_line && features.name == "features" && train.schema()["targets"].dtype == DType::float32) {
    pipeline |= Standardize() | StandardizeTargets();
  }
  return pipeline;
}

}  // namespace
}  // namespace detail

RunSettings choose_settings(const Dataset& train, const RunSettings& given,
                            const OnNotice& on_notice, std::optional<Loss> loss) {
  using namespace detail;
  if (given.epochs == 0U || given.batch_size == 0U) {
    fail<UsageError>("run: {} must be at least 1", given.epochs == 0U ? "epochs" : "batch_size");
  }
  const RunSettings usual{.model = Mlp({256, 128}),
                          .optimizer = Adam(),
                          .learning_rate_schedule = "constant",
                          .epochs = usual_epochs,
                          .batch_size = 128};
  RunSettings settings = given;
  const bool suits_images = given.model ? reads_images(*given.model) : !given.pipeline;
  const bool is_line = given.model && is_linear_regression(train.schema(), *given.model, loss);
  if (are_photographs(train.schema()) && !train.schema().classes.empty() && suits_images) {
    fill_empty(settings, settings_for_photographs(train.size()));
  } else if (is_line) {
    const std::size_t batch_size = given.batch_size.value_or(*usual.batch_size);
    fill_empty(settings, settings_for_linear_regression(train.size(), batch_size));
  }
  fill_empty(settings, usual);
  if (!settings.pipeline)
    settings.pipeline = usual_pipeline(train, *settings.model, is_line, on_notice);
  return settings;
}

}  // namespace headrace
