#include "train_reports.h"

#include <cmath>

#include <fmt/format.h>

namespace headrace::cli {
namespace {

std::string time_lines(const std::vector<EpochResult>& epochs) {
  EpochReport total;
  for (const EpochResult& epoch : epochs) total += epoch.train;
  const auto line = [&](std::string_view name, double seconds, std::string_view remark) {
    return fmt::format("{:<12}{:.3f} s, {:.0f}% of training, {}\n", name, seconds,
                       100 * seconds / total.seconds, remark);
  };
  std::string lines = line("waiting", total.wait_seconds, "for data");
  for (const PhaseTime& phase : total.phases) {
    lines += line(phase.name, phase.seconds, "on " + phase.device);
  }
  return lines;
}

std::optional<Metric> validation_metric(const EpochResult& epoch, std::string_view name) {
  if (!epoch.valid) return std::nullopt;
  for (const Metric& metric : metrics_of(*epoch.valid)) {
    if (metric.name == name) return metric;
  }
  return std::nullopt;
}

}  // namespace

std::string chosen_device_line(const Trainer& trainer) {
  const std::vector<ParameterDescription> parameters = trainer.describe();
  if (parameters.empty()) return "";
  std::string line = fmt::format("{:<12}{}, chosen by auto", "device", parameters[0].device);
  if (parameters[0].device != "cpu") return line + '\n';
  const Devices devices = list_devices();
  if (devices.gpus.empty()) line += ": " + devices.why_no_gpus;
  for (const GpuDescription& gpu : devices.gpus) {
    line += fmt::format("; {}: {}", gpu.device, gpu.problem);
  }
  return line + '\n';
}

std::string epoch_line(const EpochResult& result) {
  std::string line = fmt::format("  loss {:.4f}", result.train.loss);
  if (const auto& valid = result.valid) {
    line += fmt::format("  valid loss {:.4f}", valid->loss);
    if (valid->accuracy) line += fmt::format("  accuracy {:.4f}", *valid->accuracy);
    if (valid->rmse) line += fmt::format("  RMSE {:.6g}", *valid->rmse);
  }
  return line + fmt::format("  {:.0f} examples/s\n", result.examples_per_second());
}

std::optional<Evaluation> kept_evaluation(const std::vector<EpochResult>& epochs,
                                          std::optional<std::size_t> best) {
  if (epochs.empty()) return std::nullopt;
  return epochs[best.value_or(epochs.size() - 1)].valid;
}

std::string training_summary(const std::vector<EpochResult>& epochs,
                             std::optional<std::size_t> best) {
  if (epochs.empty()) return "";
  const EpochResult& shown = best ? epochs[*best] : epochs.back();
  std::string text =
      best ? fmt::format("{:<12}{} of {}\n", "best epoch", *best + 1, epochs.size()) : "";
  text += fmt::format("{:<12}{:.4f}\n", "train loss", shown.train.loss);
  if (shown.valid) text += to_string(*shown.valid, "valid loss");
  if (shown.valid && !shown.valid->classes.empty()) text += '\n';
  return text + time_lines(epochs);
}

std::vector<Curve> learning_curves(const std::vector<EpochResult>& epochs) {
  if (epochs.empty()) return {};
  std::vector<Curve> curves = {{.name = "training", .plot = "Loss"}};
  for (const EpochResult& epoch : epochs) curves[0].values.push_back(epoch.train.loss);
  const std::optional<Evaluation>& last = epochs.back().valid;
  if (!last) return curves;
  for (const Metric& metric : metrics_of(*last)) {
    Curve curve{.name = metric.label, .plot = "Validation"};
    if (metric.name == "loss") curve = {.name = "validation", .plot = "Loss"};
    if (metric.name == "rmse" || metric.name == "mae") curve.plot = "Validation error";
    for (const EpochResult& epoch : epochs) {
      // A run that an earlier release began lacks some, which leaves their points out.
      const std::optional<Metric> point = validation_metric(epoch, metric.name);
      curve.values.push_back(point ? point->value : std::nan(""));
    }
    curves.push_back(std::move(curve));
  }
  return curves;
}

}  // namespace headrace::cli
