#include "train_reports.h"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

namespace headrace::cli {
namespace {

std::string time_lines(const std::vector<EpochResult>& epochs) {
  EpochReport total;
  for (const EpochResult& epoch : epochs) {
    total.seconds += epoch.train.seconds;
    total.wait_seconds += epoch.train.wait_seconds;
    add_phases(total.phases, epoch.train.phases);
  }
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

void add_phases(std::vector<PhaseTime>& total, const std::vector<PhaseTime>& more) {
  for (const PhaseTime& phase : more) {
    const auto same = std::ranges::find_if(total, [&](const PhaseTime& other) {
      return other.name == phase.name && other.device == phase.device;
    });
    if (same == total.end()) {
      total.push_back(phase);
    } else {
      same->seconds += phase.seconds;
    }
  }
}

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

std::string evaluation_lines(const Evaluation& result, std::string_view loss_label) {
  return to_string(result, loss_label);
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
  if (shown.valid) text += evaluation_lines(*shown.valid, "valid loss");
  if (shown.valid && !shown.valid->classes.empty()) text += '\n';
  return text + time_lines(epochs);
}

std::string metrics_csv(const std::vector<EpochResult>& epochs) {
  std::string text =
      "epoch,train_loss,valid_loss,valid_accuracy,valid_auc,seconds,examples_per_second,"
      "valid_top_5_accuracy,valid_macro_f1,valid_rmse,valid_mae,valid_r2\n";
  for (std::size_t number = 1; number <= epochs.size(); ++number) {
    const EpochResult& epoch = epochs[number - 1];
    const auto add_cells = [&](std::initializer_list<std::string_view> names) {
      for (const std::string_view name : names) {
        const std::optional<Metric> metric = validation_metric(epoch, name);
        text += metric ? fmt::format(",{}", metric->value) : ",";
      }
    };
    text += fmt::format("{},{}", number, epoch.train.loss);
    add_cells({"loss", "accuracy", "auc"});
    text += fmt::format(",{:.3f},{:.0f}", epoch.train.seconds, epoch.examples_per_second());
    add_cells({"top_5_accuracy", "macro_f1", "rmse", "mae", "r2"});
    text += '\n';
  }
  return text;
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
