#include "json_reports.h"

#include <nlohmann/json.hpp>

namespace headrace::cli {
namespace {

using Json = nlohmann::ordered_json;

/// File names need not be UTF-8, but JSON must.
std::string text_of(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

void add_loader_figures(Json& json, const Profile& profile) {
  const Percentiles& wait = profile.batch_wait_ms;
  json["batch_wait_ms"] = {
      {"p50", wait.p50}, {"p90", wait.p90}, {"p99", wait.p99}, {"max", wait.max}};
  json["workers"] = profile.workers;
  json["memory_budget"] = profile.memory_budget;
  json["peak_bytes"] = profile.peak_bytes;
  json["oversized_count"] = profile.oversized_count;
  json["oversized_keys"] = profile.oversized_keys;
  const CacheProfile& cache = profile.cache;
  json["cache"] = {{"capacity", cache.capacity},
                   {"bytes", cache.bytes},
                   {"hits", cache.hits},
                   {"misses", cache.misses}};
  json["plan"] = profile.plan;
}

}  // namespace

std::string profile_json(const Profile& profile) {
  Json json = {{"epochs", Json::array()}};
  for (const EpochProfile& epoch : profile.epochs) {
    json["epochs"].push_back(
        {{"examples", epoch.examples}, {"batches", epoch.batches}, {"seconds", epoch.seconds}});
  }
  add_loader_figures(json, profile);
  return text_of(json);
}

std::string training_json(const std::vector<EpochResult>& epochs, const Profile& profile) {
  Json json = {{"epochs", Json::array()}};
  for (const EpochResult& result : epochs) {
    Json epoch = {{"train_loss", result.train.loss},
                  {"seconds", result.train.seconds},
                  {"examples_per_second", result.examples_per_second()}};
    if (const auto& valid = result.valid) {
      epoch["valid_loss"] = valid->loss;
      if (valid->accuracy) epoch["valid_accuracy"] = *valid->accuracy;
      if (valid->auc) epoch["valid_auc"] = *valid->auc;
    }
    json["epochs"].push_back(epoch);
  }
  add_loader_figures(json, profile);
  return text_of(json);
}

}  // namespace headrace::cli
