#pragma once

#include <string>

#include "tests/cuda/machine/machine.h"
#include "tests/support/errors.h"
#include "training/backend/check/trial.h"
#include "training/backend/cuda/cuda_backend.h"

namespace headrace::testing {

/// Fails the test if a rule was broken, or if anything outlives it.
struct StrictMachine : Machine {
  explicit StrictMachine(MachineOptions settings = {}) : Machine(std::move(settings)) {}
  ~StrictMachine() { EXPECT_THAT(faults(), ::testing::IsEmpty()); }
};

inline constexpr std::array thread_orders = {ThreadOrder::forward, ThreadOrder::reversed,
                                             ThreadOrder::shuffled};
inline constexpr std::array paces = {Pace::lazy, Pace::eager, Pace::fitful};

/// What one group of the checks finds wrong on the current machine.
inline std::string failure_of(void (*check)(detail::check::Trial&)) {
  const auto backend = detail::make_cuda_backend(0);
  detail::check::Trial trial(*backend, detail::CheckSize::small);
  check(trial);
  return trial.outcome().failure;
}

}  // namespace headrace::testing
