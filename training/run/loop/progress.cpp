#include "training/run/loop/progress.h"

#include <algorithm>

#include <fmt/core.h>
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
  return json;
}

Evaluation evaluation_in(const nlohmann::json& json) {
  Evaluation result{json.at("loss"), stored_count(json.at("examples"))};
  for (const auto& [name, member] : evaluation_figures) {
    if (json.contains(name)) result.*member = json[name].get<double>();
  }
  return result;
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
  const auto cell = [](std::optional<double> value) {
    return value ? fmt::format("{}", *value) : "";
  };
  std::string text =
      "epoch,train_loss,valid_loss,valid_accuracy,valid_auc,seconds,examples_per_second\n";
  for (std::size_t epoch = 0; epoch < epochs.size(); ++epoch) {
    const auto& [train, valid] = epochs[epoch];
    const std::string measured =
        valid ? fmt::format("{},{},{}", valid->loss, cell(valid->accuracy), cell(valid->auc))
              : ",,";
    text += fmt::format("{},{},{},{:.3f},{:.0f}\n", epoch + 1, train.loss, measured, train.seconds,
                        epochs[epoch].examples_per_second());
  }
  return text;
}

}  // namespace detail
}  // namespace headrace
