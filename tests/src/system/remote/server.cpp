#include "tests/src/system/remote/server.h"

#include <cstdio>
#include <cstdlib>
#include <random>
#include <sstream>

#include <arpa/inet.h>
#include <fmt/format.h>
#include <sys/socket.h>
#include <unistd.h>

#include "src/base/core/faults.h"
#include "src/base/core/strings.h"

namespace headrace::testing {
namespace {

std::optional<Request> receive_request(int connection) {
  std::string text;
  while (!text.ends_with("\r\n\r\n")) {
    char part[4096];
    const ssize_t count = recv(connection, part, sizeof part, 0);
    if (count <= 0) return std::nullopt;
    text.append(part, count);
  }
  std::istringstream lines(text);
  Request request;
  std::string line;
  lines >> line >> request.target;
  std::getline(lines, line);
  while (std::getline(lines, line) && line != "\r") {
    line.pop_back();
    const std::size_t colon = line.find(": ");
    request.headers[detail::lower_case(line.substr(0, colon))] = line.substr(colon + 2);
  }
  return request;
}

std::string text_of(const Reply& reply) {
  std::string text = fmt::format("HTTP/1.1 {} Reply\r\n", reply.status);
  for (const auto& [name, value] : reply.headers) text += fmt::format("{}: {}\r\n", name, value);
  const std::string body = reply.body.substr(0, reply.cut_after.value_or(reply.body.size()));
  if (!reply.is_chunked) {
    return text + fmt::format("Content-Length: {}\r\n\r\n", reply.body.size()) + body;
  }
  text += fmt::format("Transfer-Encoding: chunked\r\n\r\n{:x}\r\n{}\r\n", body.size(), body);
  return reply.cut_after ? text : text + "0\r\n\r\n";
}

}  // namespace

Reply file_reply(const Request& request, const std::string& content, const std::string& etag) {
  Reply reply{.body = content};
  if (!etag.empty()) reply.headers["ETag"] = etag;
  std::size_t first = 0;
  std::size_t last = content.size();
  // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion): the client is ours.
  if (std::sscanf(request["range"].c_str(), "bytes=%zu-%zu", &first, &last) < 1) return reply;
  if (first >= content.size()) return {416};
  last = std::min(last, content.size() - 1);
  reply.status = 206;
  reply.headers["Content-Range"] = fmt::format("bytes {}-{}/{}", first, last, content.size());
  reply.body = content.substr(first, last + 1 - first);
  return reply;
}

Server::Server(Handler handler)
    : listener_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)), handler_(std::move(handler)) {
  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  socklen_t size = sizeof address;
  auto* general = reinterpret_cast<sockaddr*>(&address);
  EXPECT_EQ(bind(listener_, general, size), 0);
  EXPECT_EQ(listen(listener_, 512), 0);
  getsockname(listener_, general, &size);
  port_ = ntohs(address.sin_port);
  accepting_ = std::jthread([this] {
    for (int client = 0; (client = accept4(listener_, nullptr, nullptr, SOCK_CLOEXEC)) >= 0;) {
      ++connections_;
      sockets_.push_back(client);
      serving_.emplace_back([this, client] { serve(client); });
    }
  });
}

Server::~Server() {
  shutdown(listener_, SHUT_RDWR);
  accepting_.join();
  for (const int connection : sockets_) shutdown(connection, SHUT_RDWR);
  serving_.clear();
  for (const int connection : sockets_) close(connection);
  close(listener_);
}

std::string Server::url(const std::string& path) const {
  return fmt::format("http://127.0.0.1:{}{}", port_, path);
}

std::vector<Request> Server::requests() const {
  const std::lock_guard lock(mutex_);
  return requests_;
}

void Server::answer_with(Handler handler) {
  const std::lock_guard lock(mutex_);
  handler_ = std::move(handler);
}

void Server::serve(int connection) {
  while (std::optional<Request> request = receive_request(connection)) {
    std::unique_lock lock(mutex_);
    request->number = requests_.size();
    requests_.push_back(*request);
    const Reply reply = handler_(*request);
    lock.unlock();
    const std::string text = text_of(reply);
    send(connection, text.data(), text.size(), MSG_NOSIGNAL);
    if (reply.cut_after && !reply.stalls) break;
  }
  shutdown(connection, SHUT_RDWR);
}

RemoteTest::RemoteTest() {
  std::vector<std::string> names;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    if (text.starts_with("AWS_")) names.emplace_back(text.substr(0, text.find('=')));
  }
  for (const std::string& name : names) set_variable(name, "");
  set_variable("HOME", home.path());
  set_variable("http_proxy", "127.0.0.1:1");
  set_variable("https_proxy", "127.0.0.1:1");
  set_variable("no_proxy", "127.0.0.1");
}

// NOLINTBEGIN(concurrency-mt-unsafe): no request is under way.
RemoteTest::~RemoteTest() {
  for (const auto& [name, value] : earlier_) {
    value ? setenv(name.c_str(), value->c_str(), 1) : unsetenv(name.c_str());
  }
}

void RemoteTest::set_variable(const std::string& name, const std::string& value) {
  const char* earlier = std::getenv(name.c_str());
  earlier_.emplace(name, earlier != nullptr ? std::optional<std::string>(earlier) : std::nullopt);
  setenv(name.c_str(), value.c_str(), 1);
}
// NOLINTEND(concurrency-mt-unsafe)

std::string varied_bytes(std::size_t count) {
  std::minstd_rand draw(count);
  std::string bytes(count, 0);
  for (char& byte : bytes) byte = static_cast<char>(draw() >> 8);
  return bytes;
}

std::string read_part(const ByteSource& file, std::uint64_t offset, std::size_t count) {
  std::string bytes(count, 0);
  file.read(offset, std::as_writable_bytes(std::span(bytes)));
  return bytes;
}

std::string failure_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const detail::LastingIoError& error) {
    return std::string("lasting: ") + error.what();
  } catch (const IoError& error) {
    return std::string("fatal: ") + error.what();
  }
  return "no failure";
}

}  // namespace headrace::testing
