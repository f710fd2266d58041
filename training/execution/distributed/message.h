#pragma once

#include <cstddef>
#include <cstring>
#include <string>
#include <string_view>
#include <type_traits>

// Values as the bytes that ranks send. All machines of a job have one architecture.

namespace headrace::detail {

template <typename Value>
  requires std::is_trivially_copyable_v<Value>
std::string_view as_message(const Value& value) {
  return {reinterpret_cast<const char*>(&value), sizeof(value)};
}

/// Adds `count` bytes to the end, and returns their place.
inline char* extend(std::string& message, std::size_t count) {
  message.resize(message.size() + count);
  return message.data() + message.size() - count;
}

/// Removes `count` bytes from the front of the message, and returns their place.
inline const char* take_bytes(std::string_view& message, std::size_t count) {
  const char* first = message.data();
  message = message.substr(count);
  return first;
}

/// Removes a value from the front of the message.
template <typename Value>
  requires std::is_trivially_copyable_v<Value>
Value take_value(std::string_view& message) {
  Value value{};
  std::memcpy(&value, take_bytes(message, sizeof(value)), sizeof(value));
  return value;
}

}  // namespace headrace::detail
