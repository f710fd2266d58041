#include "datasets/fuel/messages.h"

#include <cerrno>

#include <sys/socket.h>

namespace headrace::detail::fuel {
namespace {

struct PacketHeader {
  std::uint64_t size = 0;
  std::uint64_t is_failure = 0;
};

/// The largest example, with its floats of 16 bits widened.
constexpr std::uint64_t largest_packet = std::uint64_t{4} << 30;

/// Up to this size, copying the bytes behind their header costs less than a second call would.
constexpr std::size_t largest_joined_packet = 64 << 10;

bool send_all(int socket, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) return false;
    bytes.remove_prefix(count);
  }
  return true;
}

bool receive_all(int socket, void* buffer, std::size_t size) {
  for (std::size_t done = 0; done < size;) {
    const ssize_t count = recv(socket, static_cast<char*>(buffer) + done, size - done, 0);
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) return false;
    done += count;
  }
  return true;
}

}  // namespace

bool send_packet(int socket, std::string_view bytes, bool is_failure) {
  std::string start = Message().put(PacketHeader{bytes.size(), is_failure ? 1U : 0U}).bytes();
  if (bytes.size() <= largest_joined_packet) return send_all(socket, start.append(bytes));
  return send_all(socket, start) && send_all(socket, bytes);
}

std::optional<Packet> receive_packet(int socket) {
  PacketHeader header;
  if (!receive_all(socket, &header, sizeof(header)) || header.size > largest_packet) return {};
  Packet packet{std::string(header.size, '\0'), header.is_failure != 0};
  if (!receive_all(socket, packet.bytes.data(), header.size)) return {};
  return packet;
}

}  // namespace headrace::detail::fuel
