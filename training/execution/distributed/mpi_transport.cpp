// The only file that includes MPI's header.

#include "src/base/core/fail.h"
#include "training/execution/distributed/launcher.h"
#include "training/execution/distributed/transport.h"

#ifndef HEADRACE_MPICH_SONAME

namespace headrace::detail {

std::unique_ptr<Transport> open_mpi_transport() {
  const std::optional<Launch> launch = find_launch();
  if (!launch || launch->least_ranks == 1) return nullptr;
  fail<Error>(
      "ranks: a launcher started this process ({}), but Headrace was built without MPI; install "
      "libmpich-dev, and build again",
      launch->sign);
}

}  // namespace headrace::detail

#else

#include <algorithm>
#include <array>
#include <chrono>
#include <cstring>
#include <thread>
#include <utility>
#include <vector>

#include <dlfcn.h>
#include <mpi.h>
#include <unistd.h>

#include "src/system/files/shared_library.h"
#include "src/system/machine/stopwatch.h"

namespace headrace::detail {
namespace {

/// MPICH's handles are constants, so functions are all that must be looked up.
struct MpiFunctions {
  SharedLibrary library{{HEADRACE_MPICH_SONAME, "training under mpirun", "mpich"}};
  decltype(MPI_Initialized)* initialized = HEADRACE_FIND_SYMBOL(library, MPI_Initialized);
  decltype(MPI_Finalized)* finalized = HEADRACE_FIND_SYMBOL(library, MPI_Finalized);
  decltype(MPI_Init_thread)* init_thread = HEADRACE_FIND_SYMBOL(library, MPI_Init_thread);
  decltype(MPI_Finalize)* finalize = HEADRACE_FIND_SYMBOL(library, MPI_Finalize);
  decltype(MPI_Comm_rank)* rank = HEADRACE_FIND_SYMBOL(library, MPI_Comm_rank);
  decltype(MPI_Comm_size)* size = HEADRACE_FIND_SYMBOL(library, MPI_Comm_size);
  decltype(MPI_Comm_idup)* duplicate = HEADRACE_FIND_SYMBOL(library, MPI_Comm_idup);
  decltype(MPI_Comm_free)* release = HEADRACE_FIND_SYMBOL(library, MPI_Comm_free);
  decltype(MPI_Comm_set_errhandler)* set_handler =
      HEADRACE_FIND_SYMBOL(library, MPI_Comm_set_errhandler);
  decltype(MPI_Comm_create_keyval)* create_key =
      HEADRACE_FIND_SYMBOL(library, MPI_Comm_create_keyval);
  decltype(MPI_Comm_set_attr)* set_attribute = HEADRACE_FIND_SYMBOL(library, MPI_Comm_set_attr);
  decltype(MPI_Iallgather)* gather = HEADRACE_FIND_SYMBOL(library, MPI_Iallgather);
  decltype(MPI_Iallgatherv)* uneven_gather = HEADRACE_FIND_SYMBOL(library, MPI_Iallgatherv);
  decltype(MPI_Iallreduce)* reduce = HEADRACE_FIND_SYMBOL(library, MPI_Iallreduce);
  decltype(MPI_Isend)* send = HEADRACE_FIND_SYMBOL(library, MPI_Isend);
  decltype(MPI_Irecv)* receive = HEADRACE_FIND_SYMBOL(library, MPI_Irecv);
  decltype(MPI_Test)* test = HEADRACE_FIND_SYMBOL(library, MPI_Test);
  decltype(MPI_Error_string)* error_text = HEADRACE_FIND_SYMBOL(library, MPI_Error_string);
  decltype(MPI_Get_library_version)* describe =
      HEADRACE_FIND_SYMBOL(library, MPI_Get_library_version);

  void check(int code) const {
    if (code == MPI_SUCCESS) return;
    std::array<char, MPI_MAX_ERROR_STRING> text{};
    int length = 0;
    error_text(code, text.data(), &length);
    fail<IoError>("ranks: MPI has failed: {}", std::string_view(text.data(), length));
  }

  /// For `initialized` and `finalized`.
  bool is(int (*ask)(int*)) const {
    int answer = 0;
    check(ask(&answer));
    return answer != 0;
  }

  std::size_t of_world(int (*ask)(MPI_Comm, int*)) const {
    int answer = 0;
    check(ask(MPI_COMM_WORLD, &answer));
    return answer;
  }

  /// Before 4.2, MPICH on UCX often hangs in `MPI_Finalize` over TCP: a rank asks each one that it
  /// has sent to for a receipt, and once it has them all it gives no more receipts itself.
  bool may_hang_at_end() const {
    std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> text{};
    int length = 0;
    if (MPICH_NUMVERSION >= 40200000 || describe(text.data(), &length) != MPI_SUCCESS) return false;
    const auto has = [&](const char* part) { return std::strstr(text.data(), part) != nullptr; };
    // That option chooses another protocol for the launcher.
    return has("ch4:ucx") && !has("--with-pmi");
  }
};

class MpiTransport final : public Transport {
 public:
  MpiTransport(MpiFunctions mpi, bool owns_mpi) : mpi_(std::move(mpi)), owns_mpi_(owns_mpi) {
    // With a communicator of its own, it never meets the program's messages or error handler.
    mpi_.check(mpi_.duplicate(MPI_COMM_WORLD, &world_, next_request()));
    wait();
    mpi_.check(mpi_.set_handler(world_, MPI_ERRORS_RETURN));
  }

