#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <set>
#include <source_location>
#include <string>
#include <vector>

#include "src/base/core/function_ref.h"
#include "training/backend/check/draws.h"
#include "training/backend/cuda/kernels/threads.h"

namespace headrace::testing {

/// Of a grid's blocks, and of each block's threads.
enum class ThreadOrder { forward, reversed, shuffled };

/// Runs a kernel's own source on the CPU, a block at a time. A thread runs until it must wait, and
/// a warp as far ahead of the others as the barriers let it. Shared memory starts as NaNs.
class Emulator {
 public:
  /// What a kernel has in place of CUDA's built-in variables and functions.
  class Thread {
   public:
    Thread(Emulator& emulator, unsigned index) : emulator_(&emulator), index_(index) {}

    unsigned index() const { return index_; }
    std::size_t block() const { return emulator_->block_; }
    std::size_t blocks() const { return emulator_->blocks_; }

    void sync(std::source_location place = std::source_location::current()) const {
      emulator_->wait_for_block(index_, place.line());
    }

    template <typename Number>
    Number shuffle_xor(Number value, unsigned lanes) const {
      std::uint64_t bits = 0;
      std::memcpy(&bits, &value, sizeof(value));
      bits = emulator_->exchange(index_, bits, lanes);
      std::memcpy(&value, &bits, sizeof(value));
      return value;
    }

   private:
    Emulator* emulator_;
    unsigned index_;
  };

  explicit Emulator(ThreadOrder order) : order_(order) {}

  /// One thread of the process at a time may run a kernel.
  template <typename Kernel>
  void run(const Kernel& kernel, std::size_t blocks) {
    if constexpr (detail::gpu::CooperativeKernel<Kernel>) {
      const auto shared = std::make_unique<typename Kernel::Shared>();
      run_together(blocks, shared.get(), sizeof(*shared),
                   [&](Thread thread) { kernel(thread, *shared); });
    } else {
      run_apart(blocks, [&](Thread thread) { kernel(thread); });
    }
  }

  /// What CUDA leaves undefined, such as a barrier that only some of a block's threads reach.
  const std::set<std::string>& faults() const { return faults_; }

  /// The source lines of the barriers that have been reached.
  const std::set<unsigned>& barriers() const { return barriers_; }

  /// Runs kernels as if that line were missing, to prove that a test would notice.
  void leave_out_barrier(unsigned line) { missing_barrier_ = line; }

 private:
  using Body = detail::FunctionRef<void(Thread)>;

  template <typename Value>
  using ByThread = std::array<Value, detail::gpu::block_size>;

  void run_apart(std::size_t blocks, Body body);
  void run_together(std::size_t blocks, void* shared, std::size_t shared_bytes, Body body);
  void run_block();
  bool release_stuck_threads();
  void release(unsigned first, unsigned count);
  void wait_for_block(unsigned thread, unsigned line);
  std::uint64_t exchange(unsigned thread, std::uint64_t value, unsigned lanes);
  std::vector<unsigned> in_order(std::size_t count);

  ThreadOrder order_;
  detail::check::Draws draws_;
  std::set<std::string> faults_;
  std::set<unsigned> barriers_;
  unsigned missing_barrier_ = 0;

  bool is_together_ = false;
  std::size_t blocks_ = 0;
  std::size_t block_ = 0;
  std::vector<unsigned> threads_in_order_;
  /// The last one runs next.
  std::vector<unsigned> runnable_;
  unsigned running_ = 0;
  ByThread<bool> is_waiting_{};
  unsigned at_barrier_ = 0;
  unsigned barrier_line_ = 0;
  std::array<unsigned, detail::gpu::warps_in_block> at_shuffle_{};
  ByThread<std::uint64_t> offered_{};
  /// What was offered when the warp last met.
  ByThread<std::uint64_t> exchanged_{};
};

}  // namespace headrace::testing
