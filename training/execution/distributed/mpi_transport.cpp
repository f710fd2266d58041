#include "training/execution/distributed/mpi_transport.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <string_view>
#include <thread>
#include <utility>
#include <vector>

#include <unistd.h>

#include "src/base/core/fail.h"
#include "src/system/machine/stopwatch.h"
#include "training/execution/distributed/mpi_library.h"

namespace headrace::detail {
namespace {

template <typename Handle>
struct Mpi : MpiLibrary<Handle> {
  using MpiLibrary<Handle>::MpiLibrary;

  void check(int code) const {
    if (code == mpi_success) return;
    MpiText text{};
    int length = 0;
    this->error_text(code, text.data(), &length);
    fail<IoError>("ranks: MPI has failed: {}", text.data());
  }

  /// For `initialized` and `finalized`.
  bool is(int (*ask)(int*)) const {
    int answer = 0;
    check(ask(&answer));
    return answer != 0;
  }

  std::size_t of_world(int (*ask)(Handle, int*)) const {
    int answer = 0;
    check(ask(this->world, &answer));
    return answer;
  }

  /// Before 4.2, MPICH on UCX often hangs in `MPI_Finalize` over TCP: a rank asks each one that it
  /// has sent to for a receipt, and once it has them all it gives no more receipts itself.
  bool may_hang_at_end() const {
    MpiText text{};
    int length = 0;
    if (this->describe(text.data(), &length) != mpi_success) return false;
    const std::string_view all = text.data();
    const auto has = [&](const char* part) { return all.find(part) != std::string_view::npos; };
    const bool is_old = has("Version:\t3.") || has("Version:\t4.0") || has("Version:\t4.1");
    // That option chooses another protocol for the launcher.
    return is_old && has("ch4:ucx") && !has("--with-pmi");
  }
};

template <typename Handle>
class MpiTransport final : public Transport {
 public:
  MpiTransport(Mpi<Handle> mpi, bool owns_mpi, double time_limit)
      : mpi_(std::move(mpi)), owns_mpi_(owns_mpi), time_limit_(time_limit) {
    // With a communicator of its own, it never meets the program's messages or error handler.
    mpi_.check(mpi_.duplicate(mpi_.world, &world_, next_request()));
    wait();
    mpi_.check(mpi_.set_handler(world_, mpi_.errors_return));
  }

  std::size_t rank() const override { return rank_; }
  std::size_t count() const override { return count_; }

  void start_gather(std::span<const std::uint64_t> own, std::uint64_t* all) override {
    const auto size = static_cast<int>(own.size());
    mpi_.check(
        mpi_.gather(own.data(), size, mpi_.uint64, all, size, mpi_.uint64, world_, next_request()));
  }

  void start_uneven_gather(const int* sizes, const int* starts, std::uint64_t* all) override {
    mpi_.check(mpi_.uneven_gather(in_place(), 0, mpi_.uint64, all, sizes, starts, mpi_.uint64,
                                  world_, next_request()));
  }

  void start_sum(std::span<float> values) override {
    mpi_.check(mpi_.reduce(in_place(), values.data(), static_cast<int>(values.size()), mpi_.float32,
                           mpi_.sum, world_, next_request()));
  }

  bool advance() override {
    while (!requests_.empty()) {
      int has_finished = 0;
      MpiStatus status{};
      mpi_.check(mpi_.test(&requests_.back(), &has_finished, &status));
      if (has_finished == 0) return false;
      requests_.pop_back();
    }
    return true;
  }

  /// `MPI_Wait` spins, and takes the core from a loader or from the very rank that it waits for.
  void wait() override {
    constexpr double yielding_seconds = 2e-3;
    constexpr double longest_sleep = 1e-3;
    constexpr double longest_gap = 0.1;
    double waited = 0;
    double latest = clock_seconds();
    while (!advance_a_while()) {
      // A longer gap is a time in which this process was suspended, as its whole job may be.
      const double before = std::exchange(latest, clock_seconds());
      waited += std::min(latest - before, longest_gap);
      if (time_limit_ > 0 && waited > time_limit_) give_up();
      if (waited < yielding_seconds) {
        std::this_thread::yield();
        continue;
      }
      std::this_thread::sleep_for(
          std::chrono::duration<double>(std::min(waited / 64, longest_sleep)));
    }
  }

  void call_at_end(std::function<bool()> farewell) override {
    farewell_ = std::move(farewell);
    // `MPI_Finalize` begins by deleting the attributes of `MPI_COMM_SELF`, whoever calls it.
    const auto on_finalize = [](Handle, int, void* transport, void*) {
      static_cast<MpiTransport*>(transport)->say_farewell();
      return mpi_success;
    };
    const auto never_copy = [](Handle, int, void*, void*, void*, int* copies) {
      *copies = 0;
      return mpi_success;
    };
    int key = 0;
    mpi_.check(mpi_.create_key(never_copy, on_finalize, &key, nullptr));
    mpi_.check(mpi_.set_attribute(mpi_.self, key, this));
  }

