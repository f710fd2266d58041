#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include <gtest/gtest.h>

#include "headrace/remote.h"
#include "tests/support/files.h"

namespace headrace::testing {

struct Request {
  /// Counts from 0.
  std::size_t number = 0;
  /// The path and the query, as they were sent.
  std::string target;
  /// By names in lower case.
  std::map<std::string, std::string> headers;

  std::string operator[](const std::string& name) const {
    return headers.contains(name) ? headers.at(name) : "";
  }
};

struct Reply {
  int status = 200;
  std::map<std::string, std::string> headers{};
  std::string body{};
  /// The body stops after this many bytes.
  std::optional<std::size_t> cut_after{};
  /// Whether the connection then stays open, rather than close.
  bool stalls = false;
  bool is_chunked = false;
};

/// As a server that knows ranges would send `content`.
Reply file_reply(const Request& request, const std::string& content,
                 const std::string& etag = "\"one\"");

/// An HTTP server on loopback that answers as the test says, one request at a time.
class Server {
 public:
  using Handler = std::function<Reply(const Request&)>;

  explicit Server(Handler handler);
  ~Server();

  std::string url(const std::string& path = "") const;
  std::vector<Request> requests() const;
  int connections() const { return connections_; }

  void answer_with(Handler handler);

 private:
  void serve(int connection);

  int listener_;
  int port_ = 0;
  mutable std::mutex mutex_;
  Handler handler_;
  std::vector<Request> requests_;
  std::atomic<int> connections_ = 0;
  std::vector<int> sockets_;
  std::vector<std::jthread> serving_;
  std::jthread accepting_;
};

/// Hides the user's own settings, and leads requests for other hosts to a closed port on loopback.
class RemoteTest : public ::testing::Test {
 public:
  ~RemoteTest() override;

 protected:
  RemoteTest();

  /// Until the test ends.
  void set_variable(const std::string& name, const std::string& value);

  TempFolder home;

 private:
  std::map<std::string, std::optional<std::string>> earlier_;
};

/// Bytes in which no shift goes unnoticed.
std::string varied_bytes(std::size_t count);

std::string read_part(const ByteSource& file, std::uint64_t offset, std::size_t count);

/// The message of the `IoError` that `action` throws, after "lasting: " or "fatal: ", by whether
/// `on_error` may pass over it.
std::string failure_of(const std::function<void()>& action);

}  // namespace headrace::testing
