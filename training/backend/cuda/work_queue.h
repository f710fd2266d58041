#pragma once

#include <algorithm>
#include <cstddef>

#include "training/backend/cuda/context.h"
#include "training/backend/cuda/device_code.h"

namespace headrace::detail::gpu {

/// The cheapest kind of event, for queries and for other streams.
inline constexpr unsigned ordering_event = cudaEventDisableTiming;

/// The host sleeps while it waits for one of these, which leaves its core to the loader.
inline constexpr unsigned awaited_event = cudaEventDisableTiming | cudaEventBlockingSync;

/// A stream, and what can be queued on it. Its callers must be within the context's scope.
class WorkQueue {
 public:
  explicit WorkQueue(const Context& context)
      : context_(context),
        stream_(context.make_stream()),
        finished_(context.make_event(awaited_event)),
        most_blocks_(context.attribute(cudaDevAttrMultiProcessorCount) *
                     (context.attribute(cudaDevAttrMaxThreadsPerMultiProcessor) / block_size)) {}

  const Context& context() const { return context_; }
  cudaStream_t stream() const { return stream_.get(); }

  /// As many as the GPU can hold at once.
  std::size_t most_blocks() const { return most_blocks_; }

  /// Returns the number of blocks, which is 0 if the kernel has nothing to do.
  template <typename Kernel>
  std::size_t launch(const Kernel& kernel) const {
    const std::size_t blocks = std::min(groups_of(block_size, kernel.threads()), most_blocks_);
    if (blocks > 0) context_.check(launch_kernel(kernel, blocks, stream()), "launch a kernel");
    return blocks;
  }

  /// Memory of the host must be pinned, and stay as it is until the copy has been made.
  void copy(const void* from, std::size_t bytes, void* to, cudaMemcpyKind kind) const {
    if (bytes > 0) context_.check(cudaMemcpyAsync(to, from, bytes, kind, stream()), "copy memory");
  }

  void zero(void* memory, std::size_t bytes) const {
    if (bytes > 0) context_.check(cudaMemsetAsync(memory, 0, bytes, stream()), "clear memory");
  }

  /// Makes the event stand for all that has been queued so far.
  void record(const Event& event) const {
    context_.check(cudaEventRecord(event.get(), stream()), "record an event");
  }

  /// Holds later work back, but not the host.
  void follow(const Event& event) const {
    context_.check(cudaStreamWaitEvent(stream(), event.get(), cudaEventWaitDefault),
                   "order its streams");
  }

  /// These two make the host sleep. `cudaStreamSynchronize` would spin, unless the context's flags
  /// were changed, and those are the host program's too.
  void wait() const {
    context_.check(cudaEventRecord(finished_.get(), stream()), "finish its work");
    wait_for(finished_);
  }

  void wait_for(const Event& event) const {
    context_.check(cudaEventSynchronize(event.get()), "finish its work");
  }

 private:
  Context context_;
  Stream stream_;
  Event finished_;
  std::size_t most_blocks_;
};

}  // namespace headrace::detail::gpu
