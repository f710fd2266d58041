#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "src/base/core/function_ref.h"
#include "training/backend/backend.h"
#include "training/model/parameter.h"
#include "training/model/plan.h"

namespace headrace::detail {

/// What is to be trained, on whichever devices.
struct TrainingTask {
  NetworkPlan plan{};
  /// An entry for each of the plan's parameters.
  std::vector<Learning> learning{};
  Loss loss = Loss::cross_entropy;
  std::optional<double> max_gradient_norm{};
  std::uint64_t seed = 1;
};

/// Gets the sums of the steps that have finished. It throws if their loss is not finite.
using TallySink = FunctionRef<void(const Tally&)>;

/// A network on its devices, and the way that a batch goes through it. Batches are checked and in
/// the host's memory. Between calls, the caller may use the back ends and the parameters.
class Executor {
 public:
  virtual ~Executor() = default;

  /// The last one computes the loss.
  virtual std::span<const std::unique_ptr<Backend>> backends() const = 0;

  /// By its place in the plan.
  virtual const Parameter& parameter(std::size_t place) const = 0;

  /// Learns from the batch's mean loss. It calls `sink` before it changes a weight, without waiting
  /// for a device, and changes none if that throws.
  virtual void step(const BatchView& batch, const UpdateStep& step, TallySink sink) = 0;

  /// Runs the network without dropout. If `has_targets`, it adds the loss to the last back end's
  /// tally. `outputs`, if given, gets a row for each output and a column for each example.
  virtual void infer(const BatchView& batch, bool has_targets, std::vector<float>* outputs) = 0;
};

}  // namespace headrace::detail
