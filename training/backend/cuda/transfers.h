#pragma once

#include <array>
#include <cstddef>
#include <span>

#include "training/backend/batch_view.h"
#include "training/backend/cuda/work_queue.h"

namespace headrace::detail::gpu {

/// Brings each batch to the GPU in one copy, on a stream of its own, while the last is computed.
class BatchTransfers {
 public:
  /// `compute` must outlive it.
  explicit BatchTransfers(const WorkQueue& compute);

  /// As `Backend::load`. It waits only if the batch before the last has yet to leave its pinned
  /// buffer, which keeps the host within four batches of the GPU.
  void load(std::span<BatchView> parts);

 private:
  struct Slot {
    explicit Slot(const Context& context)
        : copied(context.make_event(awaited_event)), used(context.make_event(ordering_event)) {}

    Scratch<std::byte, Memory::pinned> pinned;
    Scratch<std::byte> on_gpu;
    /// After these, the one buffer and the other may be filled again.
    Event copied;
    Event used;
  };

  void send(std::span<BatchView> parts, Slot& slot);
  void expand_bytes(std::span<BatchView> parts);

  const WorkQueue& compute_;
  WorkQueue copies_;
  std::array<Slot, 2> slots_;
  std::size_t latest_ = 0;
  Scratch<float> expanded_;
};

/// Copies from any memory of the host through a ring of pinned pieces, in the order of the queue.
/// The source is then free at once, and the host waits only when the ring is full.
class Uploads {
 public:
  /// `queue` must outlive it.
  explicit Uploads(const WorkQueue& queue);

  void upload(const void* from, std::size_t bytes, void* to);

 private:
  static constexpr std::size_t piece_bytes = 1 << 20;
  static constexpr std::size_t pieces = 4;

  const WorkQueue& queue_;
  std::shared_ptr<std::byte> pinned_;
  std::array<Event, pieces> copied_;
  std::size_t next_ = 0;
};

}  // namespace headrace::detail::gpu
