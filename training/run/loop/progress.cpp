#include "training/run/loop/progress.h"

#include <algorithm>
#include <array>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace headrace {

EpochReport& operator+=(EpochReport& first, const EpochReport& rest) {
  if (first.examples == 0) return first = rest;
  const double share = static_cast<double>(rest.examples) / (first.examples + rest.examples);
  first.loss += share * (rest.loss - first.loss);
  first.examples += rest.examples;
  first.batches += rest.batches;
  first.seconds += rest.seconds;
  first.wait_seconds += rest.wait_seconds;
  // A resumed run may have other devices.
  for (const PhaseTime& phase : rest.phases) {
    const auto same = std::ranges::find_if(first.phases, [&](const PhaseTime& other) {
      return other.name == phase.name && other.device == phase.device;
    });
    if (same == first.phases.end()) {
      first.phases.push_back(phase);
    } else {
      same->seconds += phase.seconds;
    }
  }
  return first;
}

namespace detail {
namespace {

/// The figures that an evaluation may lack, by their names in checkpoints.
constexpr auto evaluation_figures =
    std::to_array<std::pair<const char*, std::optional<double> Evaluation::*>>(
        {{"accuracy", &Evaluation::accuracy},
         {"auc", &Evaluation::auc},
         {"macro_f1", &Evaluation::macro_f1},
         {"rmse", &Evaluation::rmse},
         {"mae", &Evaluation::mae},
         {"r2", &Evaluation::r2}});

/// Unlike a conversion, it throws for a fraction or a sign.
std::size_t stored_count(const nlohmann::json& json) {
  return json.get_ref<const nlohmann::json::number_unsigned_t&>();
}

nlohmann::json stored(const EpochReport& report) {
  nlohmann::json phases = nlohmann::json::array();
  for (const auto& [name, device, seconds] : report.phases) {
    phases.push_back({{"name", name}, {"device", device}, {"seconds", seconds}});
  }
  return {{"loss", report.loss},       {"examples", report.examples},
          {"batches", report.batches}, {"seconds", report.seconds},
          {"phases", phases},          {"wait_seconds", report.wait_seconds}};
}

EpochReport report_in(const nlohmann::json& json) {
  EpochReport report{json.at("loss"), stored_count(json.at("examples")),
                     stored_count(json.at("batches")), json.at("seconds"), json.at("wait_seconds")};
  for (const nlohmann::json& phase : json.at("phases")) {
    report.phases.push_back({phase.at("name"), phase.at("device"), phase.at("seconds")});
  }
  return report;
}

nlohmann::json stored(const Evaluation& result) {
  nlohmann::json json = {{"loss", result.loss}, {"examples", result.examples}};
  for (const auto& [name, member] : evaluation_figures) {
    if (const std::optional<double> value = result.*member) json[name] = *value;
  }
  if (!result.top_k_accuracy.empty()) json["top_k_accuracy"] = result.top_k_accuracy;
  return json;
}

Evaluation evaluation_in(const nlohmann::json& json) {
  Evaluation result{json.at("loss"), stored_count(json.at("examples"))};
  for (const auto& [name, member] : evaluation_figures) {
    if (json.contains(name)) result.*member = json[name].get<double>();
  }
  result.top_k_accuracy = json.value("top_k_accuracy", std::vector<double>());
  return result;
}

/// A comma for each name, and after it that metric's value, if the validation has one.
std::string metric_cells(const std::optional<Evaluation>& valid,
                         std::initializer_list<std::string_view> names) {
  const std::vector<Metric> metrics = valid ? metrics_of(*valid) : std::vector<Metric>();
  std::string cells;
  for (const std::string_view name : names) {
    const auto found = std::ranges::find(metrics, name, &Metric::name);
    cells += found != metrics.end() ? fmt::format(",{}", found->value) : ",";
  }
  return cells;
}

}  // namespace

std::optional<std::size_t> lowest_loss_epoch(const std::vector<EpochResult>& epochs) {
  std::optional<std::size_t> best;
  for (std::size_t epoch = 0; epoch < epochs.size(); ++epoch) {
    const std::optional<Evaluation>& valid = epochs[epoch].valid;
    if (valid && (!best || valid->loss < epochs[*best].valid->loss)) best = epoch;
  }
  return best;
}

void drop_older_classes(std::vector<EpochResult>& epochs) {
  const std::optional<std::size_t> best = lowest_loss_epoch(epochs);
  for (std::size_t epoch = 0; epoch + 1 < epochs.size(); ++epoch) {
    std::optional<Evaluation>& valid = epochs[epoch].valid;
    if (!valid || epoch == best) continue;
    // Unlike `clear`, these give the memory back.
    valid->classes = std::vector<ClassFigures>();
    valid->confusion = std::vector<ConfusionCell>();
  }
}

std::string progress_text(const TrainProgress& progress) {
  nlohmann::json epochs = nlohmann::json::array();
  for (const auto& [train, valid] : progress.epochs) {
    epochs.push_back({{"train", stored(train)}});
    if (valid) epochs.back()["valid"] = stored(*valid);
  }
  const nlohmann::json json = {{"epochs", epochs}, {"begun", stored(progress.begun)}};
  return json.dump();
}

std::optional<TrainProgress> parse_progress(const std::string& text) {
  try {
    const nlohmann::json json = nlohmann::json::parse(text);
    TrainProgress progress{{}, report_in(json.at("begun"))};
    for (const nlohmann::json& epoch : json.at("epochs")) {
      progress.epochs.push_back({report_in(epoch.at("train")), std::nullopt});
      if (epoch.contains("valid")) progress.epochs.back().valid = evaluation_in(epoch["valid"]);
    }
    return progress;
  } catch (const nlohmann::json::exception&) {
    return std::nullopt;
  }
}

std::string metrics_text(const std::vector<EpochResult>& epochs) {
  std::string text =
      "epoch,train_loss,valid_loss,valid_accuracy,valid_auc,seconds,examples_per_second,"
      "valid_top_5_accuracy,valid_macro_f1,valid_rmse,valid_mae,valid_r2\n";
  for (std::size_t epoch = 0; epoch < epochs.size(); ++epoch) {
    const auto& [train, valid] = epochs[epoch];
    text += fmt::format("{},{}", epoch + 1, train.loss);
    text += metric_cells(valid, {"loss", "accuracy", "auc"});
    text += fmt::format(",{:.3f},{:.0f}", train.seconds, epochs[epoch].examples_per_second());
    text += metric_cells(valid, {"top_5_accuracy", "macro_f1", "rmse", "mae", "r2"}) + '\n';
  }
  return text;
}

}  // namespace detail
}  // namespace headrace
