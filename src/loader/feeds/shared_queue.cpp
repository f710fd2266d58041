#include "src/loader/feeds/shared_queue.h"

#include <algorithm>
#include <iterator>

#include "src/base/core/fail.h"
#include "src/system/threads/interruption.h"

namespace headrace::detail {

SharedQueue::SharedQueue(RowPacker packer, const Rules& rules)
    : packer_(std::move(packer)), rules_(rules) {
  if (rules.capacity == 0) fail<UsageError>("{}: capacity must be at least 1", packer_.owner());
  if (rules.min_after_dequeue >= rules.capacity) {
    fail<UsageError>("{}: min_after_dequeue must be below the capacity of {}, got {}",
                     packer_.owner(), rules.capacity, rules.min_after_dequeue);
  }
}

std::size_t SharedQueue::size() const {
  const std::lock_guard lock(mutex_);
  return rows_.size();
}

bool SharedQueue::is_closed() const {
  const std::lock_guard lock(mutex_);
  return is_closed_;
}

void SharedQueue::enqueue(std::vector<PackedRow> rows, const std::stop_token& stop) {
  const std::size_t count = rows.size();
  Call call{std::move(rows), count};
  wait_for(call, enqueues_, stop);
}

std::vector<PackedRow> SharedQueue::dequeue(std::size_t count, Shortfall shortfall,
                                            const std::stop_token& stop) {
  if (count == 0) fail<UsageError>("{}: the count to dequeue must be at least 1", packer_.owner());
  Call call{{}, count, shortfall};
  call.rows.reserve(std::min(count, rules_.capacity));
  wait_for(call, dequeues_, stop);
  return std::move(call.rows);
}

void SharedQueue::give_back(std::vector<PackedRow> rows) {
  const std::lock_guard lock(mutex_);
  put_back(rows);
  serve();
}

void SharedQueue::close(bool cancel_pending_enqueues) {
  const std::lock_guard lock(mutex_);
  is_closed_ = true;
  while (cancel_pending_enqueues && !enqueues_.empty()) {
    finish_first(enqueues_, Call::State::cancelled);
  }
  serve();
}

void SharedQueue::wait_for(Call& call, Line& line, const std::stop_token& stop) {
  // Before the lock, and so destroyed after it: its destructor waits for a callback under way.
  const std::stop_callback wake(stop, [&] {
    const std::lock_guard lock(mutex_);
    call.finished.notify_one();
  });
  std::unique_lock lock(mutex_);
  if (is_closed_ && &line == &enqueues_) {
    fail<Cancelled>("{}: it is closed, so it takes no more examples", packer_.owner());
  }
  line.push_back(&call);
  try {
    if (!stop.stop_requested()) serve();
    wait_interruptibly(call.finished, lock,
                       [&] { return call.state != Call::State::waiting || stop.stop_requested(); });
  } catch (...) {
    // Also if it was served during the check that threw: nobody is going to take its examples.
    withdraw(call, line);
    throw;
  }
  if (call.state == Call::State::done) return;
  if (call.state == Call::State::cancelled) {
    fail<Cancelled>("{}: it was closed with {} of {} examples still to enqueue", packer_.owner(),
                    call.remaining, call.rows.size());
  }
  withdraw(call, line);
  fail<Cancelled>("{}: the call was stopped", packer_.owner());
}

void SharedQueue::withdraw(Call& call, Line& line) {
  std::erase(line, &call);
  if (&line == &dequeues_) put_back(call.rows);
  serve();
}

void SharedQueue::serve() {
  // Filling up comes first, so that a shuffle draws from as many examples as it can.
  while (serve_enqueue() || serve_dequeue()) {
  }
}

bool SharedQueue::serve_enqueue() {
  if (enqueues_.empty()) return false;
  Call& call = *enqueues_.front();
  if (call.remaining > 0 && rows_.size() >= rules_.capacity) return false;
  for (; call.remaining > 0 && rows_.size() < rules_.capacity; --call.remaining) {
    rows_.push_back(std::move(call.rows[call.rows.size() - call.remaining]));
  }
  if (call.remaining == 0) finish_first(enqueues_, Call::State::done);
  return true;
}

bool SharedQueue::serve_dequeue() {
  if (dequeues_.empty()) return false;
  Call& call = *dequeues_.front();
  const bool has_ended = is_closed_ && enqueues_.empty();
  if (has_ended && rows_.size() < call.remaining && call.shortfall == Shortfall::put_back) {
    put_back(call.rows);
    finish_first(dequeues_, Call::State::done);
    return true;
  }
  const std::size_t least = has_ended ? 0 : rules_.min_after_dequeue;
  if (!has_ended && rows_.size() <= least) return false;
  for (; call.remaining > 0 && rows_.size() > least; --call.remaining) {
    call.rows.push_back(take_row());
  }
  if (call.remaining == 0 || has_ended) finish_first(dequeues_, Call::State::done);
  return true;
}

PackedRow SharedQueue::take_row() {
  if (already_drawn_ > 0) {
    --already_drawn_;
  } else if (rules_.random) {
    std::swap(rows_.front(), rows_[rules_.random->integer(0, std::ssize(rows_) - 1)]);
  }
  PackedRow row = std::move(rows_.front());
  rows_.pop_front();
  return row;
}

void SharedQueue::put_back(std::vector<PackedRow>& rows) {
  rows_.insert(rows_.begin(), std::move_iterator(rows.begin()), std::move_iterator(rows.end()));
  already_drawn_ += rows.size();
  rows.clear();
}

void SharedQueue::finish_first(Line& line, Call::State state) {
  line.front()->state = state;
  line.front()->finished.notify_one();
  line.pop_front();
}

}  // namespace headrace::detail