  std::size_t rank() const override { return rank_; }
  std::size_t count() const override { return count_; }

  void start_gather(std::span<const std::uint64_t> own, std::uint64_t* all) override {
    const auto size = static_cast<int>(own.size());
    mpi_.check(mpi_.gather(own.data(), size, MPI_UINT64_T, all, size, MPI_UINT64_T, world_,
                           next_request()));
  }

  void start_uneven_gather(const int* sizes, const int* starts, std::uint64_t* all) override {
    mpi_.check(mpi_.uneven_gather(in_place(), 0, MPI_UINT64_T, all, sizes, starts, MPI_UINT64_T,
                                  world_, next_request()));
  }

  void start_sum(std::span<float> values) override {
    mpi_.check(mpi_.reduce(in_place(), values.data(), static_cast<int>(values.size()), MPI_FLOAT,
                           MPI_SUM, world_, next_request()));
  }

  bool advance() override {
    while (!requests_.empty()) {
      int has_finished = 0;
      MPI_Status status{};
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
    const Stopwatch time;
    while (!advance_a_while()) {
      const double waited = time.seconds();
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
    const auto on_finalize = [](MPI_Comm, int, void* transport, void*) {
      static_cast<MpiTransport*>(transport)->say_farewell();
      return MPI_SUCCESS;
    };
    int key = 0;
    mpi_.check(mpi_.create_key(MPI_COMM_NULL_COPY_FN, on_finalize, &key, nullptr));
    mpi_.check(mpi_.set_attribute(MPI_COMM_SELF, key, this));
  }

  void end() noexcept override {
    // A forked child has no part in the job.
    if (owns_mpi_ && getpid() == process_ && say_farewell()) mpi_.finalize();
  }

 private:
  static void* in_place() { return MPI_IN_PLACE; }  // NOLINT(performance-no-int-to-ptr)

  MPI_Request* next_request() { return &requests_.emplace_back(MPI_REQUEST_NULL); }

  /// A poll moves only one piece of a large message, and the core should not be given away while
  /// more pieces are ready.
  bool advance_a_while() {
    constexpr int polls = 16;
    for (int poll = 0; poll < polls; ++poll) {
      if (advance()) return true;
    }
    return false;
  }

  /// True only the first time, and if all ranks are ending in order.
  bool say_farewell() {
    if (!farewell_ || !std::exchange(farewell_, nullptr)()) return false;
    try {
      if (mpi_.may_hang_at_end()) line_up_for_end();
    } catch (const std::exception&) {
      return false;
    }
    return mpi_.release(&world_) == MPI_SUCCESS;
  }

  /// Makes each rank need a receipt from every other, and none give one before it has asked for its
  /// own. The second takes a meeting in which MPI does not poll.
  void line_up_for_end() {
    for (int other = 0; std::cmp_less(other, count_); ++other) {
      mpi_.check(mpi_.receive(nullptr, 0, MPI_BYTE, other, 0, world_, next_request()));
      mpi_.check(mpi_.send(nullptr, 0, MPI_BYTE, other, 0, world_, next_request()));
    }
    wait();
    meet_at_launcher();
  }

  MpiFunctions mpi_;
  bool owns_mpi_;
  pid_t process_ = getpid();
  std::size_t rank_ = mpi_.of_world(mpi_.rank);
  std::size_t count_ = mpi_.of_world(mpi_.size);
  MPI_Comm world_ = MPI_COMM_NULL;
  std::vector<MPI_Request> requests_;
  std::function<bool()> farewell_;
};

}  // namespace

std::unique_ptr<Transport> open_mpi_transport() {
  const std::optional<Launch> launch = find_launch();
  const bool is_loaded = dlopen(HEADRACE_MPICH_SONAME, RTLD_NOW | RTLD_NOLOAD) != nullptr;
  if (!launch && !is_loaded) return nullptr;
  if (!is_loaded && dlsym(RTLD_DEFAULT, "MPI_Init") != nullptr) {
    fail<Error>("ranks: the program has an MPI other than " HEADRACE_MPICH_SONAME
                ", which Headrace was built for");
  }
  MpiFunctions mpi;
  if (mpi.is(mpi.finalized)) fail<UsageError>("ranks: the program has already finalised MPI");
  const bool owns_mpi = !mpi.is(mpi.initialized);
  if (owns_mpi && !launch) return nullptr;
  int provided = 0;
  if (owns_mpi) mpi.check(mpi.init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &provided));
  const std::size_t count = mpi.of_world(mpi.size);
  // Under another MPI's launcher, each process takes itself for the only one.
  if (launch && count < launch->least_ranks) {
    if (owns_mpi) mpi.finalize();
    fail<Error>(
        "ranks: the launcher says {}, but MPICH counts {}; start the job with MPICH's launcher, "
        "which on Debian is mpirun.mpich",
        launch->sign, count);
  }
  if (count == 1 && !owns_mpi) return nullptr;
  return std::make_unique<MpiTransport>(std::move(mpi), owns_mpi);
}

}  // namespace headrace::detail

#endif
