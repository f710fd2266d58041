#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>
#include <stop_token>
#include <vector>

#include "headrace/random.h"
#include "src/loader/feeds/packed_rows.h"

namespace headrace::detail {

/// What stands behind a `Queue`. Whichever thread changes it serves the calls that wait, and wakes
/// only those that are done, so a thousand producers cost no more than one. Examples are copied
/// outside the lock, and only moved inside it.
class SharedQueue {
 public:
  struct Rules {
    std::size_t capacity = 0;
    std::size_t min_after_dequeue = 0;
    /// Without it, the oldest example is next.
    std::optional<Random> random{};
  };

  /// What a dequeue does if the queue ends before it is filled.
  enum class Shortfall { put_back, accept };

  SharedQueue(RowPacker packer, const Rules& rules);

  const RowPacker& packer() const { return packer_; }
  std::size_t size() const;
  bool is_closed() const;

  void enqueue(std::vector<PackedRow> rows, const std::stop_token& stop);

  /// No rows at the end of the queue.
  std::vector<PackedRow> dequeue(std::size_t count, Shortfall shortfall,
                                 const std::stop_token& stop);

  /// Makes rows that were dequeued the next to come out, in their order. They may pass the
  /// capacity, and a closed queue takes them too.
  void give_back(std::vector<PackedRow> rows);

  void close(bool cancel_pending_enqueues);

 private:
  /// A call that has not returned. It lives on its caller's stack.
  struct Call {
    enum class State { waiting, done, cancelled };

    std::vector<PackedRow> rows{};
    /// The rows still to move. An enqueue's are its last.
    std::size_t remaining = 0;
    Shortfall shortfall = Shortfall::put_back;
    State state = State::waiting;
    std::condition_variable finished{};
  };
  using Line = std::deque<Call*>;

  void wait_for(Call& call, Line& line, const std::stop_token& stop);
  void withdraw(Call& call, Line& line);
  void serve();
  bool serve_enqueue();
  bool serve_dequeue();
  PackedRow take_row();
  void put_back(std::vector<PackedRow>& rows);
  static void finish_first(Line& line, Call::State state);

  const RowPacker packer_;
  mutable std::mutex mutex_;
  Rules rules_;
  std::deque<PackedRow> rows_;
  /// The first rows, which were put back. Drawing again would make a shuffle depend on timing.
  std::size_t already_drawn_ = 0;
  Line enqueues_;
  Line dequeues_;
  bool is_closed_ = false;
};

}  // namespace headrace::detail
