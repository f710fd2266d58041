#pragma once

// A double of all that the CUDA back end asks of NVIDIA. This folder defines those functions, so a
// program that links it takes none of NVIDIA's. It promises no more than their documentation does.

#include <cstddef>
#include <deque>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include <cuda_runtime_api.h>

#include "tests/cuda/machine/emulator.h"

namespace headrace::testing {

/// The work that a stream had been given at one moment.
struct StreamMark {
  cudaStream_t stream = nullptr;
  std::size_t length = 0;

  bool is_reached() const;
};

struct StreamWork {
  StreamMark after{};
  std::function<void()> run{};
};

}  // namespace headrace::testing

struct CUstream_st {
  int gpu = 0;
  /// In the order of their making.
  std::size_t number = 0;
  bool is_destroyed = false;
  std::size_t finished = 0;
  std::deque<headrace::testing::StreamWork> pending{};

  headrace::testing::StreamMark end() { return {this, finished + pending.size()}; }
};

namespace headrace::testing {

/// When the streams do their work: only when a wait forces them to, at once, or now and then.
enum class Pace { lazy, eager, fitful };

struct MachineOptions {
  ThreadOrder order = ThreadOrder::shuffled;
  Pace pace = Pace::lazy;
  /// 0 without a driver.
  int driver_version = CUDART_VERSION;
  /// Each GPU's compute capability.
  std::vector<int> gpus = {80, 86};
  std::size_t memory_bytes = 256 << 20;
  bool has_cublas = true;
  /// A GPU that another process has to itself, one that others have all but filled, and one whose
  /// matrix products are a little off.
  int busy_gpu = -1;
  int full_gpu = -1;
  int wrong_gpu = -1;
};

struct MachineCounts {
  /// Of memory, streams, events and handles.
  std::size_t allocations = 0;
  /// For all that a stream or a GPU has been given.
  std::size_t synchronisations = 0;
  /// For an event that had yet to happen.
  std::size_t stalls = 0;
  std::size_t bytes_to_gpu = 0;
  std::size_t bytes_to_host = 0;
};

/// Ends a `Machine::call` that breaks the rule, which follows the function's name in the fault.
void require(bool condition, std::string_view rule);

/// The GPUs of the process, while it lives. Each has room for 4 blocks, so that small inputs make
/// kernels loop. New memory holds NaNs, and under AddressSanitizer only that GPU's work may touch
/// it.
class Machine {
 public:
  /// The owner of pinned memory.
  static constexpr int host = -1;

  explicit Machine(MachineOptions settings = {});
  Machine(const Machine&) = delete;
  Machine& operator=(const Machine&) = delete;
  ~Machine();

  /// The broken rules so far, and all that has yet to be released.
  std::set<std::string> faults() const;

  /// As after a kernel's illegal access: the queued work is lost, and later calls fail.
  void crash();

  /// The operations that are queued on all streams.
  std::size_t backlog() const;

  const MachineOptions options;
  Emulator emulator{options.order};
  MachineCounts counts;
  /// Where copies to a GPU have started in the host's memory.
  std::set<const void*> upload_sources;
  /// The NVTX ranges that have been opened.
  std::set<std::string> ranges;
  /// The kinds of wait that have been made. One may be made to do nothing, to prove that a test
  /// would notice if it were missing.
  std::set<std::string> waits;
  std::string missing_wait;

  // The rest is for the doubles of NVIDIA's functions.

  /// What the calling thread has done.
  struct Caller {
    std::vector<int> contexts{};
    cudaError_t last_error = cudaSuccess;
    int open_ranges = 0;
  };

  static Caller& caller();

  /// Whether the calling thread is within `call`.
  static bool is_busy();

  /// What a function needs: nothing; a current context; or that, and a GPU that has not crashed.
  enum class Needs { nothing, context, working_gpu };

  /// Runs the double of one function, alone. A broken rule is noted, and gives an error.
  static cudaError_t call(std::string_view function, Needs needs,
                          detail::FunctionRef<cudaError_t(Machine&)> body);

  /// The current context's.
  static int gpu();

  /// Null if there is no room.
  void* allocate(std::size_t bytes, int owner);
  void free(void* memory, int owner);
  std::size_t free_bytes() const;
  bool holds(const void* memory, std::size_t bytes, int owner) const;

  /// Keeps all emulated work from the allocation that starts there.
  void reserve(const void* memory);

  /// Counts the handles that are alive.
  void note_handle(int change);

  cudaStream_t make_stream();
  static void check_stream(cudaStream_t stream);
  void enqueue(cudaStream_t stream, StreamWork work);
  void reach(StreamMark mark);
  void finish_gpu();

  /// Notes a wait on a stream, or on a whole GPU, and says whether to make it.
  bool makes_wait(std::string_view function, cudaStream_t stream);

 private:
  struct Allocation {
    std::size_t bytes;
    int owner;
    bool is_reserved = false;
  };

  void run_next(CUstream_st& stream);
  void run_some();
  void expose(int owner, bool is_reachable) const;

  std::set<std::string> faults_;
  std::map<const std::byte*, Allocation> allocations_;
  std::deque<CUstream_st> streams_;
  int handles_ = 0;
  bool has_crashed_ = false;
  detail::check::Draws draws_;
};

}  // namespace headrace::testing
