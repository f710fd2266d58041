// Proof that the emulator and the double catch the faults that they are there for.

#include "tests/cuda/cases/strict_machine.h"
#include "tests/cuda/machine/sanitizer.h"
#include "training/backend/cuda/work_queue.h"

namespace headrace::testing {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::Not;

/// Makes a cooperative kernel of a lambda.
template <typename Body>
struct TogetherKernel {
  using Shared = std::array<float, 2>;

  Body body;

  void operator()(Emulator::Thread thread, Shared& shared) const { body(thread, shared); }
};

template <typename Body>
std::set<std::string> run_together(ThreadOrder order, const Body& body) {
  Emulator emulator(order);
  emulator.run(TogetherKernel<Body>{body}, 2);
  return emulator.faults();
}

TEST(Emulator, RunsEachThreadOnceInTheOrderAskedFor) {
  std::vector<std::vector<std::size_t>> runs;
  for (const ThreadOrder order : thread_orders) {
    std::vector<std::size_t>& run = runs.emplace_back();
    run_together(order, [&](Emulator::Thread thread, auto& /*shared*/) {
      run.push_back(thread.block() * detail::gpu::block_size + thread.index());
    });
  }
  ASSERT_EQ(runs[0].size(), 512U);
  for (std::size_t place = 0; place < 512; ++place) {
    EXPECT_EQ(runs[0][place], place);
    EXPECT_EQ(runs[1][place], 511 - place);
  }
  EXPECT_TRUE(std::ranges::is_permutation(runs[2], runs[0]));
  EXPECT_TRUE(runs[2] != runs[0] && runs[2] != runs[1]);
}

TEST(Emulator, ShowsInOneOrderARaceThatAnotherHides) {
  const auto stale_reads = [](ThreadOrder order) {
    int count = 0;
    run_together(order, [&](Emulator::Thread thread, auto& shared) {
      if (thread.index() == 0) shared[0] = 1;
      count += shared[0] == 1 ? 0 : 1;
    });
    return count;
  };
  EXPECT_EQ(stale_reads(ThreadOrder::forward), 0);
  EXPECT_EQ(stale_reads(ThreadOrder::reversed), 2 * 255);
}

TEST(Emulator, RefusesABarrierOrAShuffleThatOnlySomeThreadsReach) {
  const auto expect_fault = [](const char* text, const auto& body) {
    EXPECT_THAT(run_together(ThreadOrder::shuffled, body), ElementsAre(HasSubstr(text)));
  };
  expect_fault("only some", [](Emulator::Thread thread, auto& /*shared*/) {
    if (thread.index() != 7) thread.sync();
  });
  expect_fault("only some", [](Emulator::Thread thread, auto& /*shared*/) {
    if (thread.index() != 7) thread.shuffle_xor(1, 1);
  });
  expect_fault("different barriers", [](Emulator::Thread thread, auto& /*shared*/) {
    if (thread.index() < 32) thread.sync();
    if (thread.index() >= 32) thread.sync();
  });
}

TEST(Emulator, MakesTheChecksFailWithoutAnyOneOfTheKernelsBarriers) {
  const auto failure = [] {
    return failure_of(detail::check::check_copies) + failure_of(detail::check::check_products);
  };
  std::set<unsigned> barriers;
  {
    const StrictMachine machine;
    ASSERT_EQ(failure(), "");
    barriers = machine.emulator.barriers();
  }
  EXPECT_EQ(barriers.size(), 4U);
  for (const unsigned line : barriers) {
    const auto fails = [&](ThreadOrder order) {
      StrictMachine machine({.order = order});
      machine.emulator.leave_out_barrier(line);
      return !failure().empty();
    };
    EXPECT_TRUE(std::ranges::any_of(thread_orders, fails)) << "without line " << line;
  }
}

/// It ends with a release while work is queued.
void check_transfers_and_releases(detail::check::Trial& trial) {
  detail::check::check_transfers(trial);
  const detail::Buffer buffer = trial.backend().allocate(10);
}

TEST(Double, MakesTheChecksFailWithoutAnyOneOfTheWaits) {
  std::set<std::string> waits;
  {
    const StrictMachine machine;
    ASSERT_EQ(failure_of(check_transfers_and_releases), "");
    waits = machine.waits;
  }
  // Stream 0 computes, and stream 1 copies batches.
  EXPECT_THAT(waits,
              ElementsAre("cudaDeviceSynchronize", "cudaEventSynchronize for all on stream 0",
                          "cudaEventSynchronize on stream 0", "cudaEventSynchronize on stream 1",
                          "cudaStreamWaitEvent on stream 0", "cudaStreamWaitEvent on stream 1"));
  for (const std::string& wait : waits) {
    Machine machine;
    machine.missing_wait = wait;
    const std::string failure = failure_of(check_transfers_and_releases);
    if (wait == "cudaDeviceSynchronize") {
      EXPECT_THAT(machine.faults(), ElementsAre(HasSubstr("freed while queued work")));
    } else {
      EXPECT_THAT(failure, Not(IsEmpty())) << "without " << wait;
    }
  }
}

TEST(Double, RefusesWhatNvidiaDoesNotPromise) {
  using detail::gpu::Context;
  const auto expect_fault = [](const char* text, const auto& misuse) {
    const Machine machine;
    const Context context(0);
    const Context::Scope scope(context);
    const detail::gpu::WorkQueue queue(context);
    const auto memory = context.allocate<float>(4);
    EXPECT_THROW(misuse(queue, memory.get()), Error) << text;
    EXPECT_THAT(machine.faults(), Contains(HasSubstr(text)));
  };
  expect_fault("not pinned", [](const auto& queue, float* memory) {
    const float value = 1;
    queue.copy(&value, 4, memory, cudaMemcpyHostToDevice);
  });
  expect_fault("spins for a destination", [](const auto& queue, float* memory) {
    float value = 1;
    queue.copy(memory, 4, &value, cudaMemcpyDeviceToHost);
  });
  expect_fault("spins for an event", [](const auto& queue, float* /*memory*/) {
    queue.wait_for(queue.context().make_event(detail::gpu::ordering_event));
  });
  expect_fault("memory on the GPU",
               [](const auto& queue, float* memory) { queue.zero(memory, 17); });
  expect_fault("stream of the current context", [](const auto& queue, float* /*memory*/) {
    const Context::Scope other{Context(1)};
    queue.wait();
  });
}

TEST(Double, CountsWhatIsNeverReleased) {
  const Machine machine;
  auto backend = detail::make_cuda_backend(0);
  EXPECT_THAT(machine.faults(), ElementsAre(HasSubstr("not released")));
  backend.reset();
  EXPECT_THAT(machine.faults(), IsEmpty());
}

TEST(Double, HasAddressSanitizerGuardTheGpusMemory) {
  if (!has_asan) GTEST_SKIP() << "needs AddressSanitizer";
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const StrictMachine machine({.pace = Pace::eager});
  const auto backend = detail::make_cuda_backend(0);
  const detail::Buffer buffer = backend->allocate(8);
  EXPECT_DEATH(*buffer = 1, "use-after-poison");
  // This kernel runs on fibers.
  const auto too_long = detail::Matrix::row_major(buffer.get(), 1, 9);
  EXPECT_DEATH(backend->bias_gradient(too_long, detail::Write::replace, buffer.get()),
               "heap-buffer-overflow");
}

}  // namespace
}  // namespace headrace::testing
