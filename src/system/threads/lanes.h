#pragma once

// A lane is one call of a pool's function, which works until it finds nothing to do. Whoever owns
// the work decides how many lanes run; these two classes only find them threads. Once either is
// closed, its function is neither running nor called again, and `start` does nothing.

#include <condition_variable>
#include <cstddef>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <thread>

#include "src/system/threads/arena.h"

namespace headrace::detail {

/// Lanes on threads of their own, which are made as they are needed and sleep in between.
class ThreadLanes {
 public:
  /// `name` shows in debuggers and `top`; `run` must not throw.
  ThreadLanes(const char* name, std::size_t most_threads, std::function<void()> run);
  ~ThreadLanes() { close(); }

  /// Throws only if there is no thread and none can be made.
  void start();
  void close();

 private:
  void add_thread(std::unique_lock<std::mutex>& lock);
  void serve();

  const char* name_;
  std::size_t most_threads_;
  std::function<void()> run_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::size_t requested_ = 0;
  std::size_t running_ = 0;
  /// Threads that are being made.
  std::size_t coming_ = 0;
  bool closing_ = false;
  std::list<std::thread> threads_;
};

/// Lanes on oneTBB's workers. One may be slow to start, when other arenas have all the workers.
class ArenaLanes {
 public:
  /// `run` must not throw.
  ArenaLanes(std::size_t most_workers, std::function<void()> run);
  ~ArenaLanes() { close(); }

  std::size_t workers() const { return arena_.workers(); }
  void start();

  /// Does not wait for lanes that have yet to start.
  void close();

 private:
  struct Gate;

  std::shared_ptr<Gate> gate_;
  Arena arena_;
};

}  // namespace headrace::detail
