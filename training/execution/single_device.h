#pragma once

#include <memory>

#include "training/execution/executor.h"
#include "training/model/network.h"

namespace headrace::detail {

/// Takes each batch through one back end, whole, on the caller's thread.
class SingleDevice : public Executor {
 public:
  SingleDevice(const TrainingTask& task, std::unique_ptr<Backend> backend);

  std::span<const std::unique_ptr<Backend>> backends() const override { return {&backend_, 1}; }
  const Parameter& parameter(std::size_t place) const override { return network_.parameter(place); }
  void step(const BatchView& batch, const UpdateStep& step, TallySink sink) override;
  void infer(const BatchView& batch, bool has_targets, std::vector<float>* outputs) override;

 protected:
  ConstMatrix forward(const BatchView& batch, std::optional<std::uint64_t> step);

  /// Follows the backward pass: clips the gradients, and applies them.
  void finish_step(const UpdateStep& step);

  Loss loss_;
  std::optional<double> max_gradient_norm_;
  std::unique_ptr<Backend> backend_;
  Network network_;
  NetworkPass pass_;
};

}  // namespace headrace::detail
