#include "tests/cuda/cases/strict_machine.h"
#include "tests/cuda/machine/sanitizer.h"
#include "tests/training/loaded_weights.h"
#include "tests/training/recorded_steps.h"

namespace headrace::testing {
namespace {

void expect_checks_pass(const std::vector<KernelCheck>& checks) {
  EXPECT_GE(checks.size(), 10U);
  for (const KernelCheck& check : checks) {
    EXPECT_EQ(check.failure, "") << check.name;
    EXPECT_GT(check.values, 0U) << check.name;
    EXPECT_EQ(check.ran_on, "cuda:1");
  }
}

void expect_small_checks_pass(ThreadOrder order, Pace pace) {
  const StrictMachine machine({order, pace});
  expect_checks_pass(
      detail::check_kernels(*detail::make_cuda_backend(1), detail::CheckSize::small, "cuda:1"));
  // No barrier escapes the test that leaves out each in turn.
  EXPECT_EQ(machine.emulator.barriers().size(), 4U);
}

TEST(GpuKernels, EqualPlainLoopsWithThreadsInOrder) {
  expect_small_checks_pass(ThreadOrder::forward, Pace::eager);
}

TEST(GpuKernels, EqualPlainLoopsWithThreadsReversed) {
  expect_small_checks_pass(ThreadOrder::reversed, Pace::fitful);
}

TEST(GpuKernels, EqualPlainLoopsWithThreadsShuffled) {
  expect_small_checks_pass(ThreadOrder::shuffled, Pace::lazy);
}

TEST(GpuKernels, PassTheWholeCheckThatARealGpuGets) {
  if (has_asan) GTEST_SKIP() << "takes too long under AddressSanitizer";
  const StrictMachine machine({.order = ThreadOrder::reversed});
  expect_checks_pass(check_device("cuda:1"));
}

TEST(GpuOptimizers, TakeTheStepsRecordedFromPyTorchAndTensorFlow) {
  const StrictMachine machine;
  detail::expect_recorded_steps(*detail::make_cuda_backend(0));
}

TEST(GpuOptimizers, GoOnFromLoadedWeights) {
  const StrictMachine machine;
  headrace::testing::expect_loaded_weights_to_last("cuda:0");
}

TEST(GpuOptimizers, FtrlWithoutAnAccumulatorSurvivesGradientsThatSquareToZero) {
  const StrictMachine machine;
  const auto backend = detail::make_cuda_backend(0);
  detail::DrivenParameter parameter(*backend, Ftrl({.initial_accumulator = 0}), {1, 1, 1}, 1,
                                    false);
  EXPECT_THAT(parameter.step({0, 1e-25, 1e-20}, {}), ::testing::Each(1));
}

}  // namespace
}  // namespace headrace::testing
