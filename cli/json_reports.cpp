#include "json_reports.h"

#include <algorithm>

#include "json_text.h"

namespace headrace::cli {
namespace {

using Json = nlohmann::ordered_json;

Json json_of(const Percentiles& times) {
  return {{"p50", times.p50}, {"p90", times.p90}, {"p99", times.p99}, {"max", times.max}};
}

Json json_of(const ThroughputChange& change) {
  return {{"batch", change.batch},
          {"before", change.before},
          {"after", change.after},
          {"cause", to_string(change.cause)}};
}

Json json_of(const StageProfile& stage) {
  return {{"name", stage.name},
          {"busy_seconds", stage.busy_seconds},
          {"starved_seconds", stage.starved_seconds},
          {"blocked_seconds", stage.blocked_seconds}};
}

Json json_of(const SlowExample& example) {
  return {{"key", example.key}, {"ms", example.ms}, {"stage", example.stage}};
}

Json json_of(const BadExample& example) {
  return {{"key", example.key}, {"error", example.error}};
}

Json json_of(const PhaseTime& phase) {
  return {{"name", phase.name}, {"device", phase.device}, {"seconds", phase.seconds}};
}

template <typename Item>
Json list_of(const std::vector<Item>& items) {
  Json list = Json::array();
  for (const Item& item : items) list.push_back(json_of(item));
  return list;
}

void add_loader_figures(Json& json, const Profile& profile) {
  const Verdict& verdict = profile.verdict;
  json["bottleneck"] = verdict.bottleneck;
  json["verdict"] = {{"cause", to_string(verdict.cause)},
                     {"finding", verdict.finding},
                     {"advice", verdict.advice},
                     {"changes", list_of(verdict.changes)}};
  json["batch_wait_ms"] = json_of(profile.batch_wait_ms);
  json["batch_ready_ms"] = json_of(profile.batch_ready_ms);
  json["consumer_ms"] = json_of(profile.consumer_ms);
  json["stages"] = list_of(profile.stages);
  json["slowest"] = list_of(profile.slowest);
  json["reads"] = {{"bytes", profile.reads.bytes},
                   {"from_page_cache", profile.reads.from_page_cache},
                   {"from_storage", profile.reads.from_storage}};
  json["workers"] = profile.workers;
  json["memory_budget"] = profile.memory_budget;
  json["peak_bytes"] = profile.peak_bytes;
  json["lock_seconds"] = profile.lock_seconds;
  json["oversized_count"] = profile.oversized_count;
  json["oversized_keys"] = profile.oversized_keys;
  json["bad_count"] = profile.bad_count;
  json["bad"] = list_of(profile.bad);
  const CacheProfile& cache = profile.cache;
  json["cache"] = {{"capacity", cache.capacity},
                   {"bytes", cache.bytes},
                   {"hits", cache.hits},
                   {"misses", cache.misses}};
  json["plan"] = profile.plan;
}

/// The report has the examples, the sources and the classes.
Json account_json(const Account& account) {
  Json json = {{"format", account.format},     {"split", account.split},
               {"splits", account.splits},     {"target", account.target},
               {"encoding", account.encoding}, {"passed_over", Json::array()}};
  for (const auto& [what, remedy] : account.passed_over) {
    json["passed_over"].push_back({{"what", what}, {"remedy", remedy}});
  }
  if (account.first_label) json["first_label"] = *account.first_label;
  return json;
}

Json column_json(const ColumnReport& column) {
  Json json = {{"name", column.name},           {"type", column.is_text ? "text" : "number"},
               {"is_target", column.is_target}, {"missing", column.missing},
               {"distinct", column.distinct},   {"has_more", column.has_more}};
  if (column.smallest) json["smallest"] = *column.smallest;
  if (column.largest) json["largest"] = *column.largest;
  return json;
}

/// Each class has its row of the confusion matrix, without the zeros.
Json classes_json(const Evaluation& result) {
  Json classes = Json::array();
  for (const auto& [name, precision, recall, f1, support] : result.classes) {
    classes.push_back({{"name", name},
                       {"precision", precision},
                       {"recall", recall},
                       {"f1", f1},
                       {"support", support},
                       {"predicted_as", Json::object()}});
  }
  for (const auto& [actual, predicted, count] : result.confusion) {
    classes[actual]["predicted_as"][result.classes[predicted].name] = count;
  }
  return classes;
}

Json measured_json(const Evaluation& result, const std::string& split) {
  Json json = {{"examples", result.examples}};
  if (!split.empty()) json["split"] = split;
  for (const Metric& metric : metrics_of(result)) json[metric.name] = metric.value;
  if (!result.top_k_accuracy.empty()) json["top_k_accuracy"] = result.top_k_accuracy;
  if (!result.classes.empty()) json["classes"] = classes_json(result);
  return json;
}

}  // namespace

std::string inspection_json(const InspectReport& report) {
  Json json = {{"examples", report.examples},
               {"classes", report.classes},
               {"examples_per_class", report.examples_per_class},
               {"sources", Json::array()},
               {"bad", list_of(report.bad)},
               {"account", account_json(report.account)}};
  for (const SourceReport& source : report.sources) {
    json["sources"].push_back({{"name", source.spec.name},
                               {"kind", to_string(*source.spec.kind)},
                               {"belongs_to", source.spec.belongs_to},
                               {"dtype", to_string(source.spec.dtype)},
                               {"smallest", source.smallest},
                               {"median", source.median},
                               {"largest", source.largest},
                               {"formats", source.formats},
                               {"reoriented", source.reoriented}});
  }
  for (const ColumnReport& column : report.columns) json["columns"].push_back(column_json(column));
  return report_text(json);
}

std::string profile_json(const Profile& profile) {
  Json json = {{"epochs", Json::array()}};
  for (const EpochProfile& epoch : profile.epochs) {
    json["epochs"].push_back(
        {{"examples", epoch.examples}, {"batches", epoch.batches}, {"seconds", epoch.seconds}});
  }
  add_loader_figures(json, profile);
  return report_text(json);
}

std::string evaluation_json(const Evaluation& result, const std::string& split) {
  return report_text(measured_json(result, split));
}

std::string training_json(const std::vector<EpochResult>& epochs, std::optional<std::size_t> best,
                          const Trainer& trainer, const Profile& profile) {
  Json json = {{"epochs", Json::array()}};
  for (const EpochResult& result : epochs) {
    Json epoch = {{"train_loss", result.train.loss},
                  {"seconds", result.train.seconds},
                  {"examples_per_second", result.examples_per_second()},
                  {"wait_share", result.train.wait_seconds / result.train.seconds},
                  {"phases", list_of(result.train.phases)}};
    if (const auto& valid = result.valid) {
      for (const Metric& metric : metrics_of(*valid)) epoch["valid_" + metric.name] = metric.value;
    }
    json["epochs"].push_back(epoch);
  }
  if (best) json["best_epoch"] = *best + 1;
  if (const auto kept = kept_evaluation(epochs, best))
    json["validation"] = measured_json(*kept, "");
  for (const ParameterDescription& parameter : trainer.describe()) {
    const Tensor weights = trainer.parameter(parameter.name);
    json["parameters"].push_back({{"name", parameter.name},
                                  {"shape", parameter.shape},
                                  {"optimizer", parameter.optimizer},
                                  {"sparse", parameter.sparse},
                                  {"device", parameter.device},
                                  {"zeros", std::ranges::count(weights.values<float>(), 0.0F)}});
  }
  add_loader_figures(json, profile);
  return report_text(json);
}

std::string devices_json(const Devices& devices, const std::vector<KernelCheck>& checks) {
  Json json = {{"instruction_set", devices.instruction_set},
               {"cores", devices.cores},
               {"gpus", Json::array()}};
  for (const GpuDescription& gpu : devices.gpus) {
    json["gpus"].push_back({{"device", gpu.device},
                            {"name", gpu.name},
                            {"memory_bytes", gpu.memory_bytes},
                            {"compute_capability", gpu.compute_capability},
                            {"problem", gpu.problem}});
  }
  if (devices.gpus.empty()) json["why_no_gpus"] = devices.why_no_gpus;
  for (const KernelCheck& check : checks) {
    json["checks"].push_back({{"name", check.name},
                              {"ran_on", check.ran_on},
                              {"values", check.values},
                              {"failure", check.failure}});
  }
  return report_text(json);
}

}  // namespace headrace::cli
