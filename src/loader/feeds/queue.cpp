#include "headrace/queue.h"

#include "src/base/core/access.h"
#include "src/loader/feeds/kept_rows.h"
#include "src/loader/feeds/shared_queue.h"
#include "src/stream/feed.h"

namespace headrace {
namespace detail {
namespace {

using Shortfall = SharedQueue::Shortfall;

std::optional<Batch> dequeue_batch(SharedQueue& queue, std::size_t count, Shortfall shortfall,
                                   const std::stop_token& stop) {
  const std::vector<PackedRow> rows = queue.dequeue(count, shortfall, stop);
  if (rows.empty()) return std::nullopt;
  return Batch(queue.packer().unpack(rows));
}

class QueueProducer final : public Producer {
 public:
  explicit QueueProducer(SharedQueue& queue) : queue_(queue) {}
  ~QueueProducer() override { give_back(); }

  void produce(const FeedCall& call) override {
    const auto [count, drop_last] = call.grouping;
    while (true) {
      std::vector<PackedRow> rows =
          queue_.dequeue(count, drop_last ? Shortfall::put_back : Shortfall::accept, call.stop);
      if (rows.empty()) return;
      BatchContents contents{queue_.packer().unpack(rows), rows.size()};
      kept_.add(std::move(rows));
      call.push(std::move(contents));
    }
  }

  void forget(Positions positions) override { kept_.take(positions); }
  void give_back() override { queue_.give_back(kept_.end_epoch()); }

 private:
  SharedQueue& queue_;
  KeptRows<PackedRow> kept_;
};

class QueueFeed final : public Feed {
 public:
  explicit QueueFeed(std::shared_ptr<SharedQueue> queue)
      : Feed({.name = "the queue", .restarts = false}, queue->packer().schema()),
        queue_(std::move(queue)) {}

  std::unique_ptr<Producer> open(const LoaderOptions& /*options*/) const override {
    return std::make_unique<QueueProducer>(*queue_);
  }

 private:
  std::shared_ptr<SharedQueue> queue_;
};

}  // namespace
}  // namespace detail

using detail::RowPacker;
using detail::SharedQueue;

Queue::Queue(std::shared_ptr<SharedQueue> impl) : impl_(std::move(impl)) {}

const Schema& Queue::schema() const {
  return impl_->packer().schema();
}

std::size_t Queue::size() const {
  return impl_->size();
}

bool Queue::is_closed() const {
  return impl_->is_closed();
}

void Queue::enqueue(const Example& example, const std::stop_token& stop) const {
  std::vector<detail::PackedRow> rows(1);
  rows[0] = impl_->packer().pack(example);
  impl_->enqueue(std::move(rows), stop);
}

void Queue::enqueue_many(const Batch& examples, const std::stop_token& stop) const {
  impl_->enqueue(impl_->packer().pack(examples), stop);
}

std::optional<Example> Queue::dequeue(const std::stop_token& stop) const {
  const std::optional<Batch> batch = dequeue_many(1, stop);
  if (!batch) return std::nullopt;
  Example example;
  for (const Source& source : batch->sources())
    example[source.name] = detail::row_tensor(source, 0);
  return example;
}

std::optional<Batch> Queue::dequeue_many(std::size_t count, const std::stop_token& stop) const {
  return detail::dequeue_batch(*impl_, count, SharedQueue::Shortfall::put_back, stop);
}

std::optional<Batch> Queue::dequeue_up_to(std::size_t count, const std::stop_token& stop) const {
  return detail::dequeue_batch(*impl_, count, SharedQueue::Shortfall::accept, stop);
}

void Queue::close(const CloseOptions& options) const {
  impl_->close(options.cancel_pending_enqueues);
}

FifoQueue::FifoQueue(const Schema& schema, const FifoQueueOptions& options)
    : Queue(std::make_shared<SharedQueue>(RowPacker(schema, "fifo queue"),
                                          SharedQueue::Rules{options.capacity})) {}

RandomShuffleQueue::RandomShuffleQueue(const Schema& schema,
                                       const RandomShuffleQueueOptions& options)
    : Queue(std::make_shared<SharedQueue>(
          RowPacker(schema, "random shuffle queue"),
          SharedQueue::Rules{options.capacity, options.min_after_dequeue,
                             Random(options.seed, "random_shuffle_queue", {})})) {}

DataStream::DataStream(const Queue& queue, const SequentialScheme& scheme,
                       const StreamOptions& options)
    : impl_(detail::describe_feed(std::make_shared<detail::QueueFeed>(detail::Access::impl(queue)),
                                  scheme, options)) {}

}  // namespace headrace
