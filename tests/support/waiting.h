#pragma once

#include <chrono>
#include <thread>

namespace headrace::testing {

/// Waits for other threads to make a condition true. False if they have not within a minute.
template <typename Condition>
bool eventually(const Condition& holds) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(1);
  while (!holds()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::microseconds(200));
  }
  return true;
}

/// Gives other threads the time to do what they should not.
inline void linger() {
  std::this_thread::sleep_for(std::chrono::milliseconds(30));
}

}  // namespace headrace::testing
