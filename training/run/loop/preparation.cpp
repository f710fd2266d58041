#include "training/run/loop/preparation.h"

#include <algorithm>
#include <functional>
#include <iterator>
#include <map>
#include <numeric>

#include "headrace/headrace.h"
#include "src/base/core/access.h"
#include "src/stream/reader.h"
#include "src/stream/step.h"
#include "training/run/loop/settings.h"
#include "training/run/saved/adaptation.h"

namespace headrace::detail {
namespace {

void check_run_options(const RunOptions& options) {
  const auto refuse_if = [](bool is_set, std::string_view inner, std::string_view outer) {
    if (is_set) fail<UsageError>("run: give {} as {}", inner, outer);
  };
  const TrainerOptions usual;
  const TrainerOptions& trainer = options.trainer;
  refuse_if(to_string(trainer.optimizer) != to_string(usual.optimizer), "trainer.optimizer",
            "settings.optimizer");
  refuse_if(to_string(trainer.learning_rate_schedule) != to_string(usual.learning_rate_schedule),
            "trainer.learning_rate_schedule", "settings.learning_rate_schedule");
  refuse_if(trainer.seed != usual.seed, "trainer.seed", "seed");
  refuse_if(trainer.label_smoothing != 0, "trainer.label_smoothing", "label_smoothing");
  refuse_if(options.stream.seed != StreamOptions().seed, "stream.seed", "seed");
  refuse_if(options.loader.cache_bytes != 0, "loader.cache_bytes", "cache_bytes");
  if (options.balances_class_weights && !trainer.class_weights.empty()) {
    fail<UsageError>("run: class weights are either given or balanced, not both");
  }
  if (options.resume && options.overwrite) {
    fail<UsageError>("run: --resume and --overwrite do not go together");
  }
  if (options.resume && options.folder.empty() && trainer.ranks.rank() == 0) {
    fail<UsageError>("run: --resume needs a folder");
  }
  for (const std::filesystem::path& path : {options.folder, options.init, options.tensorboard}) {
    if (!is_remote(path)) continue;
    fail<UsageError>("run: {} is a URL, and only data can be at one", shown_path(path));
  }
}

void take_share_of_ranks(RunOptions& options) {
  const Ranks& ranks = options.trainer.ranks;
  if (ranks.count() == 1) return;
  options.stream.shard = ranks.shard();
  if (options.loader.workers == 0) options.loader.workers = ranks.cores();
  if (ranks.rank() == 0) return;
  options.folder.clear();
  options.init.clear();
  options.tensorboard.clear();
}

/// A joint call. Only rank 0 need have the files that its notes come from.
Notes notes_of_first_rank(const Notes& own, const Ranks& ranks) {
  if (ranks.count() == 1) return own;
  const auto first = [&](const std::string& text) { return ranks.gather(text)[0]; };
  Notes notes;
  auto next = own.begin();
  for (std::size_t left = std::stoull(first(std::to_string(own.size()))); left > 0; --left) {
    const auto [name, text] = next != own.end() ? *next++ : Notes::value_type();
    const std::string first_name = first(name);
    notes[first_name] = first(text);
  }
  return notes;
}

/// The trainer would refuse the same, but only after a whole epoch of training.
void expect_same_features(const Schema& train, const Schema& valid) {
  for (const char* ids : {"categories", "wide"}) {
    const bool is_ours = train.contains(ids);
    if (is_ours == valid.contains(ids) && (!is_ours || train[ids] == valid[ids])) continue;
    fail<UsageError>("validation would not get the '{}' that training gets", ids);
  }
  const bool has_ids = train.contains("categories") || train.contains("wide");
  // A graph of the user's own may read any sources.
  if (!train.contains("features") && (has_ids || train.sources.size() != 2)) return;
  const SourceSpec& ours = learnt_source(train);
  const SourceSpec& theirs = learnt_source(valid);
  const auto width = [](const SourceSpec& source) {
    if (!source.has_fixed_shape()) return varying;
    return std::reduce(source.shape.begin(), source.shape.end(), std::int64_t{1},
                       std::multiplies());
  };
  if (ours.dtype == theirs.dtype && width(ours) == width(theirs)) return;
  fail<UsageError>("validation would get '{}', but training gets '{}'", to_string(theirs),
                   to_string(ours));
}

/// Fitted by itself, a `normalize` or a `whiten` would see other crops than training's did, and
/// give the model other numbers than it learnt with. So each takes those of its counterpart.
Pipeline fitted_like(const Pipeline& valid, const Pipeline& training, const Dataset& data) {
  const std::string given = to_string(valid) + " |";
  const Pipeline fitted = fit(valid, data);
  std::map<std::string, std::size_t> occurrences;
  Pipeline result;
  for (const Transformer& step : fitted.transformers()) {
    const std::string name(Access::impl(step)->name());
    const std::size_t occurrence = occurrences[name]++;
    std::vector<Transformer> alike;
    std::ranges::copy_if(
        training.transformers(), std::back_inserter(alike),
        [&](const Transformer& each) { return Access::impl(each)->name() == name; });
    const bool has_learnt = (name == "normalize" || name == "whiten") &&
                            given.find(to_string(step) + " |") == std::string::npos;
    result |= has_learnt && occurrence < alike.size() ? alike[occurrence] : step;
  }
  return result;
}

void add_validation(PreparedRun& run) {
  RunOptions& options = run.options;
  if (options.valid_pipeline) {
    options.valid_pipeline =
        fitted_like(*options.valid_pipeline, run.train.pipeline(), run.data.train);
  }
  // Each good example counts exactly once: none is drawn twice, or left to a shard of no rank.
  StreamOptions once = options.stream;
  once.shard = options.trainer.ranks.shard();
  if (once.on_error == OnError::substitute) once.on_error = OnError::skip;
  run.valid = DataStream(*run.data.valid, SequentialScheme{*options.settings.batch_size}, once) |
              options.valid_pipeline.value_or(run.train.pipeline().for_evaluation());
  expect_same_features(run.train.schema(), run.valid->schema());
}

/// A sequential stream has no length, so a schedule that the user gives must state its own. One
/// that was chosen takes the data set's.
LearningRateSchedule schedule_of(const PreparedRun& run, bool is_chosen) {
  const RunSettings& settings = run.options.settings;
  const std::string& text = *settings.learning_rate_schedule;
  if (!run.train.is_sequential()) {
    return parse_learning_rate_schedule(text, run.train.batches_per_epoch() * *settings.epochs);
  }
  if (!is_chosen) return parse_learning_rate_schedule(text);
  const std::size_t batches = run.data.train.size() / run.train.batch_size() + 1;
  return parse_learning_rate_schedule(text, batches * *settings.epochs);
}

/// By default the cache leaves room for the model, and for the kernel's own cache of the files. The
/// ranks on one machine share it.
LoaderOptions with_share_of_cache(const PreparedRun& run, std::size_t examples) {
  const RunOptions& options = run.options;
  const std::size_t usual = *options.settings.epochs > 1
                                ? available_memory() / 4 / options.trainer.ranks.local_count()
                                : 0;
  const double all = run.data.train.size() + (run.data.valid ? run.data.valid->size() : 0);
  LoaderOptions loader = options.loader;
  loader.cache_bytes =
      static_cast<std::size_t>(options.cache_bytes.value_or(usual) * (examples / all));
  return loader;
}

}  // namespace

PreparedRun prepare_run(const Dataset& data, RunOptions options, const RunFolder* folder) {
  check_run_options(options);
  take_share_of_ranks(options);
  const bool has_own_schedule = options.settings.learning_rate_schedule.has_value();
  const bool has_own_valid_pipeline = options.valid_pipeline.has_value();
  std::optional<Checkpoint> initial;
  Notes inherited;
  if (folder != nullptr && folder->saved()) {
    inherited = settings_to_resume(*folder->saved(), folder->progress_in(*folder->saved()));
  } else if (!options.init.empty()) {
    initial = load_checkpoint(model_path(options.init));
    inherited = settings_to_start_from(*initial, data, options.settings);
  }
  inherit_settings(options, notes_of_first_rank(inherited, options.trainer.ranks));
  options.seed = options.seed.value_or(1);
  options.trainer.label_smoothing = options.label_smoothing.value_or(0);
  options.trainer.seed = options.stream.seed = *options.seed;

  RunData parts = divide_data(data, options);
  if (parts.train.size() == 0) fail<UsageError>("run: there are no examples to train on");
  if (!parts.valid && options.valid_pipeline) {
    fail<UsageError>("--valid-pipeline needs validation data{}",
                     has_own_valid_pipeline ? "" : ", and the run has one; give its --valid again");
  }
  if (!parts.valid && options.patience > 0U) fail<UsageError>("--patience needs validation data");
  options.settings =
      choose_settings(parts.train, options.settings, options.on_notice, options.trainer.loss);
  if (options.balances_class_weights)
    options.trainer.class_weights = balanced_class_weights(parts.train);
  options.trainer.optimizer = *options.settings.optimizer;

  const std::size_t batch_size = *options.settings.batch_size;
  const Scheme scheme = options.scheme ? options.scheme(batch_size) : ShuffledScheme{batch_size};
  const Pipeline fitted = fit(*options.settings.pipeline, parts.train);
  const DataStream train = DataStream(parts.train, scheme, options.stream) | fitted;
  PreparedRun run{std::move(options), std::move(parts), train, std::nullopt, std::move(initial)};
  if (run.data.valid) add_validation(run);
  run.options.trainer.learning_rate_schedule = schedule_of(run, !has_own_schedule);
  return run;
}

Notes reading_notes(const PreparedRun& run) {
  const Dataset& train = run.data.train;
  const Dataset valid = run.data.valid.value_or(train);
  const Notes of_training = input_notes(train, run.train.pipeline(), valid);
  Notes notes = run.valid ? input_notes(valid, run.valid->pipeline(), train) : of_training;
  if (notes != of_training) {
    for (const auto& [name, text] : of_training) notes[training_input_prefix + name] = text;
  }
  notes.insert(run.data.notes.begin(), run.data.notes.end());
  if (run.valid) notes[valid_pipeline_note] = to_string(run.valid->pipeline());
  if (const std::string layout = table_layout(train); !layout.empty()) notes[layout_note] = layout;
  if (Access::impl(train)->ignores_orientation(0)) notes[orientation_note] = "true";
  return notes;
}

LoaderOptions train_loader_options(const PreparedRun& run) {
  return with_share_of_cache(run, run.data.train.size());
}

LoaderOptions valid_loader_options(const PreparedRun& run) {
  LoaderOptions options = with_share_of_cache(run, run.data.valid->size());
  options.on_batch = {};
  options.on_collapse = {};
  options.trace.reset();
  return options;
}

}  // namespace headrace::detail
