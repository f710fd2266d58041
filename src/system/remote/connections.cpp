#include "src/system/remote/connections.h"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <list>
#include <mutex>

#include <unistd.h>

#include "src/base/core/fail.h"
#include "src/system/files/open_files.h"
#include "src/system/machine/stopwatch.h"
#include "src/system/threads/cancellation.h"

namespace headrace::detail {
namespace {

/// A socket, and the pair by which libcurl could be woken.
constexpr std::size_t descriptors_of_connection = 3;
constexpr std::size_t most_idle_connections = 256;
/// Servers have closed most connections by then.
constexpr double longest_idle_seconds = 30;

class ConnectionPool {
 public:
  /// The child of a fork starts a new one. It neither uses nor closes the connections that it
  /// inherits, since even closing one would write into the parent's TLS stream.
  static ConnectionPool& of_this_process() {
    static std::atomic<ConnectionPool*> current = nullptr;
    ConnectionPool* pool = current.load();
    if (pool != nullptr && pool->process_ == getpid()) return *pool;
    auto fresh = std::make_unique<ConnectionPool>();
    fresh->inherited_ = pool;
    return current.compare_exchange_strong(pool, fresh.get()) ? *fresh.release() : *pool;
  }

  BorrowedConnection borrow(const std::string& origin) {
    const std::size_t most =
        std::max<std::size_t>(1, open_file_limit() / 2 / descriptors_of_connection);
    Connections unwanted;
    std::unique_lock lock(mutex_);
    while (borrowed_ >= most) {
      returned_.wait_for(lock, std::chrono::milliseconds(50));
      lock.unlock();
      check_for_cancellation();
      lock.lock();
    }
    ++borrowed_;
    std::unique_ptr<Connection> connection;
    const auto found = std::ranges::find(idle_, origin, &Connection::origin);
    if (found != idle_.end()) {
      connection = std::move(*found);
      idle_.erase(found);
    }
    unwanted = take_idle_beyond(most - borrowed_);
    lock.unlock();
    unwanted.clear();
    try {
      return BorrowedConnection(connection ? connection.release() : new Connection(origin));
    } catch (...) {
      give_back({});
      throw;
    }
  }

  /// It is in a list so that nothing is allocated under the lock.
  void give_back(std::list<std::unique_ptr<Connection>> connection) {
    std::unique_lock lock(mutex_);
    --borrowed_;
    idle_.splice(idle_.begin(), connection);
    const Connections unwanted = take_idle_beyond(most_idle_connections);
    lock.unlock();
    returned_.notify_one();
  }

 private:
  using Connections = std::list<std::unique_ptr<Connection>>;

  /// Also takes those that have been idle too long. The caller closes them outside the lock.
  Connections take_idle_beyond(std::size_t count) {
    const double oldest = clock_seconds() - longest_idle_seconds;
    Connections taken;
    while (!idle_.empty() && (idle_.size() > count || idle_.back()->idle_since < oldest)) {
      taken.splice(taken.end(), idle_, std::prev(idle_.end()));
    }
    return taken;
  }

  pid_t process_ = getpid();
  /// Keeps it within a leak checker's sight.
  ConnectionPool* inherited_ = nullptr;
  std::mutex mutex_;
  std::condition_variable returned_;
  std::size_t borrowed_ = 0;
  /// The latest first.
  Connections idle_;
};

}  // namespace

Connection::Connection(std::string server) : origin(std::move(server)) {
  const ForkDelay delay;
  multi = curl.multi_init();
  easy = multi != nullptr ? curl.easy_init() : nullptr;
  if (easy == nullptr) {
    curl.multi_cleanup(multi);
    fail<IoError>("{}: cannot connect: libcurl lacks memory or file descriptors", origin);
  }
  curl.multi_setopt(multi, CURLMOPT_MAXCONNECTS, 1L);
}

Connection::~Connection() {
  const ForkDelay delay;
  curl.easy_cleanup(easy);
  curl.multi_cleanup(multi);
}

void ReturnConnection::operator()(Connection* connection) const noexcept {
  connection->idle_since = clock_seconds();
  std::list<std::unique_ptr<Connection>> returned;
  returned.emplace_back(connection);
  ConnectionPool::of_this_process().give_back(std::move(returned));
}

BorrowedConnection borrow_connection(const std::string& origin) {
  return ConnectionPool::of_this_process().borrow(origin);
}

}  // namespace headrace::detail
