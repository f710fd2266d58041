#pragma once

#include <cstddef>
#include <deque>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "training/execution/executor.h"
#include "training/execution/stages/actions.h"
#include "training/execution/stages/channel.h"
#include "training/execution/stages/microbatches.h"
#include "training/model/network.h"

namespace headrace::detail {

class TraceLog;

/// A node that a later stage reads: its values go there, and their gradient comes back.
struct StageLink {
  StageLink(std::size_t node_place, std::size_t from_stage, std::size_t to_stage)
      : node(node_place), from(from_stage), to(to_stage) {}

  std::size_t node;
  std::size_t from;
  std::size_t to;
  Channel values;
  Channel gradients;
};

/// What the stages do with one batch.
struct StageJob {
  const Microbatches& microbatches;
  /// The training step; without one, they only infer.
  std::optional<std::uint64_t> step{};
  bool has_targets = true;
  /// If given, it has room for the whole batch's outputs.
  std::vector<float>* outputs = nullptr;
};

/// One stage's share of a network, and the executor of its list of actions.
class Stage {
 public:
  /// The task's plan has been placed. The back end and the links must outlive the stage.
  Stage(const TrainingTask& task, StagePlace place, Backend& backend, std::deque<StageLink>& links,
        std::shared_ptr<TraceLog> trace);

  const Network& network() const { return network_; }

  /// Lists its actions for a job, and empties the links that start here. No stage may be running.
  void prepare(const StageJob& job, StageSchedule schedule);

  /// Takes the actions, and completes the gradients. It changes no weight.
  void run(const StageJob& job);

  /// The sum of the squares of its gradients after `run`, if the task clips them.
  double squares() const { return squares_; }

  /// Applies the gradients, times `factor`.
  void update(const UpdateStep& step, float factor);

 private:
  void load(const StageJob& job);
  void take(StageAction action, const StageJob& job);
  void forward(std::size_t microbatch, const StageJob& job, NetworkPass& pass);
  void copy_outputs(std::size_t first_example, const StageJob& job, const NetworkPass& pass);
  void receive_gradients(NetworkPass& pass);
  void send_gradients(const NetworkPass& pass);
  void send(Channel& channel, ConstMatrix matrix);
  void receive(Channel& channel, Matrix matrix);

  /// Names the time since the last mark in the trace.
  void mark(std::string_view name, std::optional<std::size_t> microbatch = {});

  StagePlace place_;
  Loss loss_;
  bool clips_;
  Backend& backend_;
  Network network_;
  std::vector<StageLink*> incoming_;
  std::vector<StageLink*> outgoing_;
  /// For each of the model's inputs.
  std::vector<bool> reads_;

  std::vector<StageAction> actions_;
  std::vector<BatchView> parts_;
  /// A micro-batch has the pass `microbatch % live_`.
  std::vector<NetworkPass> passes_;
  std::size_t live_ = 1;
  /// For the gradients of a node that several stages read.
  Buffer addend_;
  std::size_t addend_size_ = 0;
  std::vector<float> outputs_;
  std::span<const std::span<float>> gradients_;
  double squares_ = 0;

  std::shared_ptr<TraceLog> trace_;
  std::string track_;
  double marked_ = 0;
};

}  // namespace headrace::detail
