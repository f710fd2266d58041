#include "training/run/loop/settings.h"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "src/base/core/access.h"
#include "src/base/core/named.h"
#include "src/stream/step.h"
#include "training/run/loop/loader_state.h"
#include "training/run/saved/adaptation.h"
#include "training/run/saved/held_out.h"

namespace headrace::detail {
namespace {

/// Only the range of many, since a line for people cannot hold thousands.
std::string class_weights_text(const std::vector<double>& weights) {
  constexpr std::size_t most_listed = 10;
  if (weights.size() <= most_listed)
    return fmt::format("class weights {:.4g}", fmt::join(weights, " "));
  return fmt::format("class weights from {:.4g} to {:.4g}", std::ranges::min(weights),
                     std::ranges::max(weights));
}

std::string setting_note(std::string_view name) {
  return fmt::format("setting.{}", name);
}

/// A group's name follows it.
std::string group_prefix() {
  return setting_note("group.");
}

template <typename Number>
void inherit_number(std::optional<Number>& value, const Notes& settings, std::string_view name) {
  Number number{};
  if (!value && read_note(settings, setting_note(name), number)) value = number;
}

template <typename Value, typename Parse>
void inherit_text(std::optional<Value>& value, const Notes& settings, std::string_view name,
                  const Parse& parse) {
  const auto found = settings.find(setting_note(name));
  if (value || found == settings.end()) return;
  try {
    value = parse(found->second);
  } catch (const UsageError& error) {
    fail<UsageError>("run: the saved {} cannot be read back, so give it again: {}", name,
                     error.what());
  }
}

/// A group's note has its multiplier, and then any optimizer.
void inherit_groups(std::vector<ParameterGroup>& groups, const Notes& settings) {
  for (const auto& [note, text] : settings) {
    if (!note.starts_with(group_prefix())) continue;
    ParameterGroup group{note.substr(group_prefix().size())};
    if (find_named(groups, group.name) != nullptr) continue;
    read_note(settings, note, group.learning_rate_multiplier);
    const std::size_t space = text.find(' ');
    if (space != std::string::npos) group.optimizer = parse_optimizer(text.substr(space + 1));
    groups.push_back(std::move(group));
  }
}

void inherit_class_weights(TrainerOptions& options, const Notes& settings) {
  if (!options.class_weights.empty()) return;
  std::istringstream weights(note_in(settings, setting_note("class_weights")));
  weights.imbue(std::locale::classic());
  for (double weight = 0; weights >> weight;) options.class_weights.push_back(weight);
}

/// Reads back `learning_text`, of a run that had no group but the wide part's.
void add_settings_in_learning_text(std::string_view text, Notes& settings) {
  const auto take_from = [&](std::string_view mark) {
    const std::size_t start = text.rfind(mark);
    if (start == std::string_view::npos) return std::string();
    std::string part(text.substr(start + mark.size()));
    text = text.substr(0, start);
    return part;
  };
  const std::string norm = take_from(", clipped at ");
  if (!norm.empty()) settings[setting_note("max_gradient_norm")] = norm;
  const std::string schedule = take_from(", schedule ");
  settings[setting_note("schedule")] = schedule.empty() ? "constant" : schedule;
  take_from(" for 'wide'");
  const std::string wide = take_from("), ");
  if (!wide.empty()) settings[group_prefix() + "wide"] = "1 " + wide;
  settings[setting_note("optimizer")] = std::string(text) + (wide.empty() ? "" : ")");
}

}  // namespace

void fill_empty(RunSettings& settings, const RunSettings& others) {
  const auto fill = [&](auto member) {
    if (!(settings.*member)) settings.*member = others.*member;
  };
  fill(&RunSettings::model);
  fill(&RunSettings::pipeline);
  fill(&RunSettings::optimizer);
  fill(&RunSettings::learning_rate_schedule);
  fill(&RunSettings::epochs);
  fill(&RunSettings::batch_size);
}

Notes settings_notes(const RunOptions& options) {
  Notes notes;
  const auto add = [&](std::string_view name, const auto& value) {
    if (value) notes[setting_note(name)] = fmt::format("{}", *value);
  };
  notes[setting_note("optimizer")] = to_string(*options.settings.optimizer);
  add("schedule", options.settings.learning_rate_schedule);
  add("epochs", options.settings.epochs);
  add("batch_size", options.settings.batch_size);
  add("seed", options.seed);
  add("patience", options.patience);
  add("label_smoothing", options.label_smoothing);
  add("max_gradient_norm", options.trainer.max_gradient_norm);
  const TrainerOptions& trainer = options.trainer;
  if (!trainer.class_weights.empty()) {
    notes[setting_note("class_weights")] = fmt::format("{}", fmt::join(trainer.class_weights, " "));
  }
  if (options.valid_pipeline) {
    notes[setting_note("valid_pipeline")] = to_string(*options.valid_pipeline);
  }
  for (const auto& [name, optimizer, multiplier] : options.trainer.groups) {
    notes[group_prefix() + name] =
        fmt::format("{}{}", multiplier, optimizer ? ' ' + to_string(*optimizer) : "");
  }
  return notes;
}

Notes settings_to_resume(const Checkpoint& saved, const TrainProgress& progress) {
  Notes settings = saved.notes;
  std::erase_if(settings, [](const auto& note) { return !note.first.starts_with("setting."); });
  if (settings.empty()) {
    if (saved.notes.contains(learning_note)) {
      add_settings_in_learning_text(saved.notes.at(learning_note), settings);
    }
    if (const std::optional<OrderSettings> order = order_settings_in(saved.loader_state)) {
      settings[setting_note("seed")] = order->seed;
      settings[setting_note("batch_size")] = std::to_string(order->batch_size);
    }
  }
  settings.emplace(setting_note("epochs"),
                   std::to_string(std::max(usual_epochs, progress.epochs.size())));
  settings[setting_note("model")] = saved.model;
  settings[setting_note("pipeline")] = saved.pipeline;
  if (saved.loss) settings[setting_note("loss")] = to_string(*saved.loss);
  if (const std::optional<double> fraction = held_out_fraction(saved.notes)) {
    settings[setting_note("valid_fraction")] = fmt::format("{}", *fraction);
  }
  return settings;
}

Notes settings_to_start_from(const Checkpoint& saved, const Dataset& data,
                             const RunSettings& given) {
  if (saved.model.empty()) return {};
  Notes settings = {{setting_note("model"), saved.model}};
  if (given.pipeline) return settings;
  const DataStream bare(data, SequentialScheme{});
  // What it did to other targets does not hold for these.
  Pipeline pipeline;
  const Pipeline whole = parse_pipeline(saved.pipeline);
  for (const Transformer& step : whole.transformers()) {
    const std::string_view name = Access::impl(step)->name();
    const bool is_on_targets = name == "one_hot" || name == "standardize_targets";
    if (!is_on_targets || saved.schema.classes.size() == data.schema().classes.size())
      pipeline |= step;
  }
  Checkpoint of_training{.schema = saved.schema, .notes = saved.notes};
  for (const auto& [name, text] : saved.notes) {
    const std::string_view prefix = training_input_prefix;
    if (name.starts_with(prefix)) of_training.notes[name.substr(prefix.size())] = text;
  }
  settings[setting_note("pipeline")] = to_string(adapted(pipeline, of_training, bare));
  return settings;
}

void inherit_settings(RunOptions& options, const Notes& settings) {
  RunSettings& own = options.settings;
  inherit_text(own.model, settings, "model", parse_model);
  inherit_text(own.pipeline, settings, "pipeline", parse_pipeline);
  inherit_text(own.optimizer, settings, "optimizer", parse_optimizer);
  inherit_text(own.learning_rate_schedule, settings, "schedule", std::identity());
  inherit_number(own.epochs, settings, "epochs");
  inherit_number(own.batch_size, settings, "batch_size");
  inherit_number(options.seed, settings, "seed");
  inherit_text(options.trainer.loss, settings, "loss", parse_loss);
  inherit_number(options.trainer.max_gradient_norm, settings, "max_gradient_norm");
  inherit_number(options.label_smoothing, settings, "label_smoothing");
  inherit_class_weights(options.trainer, settings);
  // Another model is an error that says so, which a group that it lacks would hide.
  if (own.model && to_string(*own.model) == note_in(settings, setting_note("model"))) {
    inherit_groups(options.trainer.groups, settings);
  }
  if (!options.valid && !options.valid_subset) {
    inherit_number(options.valid_fraction, settings, "valid_fraction");
  }
  // Without validation data these are errors. Going on would replace the best weights, or the
  // preprocessing that predictions use.
  inherit_number(options.patience, settings, "patience");
  inherit_text(options.valid_pipeline, settings, "valid_pipeline", parse_pipeline);
}

void forget_epochs(Notes& settings) {
  settings.erase(setting_note("epochs"));
}

std::string learning_text(const TrainerOptions& options) {
  std::string text = to_string(options.optimizer);
  for (const auto& [name, optimizer, multiplier] : options.groups) {
    if (optimizer) text += fmt::format(", {} for '{}'", to_string(*optimizer), name);
    if (multiplier != 1) text += fmt::format(", {} times the rate for '{}'", multiplier, name);
  }
  const std::string schedule = to_string(options.learning_rate_schedule);
  if (schedule != to_string(LearningRateSchedule())) text += ", schedule " + schedule;
  if (options.max_gradient_norm) text += fmt::format(", clipped at {}", *options.max_gradient_norm);
  if (options.label_smoothing > 0)
    text += fmt::format(", label smoothing {}", options.label_smoothing);
  if (!options.class_weights.empty()) text += ", " + class_weights_text(options.class_weights);
  return text;
}

}  // namespace headrace::detail
