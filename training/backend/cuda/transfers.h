#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "training/backend/batch_view.h"
#include "training/backend/cuda/pinned_batches.h"
#include "training/backend/cuda/work_queue.h"

namespace headrace::detail::gpu {

/// Brings each batch to the GPU on a stream of its own, while the last is computed. A large array
/// that was made in `memory` goes from where it is, and all others through a pinned buffer.
class BatchTransfers {
 public:
  /// `compute` must outlive it.
  explicit BatchTransfers(const WorkQueue& compute);

  /// As `Backend::load`. It waits only if the batch before the last has yet to leave the host,
  /// which keeps the host within four batches of the GPU.
  void load(std::span<BatchView> parts);

  const std::shared_ptr<PinnedBatches>& memory() const { return memory_; }

 private:
  struct Slot {
    explicit Slot(const Context& context)
        : copied(context.make_event(awaited_event)), used(context.make_event(ordering_event)) {}

    Scratch<std::byte, Memory::pinned> pinned;
    Scratch<std::byte> on_gpu;
    /// For each of the batch's arrays; null if it goes through `pinned`.
    std::vector<std::shared_ptr<std::byte>> loans;
    /// After these, the one buffer and the other may be filled again.
    Event copied;
    Event used;
  };

  void send(std::span<BatchView> parts, Slot& slot);
  void expand_bytes(std::span<BatchView> parts);

  const WorkQueue& compute_;
  WorkQueue copies_;
  std::shared_ptr<PinnedBatches> memory_;
  std::array<Slot, 2> slots_;
  std::size_t latest_ = 0;
  Scratch<float> expanded_;
};

/// Copies from and to any memory of the host through a ring of pinned pieces, in the order of the
/// queue. Given memory that is not pinned, CUDA may spin until the queue is empty.
class Staging {
 public:
  /// `queue` must outlive it.
  explicit Staging(const WorkQueue& queue);

  /// The source is free at once, and the host waits only when the ring is full.
  void upload(const void* from, std::size_t bytes, void* to);
  void download(const void* from, std::size_t bytes, void* to);

 private:
  static constexpr std::size_t piece_bytes = 1 << 20;
  static constexpr std::size_t pieces = 4;

  const WorkQueue& queue_;
  std::shared_ptr<std::byte> pinned_;
  std::array<Event, pieces> copied_;
  std::size_t next_ = 0;
};

}  // namespace headrace::detail::gpu
