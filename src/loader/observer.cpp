#include "src/loader/observer.h"

#include "src/system/machine/cores.h"

namespace headrace::detail {

Observer::Observer(const Scheduler& scheduler, const LoaderOptions& options)
    : scheduler_(scheduler),
      options_(options),
      trace_(TraceLog::of(options.trace)),
      recorder_(scheduler.workers()) {}

void Observer::begin_epoch(std::uint64_t epoch) {
  delivered_at_.reset();  // What the consumer does between loops is not done with a batch.
  recorder_.begin_epoch(epoch, clock_seconds() - start_);
}

void Observer::begin_wait() {
  asked_at_ = clock_seconds();
  if (!delivered_at_) return;
  const Interval use{*std::exchange(delivered_at_, std::nullopt), asked_at_};
  consumer_seconds_ = use.seconds();
  recorder_.add_consumer_time(consumer_seconds_);
  if (trace_) trace_->add_span("consumer", "consumer", use);
}

void Observer::end_wait(BatchSample& sample) {
  const double now = clock_seconds();
  delivered_at_ = now;
  sample.delivered_at = now - start_;
  sample.wait = now - asked_at_;
  sample.consumer = consumer_seconds_;
  const std::uint64_t number = recorder_.batches();
  const bool is_collapse = recorder_.add_batch(sample);
  if (trace_) trace_delivery(sample, now);
  if (options_.on_batch) {
    BatchProfile batch = Timeline::Entry::of(sample, number).batch;
    batch.slowest = name(sample.costs.slowest);
    options_.on_batch(batch);
  }
  if (is_collapse && options_.on_collapse) options_.on_collapse(verdict());
}

void Observer::note_bad(const std::vector<BadExample>& examples) {
  for (const BadExample& example : examples) recorder_.add_bad(example);
  if (!options_.on_bad_example) return;
  for (const BadExample& example : examples) options_.on_bad_example(example);
}

void Observer::end_epoch() {
  recorder_.end_epoch(asked_at_ - start_);
}

void Observer::trace_delivery(const BatchSample& sample, double now) const {
  trace_->add_span("consumer", "wait", {asked_at_, now}, {{sample.epoch, sample.index}});
  trace_->add_counter("ready batches", now, static_cast<double>(sample.ready_batches));
  trace_->add_counter("pending reads", now, static_cast<double>(sample.pending_reads));
  trace_->add_counter("held bytes", now, static_cast<double>(sample.held_bytes));
}

SlowExample Observer::name(const TimedExample& example) const {
  if (example.seconds == 0) return {};
  const StreamDescription& stream = scheduler_.stream();
  return {stream.reader->key(example.index), 1e3 * example.seconds, stream.stages[example.stage]};
}

Verdict Observer::verdict() const {
  LoaderFacts facts = scheduler_.facts();
  facts.cores = available_cores();
  facts.available_memory = available_memory();
  return recorder_.verdict(facts);
}

Profile Observer::profile() const {
  Profile profile{.verdict = verdict()};
  recorder_.report(profile, [&](const TimedExample& example) { return name(example); });
  for (const TimedExample& example : scheduler_.report(profile)) {
    profile.slowest.push_back(name(example));
  }
  profile.stages.push_back(
      {"consumer", profile.consumer_ms.total / 1e3, profile.batch_wait_ms.total / 1e3});
  return profile;
}

}  // namespace headrace::detail
