#include "define.h"
#include "module.h"

namespace headrace::python {

HEADRACE_RECORD(FifoQueueOptions, capacity);
HEADRACE_RECORD(RandomShuffleQueueOptions, capacity, min_after_dequeue, seed);
HEADRACE_RECORD(CloseOptions, cancel_pending_enqueues);

namespace {

template <typename Kind, typename Options>
Queue make_queue(const Schema& schema, const Options& options) {
  return Kind(schema, options);
}

}  // namespace

void bind_queues(nb::module_& module) {
  const nb::class_<Own<Queue>> queue(module, "Queue");
  define(module, "fifo_queue", {"schema", "options"}, &make_queue<FifoQueue, FifoQueueOptions>);
  define(module, "random_shuffle_queue", {"schema", "options"},
         &make_queue<RandomShuffleQueue, RandomShuffleQueueOptions>);
  // Converting the argument is the check.
  define<Runs::with_gil>(queue, "check_process", [](const Queue& /*self*/) {});
  define(queue, "schema", [](const Queue& self) { return self.schema(); });
  define(queue, "size", [](const Queue& self) { return self.size(); });
  define(queue, "is_closed", [](const Queue& self) { return self.is_closed(); });
  define(queue, "enqueue", {"self", "example"},
         [](const Queue& self, const Example& example) { self.enqueue(example); });
  define(queue, "enqueue_many", {"self", "examples"},
         [](const Queue& self, const Batch& examples) { self.enqueue_many(examples); });
  define(queue, "dequeue", [](const Queue& self) { return self.dequeue(); });
  define(queue, "dequeue_many", {"self", "count"},
         [](const Queue& self, std::size_t count) { return self.dequeue_many(count); });
  define(queue, "dequeue_up_to", {"self", "count"},
         [](const Queue& self, std::size_t count) { return self.dequeue_up_to(count); });
  define(queue, "close", {"self", "options"},
         [](const Queue& self, const CloseOptions& options) { self.close(options); });
}

}  // namespace headrace::python
