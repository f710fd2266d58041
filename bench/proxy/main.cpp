// Stands before an HTTP server on loopback, and holds back each request as a distant server would.
// It is for requests without a body. Replies pass through the kernel uncopied, so that it takes
// little of the processor from the client that is being measured.
//
// It prints its own port, and then answers each line of its input with its counts, as JSON. It ends
// with its input.
//
// usage: slow_proxy port=SERVER_PORT latency_ms=MILLISECONDS

#include <array>
#include <atomic>
#include <csignal>
#include <cstdint>
#include <iostream>
#include <span>
#include <string_view>
#include <system_error>
#include <thread>

#include <fcntl.h>
#include <fmt/format.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

#include "bench/common/argument.h"
#include "bench/common/descriptors.h"

namespace headrace::bench {
namespace {

struct ProxySettings {
  std::uint16_t port = 0;
  double latency_ms = 0;
};

std::atomic<std::uint64_t> requests_passed = 0;
std::atomic<std::uint64_t> reply_bytes = 0;

/// A proxy that limped on would spoil the measurement.
int checked(int result, const char* call) {
  if (result >= 0) return result;
  fmt::print(stderr, "slow_proxy: {}: {}\n", call, std::generic_category().message(errno));
  std::_Exit(1);
}

sockaddr_in loopback(std::uint16_t port) {
  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_port = htons(port);
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  return address;
}

void send_promptly(int socket) {
  const int on = 1;
  checked(setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on)), "setsockopt");
}

void pass_requests(int client, int server, double latency_ms) {
  std::array<char, 16384> buffer{};
  std::string request;
  for (ssize_t count = 0; (count = read(client, buffer.data(), buffer.size())) > 0;) {
    request.append(buffer.data(), count);
    if (!request.ends_with("\r\n\r\n")) continue;
    std::this_thread::sleep_for(std::chrono::duration<double, std::milli>(latency_ms));
    ++requests_passed;
    if (write(server, request.data(), request.size()) != std::ssize(request)) return;
    request.clear();
  }
}

/// Returns whether the client took them all.
bool pass_on(int pipe, int client, ssize_t bytes) {
  while (bytes > 0) {
    const ssize_t count = splice(pipe, nullptr, client, nullptr, bytes, 0);
    if (count <= 0) return false;
    reply_bytes += count;
    bytes -= count;
  }
  return true;
}

void pass_replies(int server, int client) {
  constexpr int most_at_once = 1 << 20;
  std::array<int, 2> ends{};
  checked(pipe(ends.data()), "pipe");
  // Where this is refused, it only takes more calls.
  fcntl(ends[1], F_SETPIPE_SZ, most_at_once);
  while (true) {
    const ssize_t count = splice(server, nullptr, ends[1], nullptr, most_at_once, 0);
    if (count <= 0 || !pass_on(ends[0], client, count)) break;
  }
  shutdown(client, SHUT_RDWR);
  close(ends[0]);
  close(ends[1]);
}

void serve_client(int client, ProxySettings settings) {
  const int server = checked(socket(AF_INET, SOCK_STREAM, 0), "socket");
  const sockaddr_in address = loopback(settings.port);
  checked(connect(server, reinterpret_cast<const sockaddr*>(&address), sizeof(address)), "connect");
  send_promptly(client);
  send_promptly(server);
  std::thread replies(pass_replies, server, client);
  pass_requests(client, server, settings.latency_ms);
  shutdown(server, SHUT_RDWR);
  replies.join();
  close(server);
  close(client);
}

[[noreturn]] void accept_clients(int listener, ProxySettings settings) {
  while (true) {
    const int client = checked(accept(listener, nullptr, nullptr), "accept");
    std::thread(serve_client, client, settings).detach();
  }
}

/// Returns the port on which it listens.
std::uint16_t start(const ProxySettings& settings) {
  const int listener = checked(socket(AF_INET, SOCK_STREAM, 0), "socket");
  sockaddr_in address = loopback(0);
  socklen_t length = sizeof(address);
  checked(bind(listener, reinterpret_cast<const sockaddr*>(&address), length), "bind");
  checked(listen(listener, SOMAXCONN), "listen");
  checked(getsockname(listener, reinterpret_cast<sockaddr*>(&address), &length), "getsockname");
  std::thread(accept_clients, listener, settings).detach();
  return ntohs(address.sin_port);
}

int run(std::span<char* const> arguments) {
  ProxySettings settings;
  for (const char* text : arguments) {
    Argument argument(text);
    argument.offer("port", settings.port);
    argument.offer("latency_ms", settings.latency_ms);
    if (!argument.is_taken()) throw std::invalid_argument(fmt::format("unexpected: {}", text));
  }
  if (settings.port == 0) throw std::invalid_argument("expected port=SERVER_PORT");

  std::signal(SIGPIPE, SIG_IGN);
  allow_most_descriptors();
  std::cout << start(settings) << '\n' << std::flush;
  for (std::string line; std::getline(std::cin, line);) {
    std::cout << fmt::format(R"({{"requests": {}, "bytes": {}}})", requests_passed.load(),
                             reply_bytes.load());
    std::cout << '\n' << std::flush;
  }
  return 0;
}

}  // namespace
}  // namespace headrace::bench

int main(int argc, char** argv) {
  try {
    return headrace::bench::run({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 2;
  }
}
