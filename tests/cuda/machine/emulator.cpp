#include "tests/cuda/machine/emulator.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "tests/cuda/machine/fiber.h"
#include "training/backend/cpu/denormals.h"

namespace headrace::testing {
namespace {

using detail::gpu::block_size;
using detail::gpu::warp_size;

Fiber& fiber_of(unsigned thread) {
  static std::array<Fiber, block_size> fibers;
  return fibers[thread];
}

}  // namespace

void Emulator::run_apart(std::size_t blocks, Body body) {
  // As nvcc's --ftz does.
  [[maybe_unused]] const detail::FlushDenormals flush;
  is_together_ = false;
  blocks_ = blocks;
  for (const unsigned block : in_order(blocks)) {
    block_ = block;
    for (const unsigned thread : in_order(block_size)) body({*this, thread});
  }
}

void Emulator::run_together(std::size_t blocks, void* shared, std::size_t shared_bytes, Body body) {
  const auto run_thread = [&] {
    [[maybe_unused]] const detail::FlushDenormals flush;
    body({*this, running_});
  };
  const detail::FunctionRef<void()> job = run_thread;
  for (unsigned thread = 0; thread < block_size; ++thread) fiber_of(thread).assign(job);
  is_together_ = true;
  blocks_ = blocks;
  for (const unsigned block : in_order(blocks)) {
    block_ = block;
    std::memset(shared, 0xFF, shared_bytes);
    run_block();
  }
}

void Emulator::run_block() {
  threads_in_order_ = in_order(block_size);
  runnable_.assign(threads_in_order_.rbegin(), threads_in_order_.rend());
  while (!runnable_.empty() || release_stuck_threads()) {
    running_ = runnable_.back();
    runnable_.pop_back();
    fiber_of(running_).resume();
  }
}

/// A GPU might hang. Here they go on, so that their fibers can serve again.
bool Emulator::release_stuck_threads() {
  if (std::ranges::count(is_waiting_, true) == 0) return false;
  faults_.insert("only some threads reach a barrier or a shuffle");
  at_barrier_ = 0;
  at_shuffle_ = {};
  release(0, block_size);
  return true;
}

void Emulator::release(unsigned first, unsigned count) {
  for (std::size_t place = block_size; place-- > 0;) {
    const unsigned thread = threads_in_order_[place];
    if (thread < first || thread >= first + count) continue;
    if (std::exchange(is_waiting_[thread], false)) runnable_.push_back(thread);
  }
}

void Emulator::wait_for_block(unsigned thread, unsigned line) {
  if (!is_together_) {
    faults_.insert("a kernel without `Shared` has a barrier");
    return;
  }
  if (line == missing_barrier_) return;
  if (at_barrier_ == 0) barriers_.insert(barrier_line_ = line);
  if (line != barrier_line_) faults_.insert("a block's threads are at different barriers");
  is_waiting_[thread] = true;
  if (++at_barrier_ == block_size) {
    at_barrier_ = 0;
    release(0, block_size);
  }
  fiber_of(thread).suspend();
}

std::uint64_t Emulator::exchange(unsigned thread, std::uint64_t value, unsigned lanes) {
  if (!is_together_ || lanes >= warp_size) {
    faults_.insert("a shuffle leaves its warp, or its kernel has no `Shared`");
    return value;
  }
  offered_[thread] = value;
  is_waiting_[thread] = true;
  const unsigned warp = thread / warp_size;
  if (++at_shuffle_[warp] == warp_size) {
    at_shuffle_[warp] = 0;
    std::copy_n(&offered_[warp * warp_size], warp_size, &exchanged_[warp * warp_size]);
    release(warp * warp_size, warp_size);
  }
  fiber_of(thread).suspend();
  return exchanged_[thread ^ lanes];
}

std::vector<unsigned> Emulator::in_order(std::size_t count) {
  std::vector<unsigned> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  if (order_ == ThreadOrder::reversed) std::ranges::reverse(numbers);
  for (; order_ == ThreadOrder::shuffled && count > 1; --count) {
    std::swap(numbers[count - 1], numbers[draws_.below(count)]);
  }
  return numbers;
}

}  // namespace headrace::testing
