#include "train_reports.h"

#include <fmt/core.h>

namespace headrace::cli {
namespace {

std::string time_lines(const std::vector<EpochResult>& epochs) {
  EpochReport total{.phases = epochs[0].train.phases};
  for (PhaseTime& phase : total.phases) phase.seconds = 0;
  for (const EpochResult& epoch : epochs) {
    total.seconds += epoch.train.seconds;
    total.wait_seconds += epoch.train.wait_seconds;
    for (std::size_t phase = 0; phase < total.phases.size(); ++phase) {
      total.phases[phase].seconds += epoch.train.phases[phase].seconds;
    }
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

std::string epoch_line(const EpochResult& result) {
  std::string line = fmt::format("  loss {:.4f}", result.train.loss);
  if (const auto& valid = result.valid) {
    line += fmt::format("  valid loss {:.4f}", valid->loss);
    if (valid->accuracy) line += fmt::format("  accuracy {:.4f}", *valid->accuracy);
  }
  return line + fmt::format("  {:.0f} examples/s\n", result.examples_per_second());
}

std::string training_summary(const std::vector<EpochResult>& epochs) {
  if (epochs.empty()) return "";
  std::string text = fmt::format("{:<12}{:.4f}\n", "train loss", epochs.back().train.loss);
  if (const auto& valid = epochs.back().valid) {
    text += fmt::format("{:<12}{:.4f}\n", "valid loss", valid->loss);
    if (valid->accuracy) text += fmt::format("{:<12}{:.4f}\n", "accuracy", *valid->accuracy);
    if (valid->auc) text += fmt::format("{:<12}{:.4f}\n", "AUC", *valid->auc);
  }
  return text + time_lines(epochs);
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
