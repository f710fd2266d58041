#include "train_reports.h"

#include <algorithm>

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
  }
  return line + fmt::format("  {:.0f} examples/s\n", result.examples_per_second());
}

std::string evaluation_lines(const Evaluation& result, std::string_view loss_label) {
  std::string text = fmt::format("{:<12}{:.4f}\n", loss_label, result.loss);
  if (result.accuracy) text += fmt::format("{:<12}{:.4f}\n", "accuracy", *result.accuracy);
  if (result.auc) text += fmt::format("{:<12}{:.4f}\n", "AUC", *result.auc);
  return text;
}

std::string training_summary(const std::vector<EpochResult>& epochs,
                             std::optional<std::size_t> best) {
  if (epochs.empty()) return "";
  const EpochResult& shown = best ? epochs[*best] : epochs.back();
  std::string text =
      best ? fmt::format("{:<12}{} of {}\n", "best epoch", *best + 1, epochs.size()) : "";
  text += fmt::format("{:<12}{:.4f}\n", "train loss", shown.train.loss);
  if (shown.valid) text += evaluation_lines(*shown.valid, "valid loss");
  return text + time_lines(epochs);
}

std::string metrics_csv(const std::vector<EpochResult>& epochs) {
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

std::vector<Curve> learning_curves(const std::vector<EpochResult>& epochs) {
  std::vector<Curve> curves = {{.name = "training", .plot = "Loss"},
                               {.name = "validation", .plot = "Loss"},
                               {.name = "accuracy", .plot = "Validation"},
                               {.name = "AUC", .plot = "Validation"}};
  for (const auto& [train, valid] : epochs) {
    curves[0].values.push_back(train.loss);
    if (!valid) continue;
    curves[1].values.push_back(valid->loss);
    if (valid->accuracy) curves[2].values.push_back(*valid->accuracy);
    if (valid->auc) curves[3].values.push_back(*valid->auc);
  }
  std::erase_if(curves, [](const Curve& curve) { return curve.values.empty(); });
  return curves;
}

}  // namespace headrace::cli
