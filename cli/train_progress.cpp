#include "train_progress.h"

#include <nlohmann/json.hpp>

namespace headrace::cli {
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
  if (result.accuracy) json["accuracy"] = *result.accuracy;
  if (result.auc) json["auc"] = *result.auc;
  return json;
}

Evaluation evaluation_in(const nlohmann::json& json) {
  Evaluation result{json.at("loss"), stored_count(json.at("examples"))};
  if (json.contains("accuracy")) result.accuracy = json["accuracy"].get<double>();
  if (json.contains("auc")) result.auc = json["auc"].get<double>();
  return result;
}

}  // namespace

EpochReport joined(EpochReport first, const EpochReport& rest) {
  if (first.examples == 0) return rest;
  const double share = static_cast<double>(rest.examples) / (first.examples + rest.examples);
  first.loss += share * (rest.loss - first.loss);
  first.examples += rest.examples;
  first.batches += rest.batches;
  first.seconds += rest.seconds;
  first.wait_seconds += rest.wait_seconds;
  add_phases(first.phases, rest.phases);
  return first;
}

std::optional<std::size_t> best_epoch(const std::vector<EpochResult>& epochs) {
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

}  // namespace headrace::cli
