#pragma once

#include <memory>
#include <string>

#include "src/system/remote/libcurl.h"

namespace headrace::detail {

/// libcurl's handles for one request at a time, which keep their socket open between requests.
struct Connection {
  explicit Connection(std::string server);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection();

  const Libcurl& curl = libcurl();
  std::string origin;
  CURLM* multi = nullptr;
  CURL* easy = nullptr;
  /// In `clock_seconds`.
  double idle_since = 0;
};

struct ReturnConnection {
  void operator()(Connection* connection) const noexcept;
};

/// Goes back to the pool that the whole process shares.
using BorrowedConnection = std::unique_ptr<Connection, ReturnConnection>;

/// The one to `origin` that was used last, or a new one. It waits, cancellably, while those in use
/// take half of the descriptors that the process may have.
BorrowedConnection borrow_connection(const std::string& origin);

}  // namespace headrace::detail
