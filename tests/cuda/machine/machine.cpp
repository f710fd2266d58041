#include "tests/cuda/machine/machine.h"

#include <cstring>
#include <mutex>
#include <new>
#include <stdexcept>
#include <utility>

#include "tests/cuda/machine/sanitizer.h"

namespace headrace::testing {
namespace {

struct BrokenRule : std::logic_error {
  using std::logic_error::logic_error;
};

constexpr std::align_val_t allocation_alignment{256};

std::mutex machine_mutex;
Machine* current_machine = nullptr;
thread_local bool is_within_call = false;

}  // namespace

bool StreamMark::is_reached() const {
  return stream == nullptr || stream->finished >= length;
}

void require(bool condition, std::string_view rule) {
  if (!condition) throw BrokenRule(std::string(rule));
}

Machine::Machine(MachineOptions settings) : options(std::move(settings)) {
  require(current_machine == nullptr, "there is one machine at a time");
  current_machine = this;
  caller() = {};
}

Machine::~Machine() {
  current_machine = nullptr;
}

std::set<std::string> Machine::faults() const {
  std::set<std::string> all = faults_;
  all.insert(emulator.faults().begin(), emulator.faults().end());
  if (!allocations_.empty() || handles_ != 0) all.insert("memory or a handle is not released");
  if (!caller().contexts.empty()) all.insert("a context is left current");
  if (caller().open_ranges != 0) all.insert("an NVTX range is left open");
  return all;
}

void Machine::crash() {
  has_crashed_ = true;
  for (CUstream_st& stream : streams_) stream.pending.clear();
}

std::size_t Machine::backlog() const {
  std::size_t count = 0;
  for (const CUstream_st& stream : streams_) count += stream.pending.size();
  return count;
}

Machine::Caller& Machine::caller() {
  thread_local Caller state;
  return state;
}

bool Machine::is_busy() {
  return is_within_call;
}

cudaError_t Machine::call(std::string_view function, Needs needs,
                          detail::FunctionRef<cudaError_t(Machine&)> body) {
  const std::lock_guard lock(machine_mutex);
  require(current_machine != nullptr, "a test that calls CUDA needs a machine");
  Machine& machine = *current_machine;
  is_within_call = true;
  cudaError_t error = cudaErrorIllegalAddress;
  try {
    // The real runtime would quietly take GPU 0.
    require(needs == Needs::nothing || !caller().contexts.empty(), "needs a current context");
    if (machine.options.pace == Pace::fitful) machine.run_some();
    if (needs != Needs::working_gpu || !machine.has_crashed_) error = body(machine);
  } catch (const BrokenRule& rule) {
    machine.faults_.insert(std::string(function) + " " + rule.what());
    error = cudaErrorInvalidValue;
  }
  is_within_call = false;
  if (error != cudaSuccess) caller().last_error = error;
  return error;
}

int Machine::gpu() {
  return caller().contexts.back();
}

void* Machine::allocate(std::size_t bytes, int owner) {
  require(bytes > 0, "needs a size");
  if (bytes > (owner == host ? options.memory_bytes : free_bytes())) return nullptr;
  ++counts.allocations;
  auto* memory = static_cast<std::byte*>(operator new(bytes, allocation_alignment));
  std::memset(memory, 0xFF, bytes);
  set_reachable(memory, bytes, owner == host);
  allocations_[memory] = {bytes, owner};
  return memory;
}

void Machine::free(void* memory, int owner) {
  const auto found = allocations_.find(static_cast<std::byte*>(memory));
  require(found != allocations_.end() && found->second.owner == owner, "needs its own memory");
  for (const CUstream_st& stream : streams_) {
    if (stream.gpu != gpu() || stream.pending.empty()) continue;
    faults_.insert("memory is freed while queued work may use it");
    finish_gpu();
  }
  set_reachable(memory, found->second.bytes, true);
  allocations_.erase(found);
  operator delete(memory, allocation_alignment);
}

std::size_t Machine::free_bytes() const {
  std::size_t bytes = options.memory_bytes / (gpu() == options.full_gpu ? 8 : 1);
  for (const auto& [memory, each] : allocations_) bytes -= each.owner == gpu() ? each.bytes : 0;
  return bytes;
}

bool Machine::holds(const void* memory, std::size_t bytes, int owner) const {
  const auto* first = static_cast<const std::byte*>(memory);
  const auto later = allocations_.upper_bound(first);
  if (later == allocations_.begin()) return false;
  const auto& [start, allocation] = *std::prev(later);
  return allocation.owner == owner && first + bytes <= start + allocation.bytes;
}

void Machine::reserve(const void* memory) {
  allocations_.at(static_cast<const std::byte*>(memory)).is_reserved = true;
}

void Machine::note_handle(int change) {
  handles_ += change;
  if (change > 0) ++counts.allocations;
}

cudaStream_t Machine::make_stream() {
  note_handle(+1);
  streams_.push_back({gpu(), streams_.size()});
  return &streams_.back();
}

void Machine::check_stream(cudaStream_t stream) {
  require(stream != nullptr, "must keep off the default stream, which is the host program's");
  require(!stream->is_destroyed && stream->gpu == gpu(), "needs a stream of the current context");
}

void Machine::enqueue(cudaStream_t stream, StreamWork work) {
  check_stream(stream);
  stream->pending.push_back(std::move(work));
  if (options.pace == Pace::eager) run_next(*stream);
}

void Machine::reach(StreamMark mark) {
  while (!mark.is_reached()) run_next(*mark.stream);
}

void Machine::finish_gpu() {
  for (CUstream_st& stream : streams_) {
    if (stream.gpu == gpu()) reach(stream.end());
  }
}

bool Machine::makes_wait(std::string_view function, cudaStream_t stream) {
  std::string name(function);
  if (stream != nullptr) name += " on stream " + std::to_string(stream->number);
  waits.insert(name);
  return name != missing_wait;
}

void Machine::run_next(CUstream_st& stream) {
  const StreamWork work = std::move(stream.pending.front());
  stream.pending.pop_front();
  reach(work.after);
  if (work.run) {
    expose(stream.gpu, true);
    work.run();
    expose(stream.gpu, false);
  }
  ++stream.finished;
}

/// In bursts, so that the host gets ahead by varying amounts.
void Machine::run_some() {
  if (streams_.empty() || draws_.below(16) != 0) return;
  CUstream_st& stream = streams_[draws_.below(streams_.size())];
  for (std::size_t count = draws_.below(12); count > 0; --count) {
    if (!stream.pending.empty() && stream.pending.front().after.is_reached()) run_next(stream);
  }
}

void Machine::expose(int owner, bool is_reachable) const {
  for (const auto& [memory, each] : allocations_) {
    if (each.owner == owner && !each.is_reserved) set_reachable(memory, each.bytes, is_reachable);
  }
}

}  // namespace headrace::testing
