#include "training/execution/distributed/data_parallel.h"

#include "src/profile/trace_log.h"
#include "training/execution/distributed/message.h"

namespace headrace::detail {

DataParallel::DataParallel(const TrainingTask& task, std::unique_ptr<Backend> backend,
                           RankGroup& ranks, std::shared_ptr<TraceLog> trace)
    : SingleDevice(task, std::move(backend)),
      ranks_(ranks),
      trace_(std::move(trace)),
      buckets_(network_, ranks),
      rows_(network_) {}

std::optional<std::size_t> DataParallel::agree_on_batch(std::optional<std::size_t> examples) {
  std::span<std::string_view> sizes;
  exchanging([&] {
    sizes = ranks_.meet(RankGroup::Purpose::batch, examples ? as_message(*examples) : "");
  });
  bool has_batch = false;
  all_examples_ = 0;
  for (std::size_t rank = 0; rank < sizes.size(); ++rank) {
    // Dropout then draws what it would for these examples in one process.
    if (rank == ranks_.rank()) pass_.first_example = all_examples_;
    if (sizes[rank].empty()) continue;
    has_batch = true;
    all_examples_ += take_value<std::size_t>(sizes[rank]);
  }
  return has_batch ? std::optional(all_examples_) : std::nullopt;
}

void DataParallel::step(const BatchView& batch, const UpdateStep& step, TallySink sink) {
  try {
    find_gradients(batch, step.number);
  } catch (...) {
    buckets_.finish();
    backend_->wait();
    backend_->take_tally();
    throw;
  }
  Tally sums;
  exchanging([&] {
    buckets_.finish();
    const std::span<std::string_view> all = ranks_.meet(RankGroup::Purpose::gradients, message_);
    for (std::string_view& message : all) sums += take_value<Tally>(message);
    rows_.read(all);
    buckets_.hand_back();
  });
  sink(sums);
  finish_step(step);
}

void DataParallel::find_gradients(const BatchView& batch, std::uint64_t step) {
  network_.drop_gradients();
  if (batch.examples > 0) {
    pass_.step_examples = all_examples_;
    forward(batch, step);
    // Every example of every rank weighs the same, so the plain sum is the mean's gradient.
    network_.loss(loss_, 1.0F / all_examples_, pass_);
    const auto send = [&](Parameter& parameter) { exchanging([&] { buckets_.add(parameter); }); };
    const FunctionRef<void(Parameter&)> on_gradient = send;
    network_.backward(pass_, {.on_gradient = &on_gradient});
  }
  backend_->wait();
  message_ = as_message(backend_->take_tally());
  rows_.write(message_);
}

void DataParallel::exchanging(FunctionRef<void()> work) {
  const Stopwatch time;
  work();
  const Interval interval = time.interval();
  exchange_seconds_ += interval.seconds();
  if (trace_) trace_->add_span("consumer", "exchange", interval);
}

}  // namespace headrace::detail