  void end() noexcept override {
    // A forked child has no part in the job.
    if (owns_mpi_ && getpid() == process_ && say_farewell()) mpi_.finalize();
  }

 private:
  void* in_place() const {
    return reinterpret_cast<void*>(mpi_.in_place);  // NOLINT(performance-no-int-to-ptr)
  }

  Handle* next_request() { return &requests_.emplace_back(); }

  [[noreturn]] void give_up() {
    has_given_up_ = true;
    fail<IoError>(
        "ranks: rank {} has waited {} seconds for the others, so one of them is stuck, stopped or "
        "cut off; if it is only slow, set HEADRACE_RANK_TIMEOUT to more seconds",
        rank_, time_limit_.load());
  }

  /// A poll moves only one piece of a large message, and the core should not be given away while
  /// more pieces are ready.
  bool advance_a_while() {
    constexpr int polls = 16;
    for (int poll = 0; poll < polls; ++poll) {
      if (advance()) return true;
    }
    return false;
  }

  /// `MPI_Finalize` would wait for the silent rank, and so would a launcher that is not told.
  void abort_job() {
    std::fflush(nullptr);
    // A launcher that hears of the abort first drops the error that it has yet to pass on.
    std::this_thread::sleep_for(std::chrono::milliseconds(500));
    // MPICH waits for the launcher's answer, which never reaches a host that is cut off.
    std::signal(SIGALRM, SIG_DFL);
    alarm(1);
    mpi_.abort(mpi_.world, 1);
  }

  /// True only the first time, and if all ranks are ending in order.
  bool say_farewell() {
    if (has_given_up_) abort_job();
    // The others may have any amount of work of their own left.
    time_limit_ = 0;
    if (!farewell_ || !std::exchange(farewell_, nullptr)()) return false;
    try {
      if (mpi_.may_hang_at_end()) line_up_for_end();
    } catch (const std::exception&) {
      return false;
    }
    return mpi_.release(&world_) == mpi_success;
  }

  /// Makes each rank need a receipt from every other, and none give one before it has asked for its
  /// own. The second takes a meeting in which MPI does not poll.
  void line_up_for_end() {
    for (int other = 0; std::cmp_less(other, count_); ++other) {
      mpi_.check(mpi_.receive(nullptr, 0, mpi_.byte, other, 0, world_, next_request()));
      mpi_.check(mpi_.send(nullptr, 0, mpi_.byte, other, 0, world_, next_request()));
    }
    wait();
    meet_at_launcher();
  }

  Mpi<Handle> mpi_;
  bool owns_mpi_;
  /// In seconds, for each wait; 0 for none.
  std::atomic<double> time_limit_;
  std::atomic<bool> has_given_up_ = false;
  pid_t process_ = getpid();
  std::size_t rank_ = mpi_.of_world(mpi_.rank);
  std::size_t count_ = mpi_.of_world(mpi_.size);
  Handle world_{};
  std::vector<Handle> requests_;
  std::function<bool()> farewell_;
};

template <typename Handle>
std::unique_ptr<Transport> start_transport(std::string_view name, Mpi<Handle> mpi,
                                           const std::optional<Launch>& launch) {
  if (mpi.is(mpi.finalized)) fail<UsageError>("ranks: the program has already finalised MPI");
  const bool owns_mpi = !mpi.is(mpi.initialized);
  if (owns_mpi && !launch) return nullptr;
  const double time_limit = rank_time_limit();
  int provided = 0;
  if (owns_mpi) mpi.check(mpi.init_thread(nullptr, nullptr, mpi_thread_serialized, &provided));
  const std::size_t count = mpi.of_world(mpi.size);
  // Under a launcher that it cannot talk to, each process takes itself for the only one.
  if (launch && count < launch->least_ranks) {
    if (owns_mpi) mpi.finalize();
    fail<Error>(
        "ranks: the launcher says {}, but {} counts {}; start the job with that MPI's mpirun, or "
        "tell srun its --mpi; {}",
        launch->sign, name, count, way_to_run_alone());
  }
  if (count == 1 && !owns_mpi) return nullptr;
  return std::make_unique<MpiTransport<Handle>>(std::move(mpi), owns_mpi, time_limit);
}

}  // namespace

std::unique_ptr<Transport> make_mpi_transport(MpiKind kind, SharedLibrary library,
                                              const std::optional<Launch>& launch) {
  if (kind == MpiKind::mpich) {
    return start_transport("MPICH", Mpi<int>(std::move(library), mpich_constants), launch);
  }
  const MpiConstants<void*> constants = open_mpi_constants(library);
  return start_transport("Open MPI", Mpi<void*>(std::move(library), constants), launch);
}

}  // namespace headrace::detail
