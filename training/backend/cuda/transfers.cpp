#include "training/backend/cuda/transfers.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace headrace::detail::gpu {
namespace {

/// Keeps each array as aligned as an allocation is, which cuBLAS's fastest kernels need.
template <typename Element>
std::size_t padded_count(std::size_t count) {
  constexpr std::size_t unit = 256 / sizeof(Element);
  return groups_of(unit, count) * unit;
}

template <typename Use>
void for_each_source(std::span<BatchView> parts, const Use& use) {
  for (BatchView& part : parts) {
    for (SourceView& input : part.inputs) use(input);
    use(part.targets);
  }
}

template <typename Use>
void for_each_array(std::span<BatchView> parts, const Use& use) {
  for_each_source(parts, [&](SourceView& source) {
    use(source.values);
    use(source.ids);
    use(source.offsets);
    use(source.as_bytes.bytes);
    use(source.as_bytes.tables);
  });
}

}  // namespace

BatchTransfers::BatchTransfers(const WorkQueue& compute)
    : compute_(compute),
      copies_(compute.context()),
      memory_(std::make_shared<PinnedBatches>(compute.context())),
      slots_{Slot(compute.context()), Slot(compute.context())} {}

void BatchTransfers::load(std::span<BatchView> parts) {
  // All that reads the last batch has been queued by now.
  compute_.record(slots_[latest_].used);
  latest_ = 1 - latest_;
  send(parts, slots_[latest_]);
  expand_bytes(parts);
}

void BatchTransfers::send(std::span<BatchView> parts, Slot& slot) {
  copies_.wait_for(slot.copied);
  slot.loans.clear();
  std::size_t bytes = 0;
  std::size_t staged_bytes = 0;
  for_each_array(parts, [&](auto array) {
    const bool is_large = array.size_bytes() >= PinnedBatches::least_bytes;
    slot.loans.push_back(is_large ? memory_->loan_of(array.data()) : nullptr);
    const std::size_t size = padded_count<std::byte>(array.size_bytes());
    bytes += size;
    if (slot.loans.back() == nullptr) staged_bytes += size;
  });
  std::byte* pinned = slot.pinned.at_least(copies_.context(), staged_bytes);
  std::byte* on_gpu = slot.on_gpu.at_least(copies_.context(), bytes);
  copies_.follow(slot.used);
  // On the GPU the staged arrays come first, so that one copy brings them all.
  std::size_t next_staged = 0;
  std::size_t next_direct = staged_bytes;
  auto loan = slot.loans.begin();
  for_each_array(parts, [&]<typename Element>(std::span<const Element>& array) {
    const bool is_direct = *loan++ != nullptr;
    if (array.empty()) return;
    std::size_t& offset = is_direct ? next_direct : next_staged;
    if (is_direct) {
      copies_.copy(array.data(), array.size_bytes(), on_gpu + offset, cudaMemcpyHostToDevice);
    } else {
      std::memcpy(pinned + offset, array.data(), array.size_bytes());
    }
    array = {reinterpret_cast<const Element*>(on_gpu + offset), array.size()};
    offset += padded_count<std::byte>(array.size_bytes());
  });
  copies_.copy(pinned, staged_bytes, on_gpu, cudaMemcpyHostToDevice);
  copies_.record(slot.copied);
  compute_.follow(slot.copied);
}

void BatchTransfers::expand_bytes(std::span<BatchView> parts) {
  std::size_t count = 0;
  for_each_source(parts, [&](const SourceView& source) {
    count += padded_count<float>(source.as_bytes.bytes.size());
  });
  float* values = expanded_.at_least(compute_.context(), count);
  for_each_source(parts, [&](SourceView& source) {
    const auto [bytes, tables, channel_run] = std::exchange(source.as_bytes, {});
    if (bytes.empty()) return;
    compute_.launch(ExpandBytesKernel{bytes.data(), bytes.size(), tables.data(),
                                      tables.size() / 256, channel_run, values});
    source.values = {values, bytes.size()};
    values += padded_count<float>(bytes.size());
  });
}

Staging::Staging(const WorkQueue& queue)
    : queue_(queue), pinned_(queue.context().allocate_pinned<std::byte>(pieces * piece_bytes)) {
  for (Event& event : copied_) event = queue.context().make_event(awaited_event);
}

void Staging::upload(const void* from, std::size_t bytes, void* to) {
  for (std::size_t done = 0; done < bytes; done += piece_bytes) {
    const std::size_t size = std::min(piece_bytes, bytes - done);
    std::byte* piece = pinned_.get() + next_ * piece_bytes;
    queue_.wait_for(copied_[next_]);
    std::memcpy(piece, static_cast<const std::byte*>(from) + done, size);
    queue_.copy(piece, size, static_cast<std::byte*>(to) + done, cudaMemcpyHostToDevice);
    queue_.record(copied_[next_]);
    next_ = (next_ + 1) % pieces;
  }
}

void Staging::download(const void* from, std::size_t bytes, void* to) {
  // The uploads are ahead in the queue, so all of the ring is free by the time it is written.
  constexpr std::size_t ring_bytes = pieces * piece_bytes;
  for (std::size_t done = 0; done < bytes; done += ring_bytes) {
    const std::size_t size = std::min(ring_bytes, bytes - done);
    queue_.copy(static_cast<const std::byte*>(from) + done, size, pinned_.get(),
                cudaMemcpyDeviceToHost);
    queue_.wait();
    std::memcpy(static_cast<std::byte*>(to) + done, pinned_.get(), size);
  }
}

}  // namespace headrace::detail::gpu
