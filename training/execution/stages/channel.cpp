#include "training/execution/stages/channel.h"

namespace headrace::detail {

void Channel::reset(std::size_t capacity) {
  if (capacity > slots_.size()) slots_.resize(capacity);
  capacity_ = capacity;
  sent_ = 0;
  received_ = 0;
  is_cancelled_ = false;
}

void Channel::cancel() {
  const std::lock_guard lock(mutex_);
  is_cancelled_ = true;
  changed_.notify_all();
}

template <typename Condition>
bool Channel::wait_until(const Condition& is_ready) {
  std::unique_lock lock(mutex_);
  const bool waits = !is_ready();
  changed_.wait(lock, [&] { return is_cancelled_ || is_ready(); });
  if (is_cancelled_) throw ChannelCancelled();
  return waits;
}

bool Channel::wait_for_room() {
  return wait_until([&] { return sent_ - received_ < capacity_; });
}

bool Channel::wait_for_matrix() {
  return wait_until([&] { return sent_ > received_; });
}

void Channel::send(Backend& backend, ConstMatrix from) {
  std::vector<float>& slot = slots_[sent_ % capacity_];
  slot.resize(from.rows * from.columns);
  backend.download(from.data, slot);
  {
    const std::lock_guard lock(mutex_);
    ++sent_;
  }
  changed_.notify_one();
}

void Channel::receive(Backend& backend, Matrix to) {
  backend.upload(slots_[received_ % capacity_], to.data);
  {
    const std::lock_guard lock(mutex_);
    ++received_;
  }
  changed_.notify_one();
}

}  // namespace headrace::detail
