#pragma once

#include <condition_variable>
#include <cstddef>
#include <mutex>
#include <vector>

#include "training/backend/backend.h"

namespace headrace::detail {

/// What a cancelled channel throws, so that its stage gives up the batch.
struct ChannelCancelled {};

/// A bounded queue of matrices from one stage's device to another's, through the host's memory. One
/// thread sends and one receives; each sleeps while it cannot.
class Channel {
 public:
  /// Empties it, and undoes `cancel`. No thread may be using it.
  void reset(std::size_t capacity);

  /// From any thread.
  void cancel();

  /// Both return whether they had to wait.
  bool wait_for_room();
  bool wait_for_matrix();

  /// Each follows its wait.
  void send(Backend& backend, ConstMatrix from);
  void receive(Backend& backend, Matrix to);

 private:
  template <typename Condition>
  bool wait_until(const Condition& is_ready);

  std::mutex mutex_;
  std::condition_variable changed_;
  /// They keep their memory from batch to batch.
  std::vector<std::vector<float>> slots_;
  std::size_t capacity_ = 0;
  std::size_t sent_ = 0;
  std::size_t received_ = 0;
  bool is_cancelled_ = false;
};

}  // namespace headrace::detail
