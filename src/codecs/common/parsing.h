#pragma once

// What the decoders share to read and check a file's bytes.

#include <cstdint>
#include <string_view>

#include "src/base/core/bytes.h"
#include "src/base/core/little_endian.h"
#include "src/image/view.h"

namespace headrace::detail {

/// The size that a header states, if it is within the limits. Otherwise it throws `BadImage`.
Size checked_size(std::string_view format, std::int64_t height, std::int64_t width);

[[noreturn]] void fail_as_cut_off(std::string_view format);

/// Whether `text` stands at `offset`.
inline bool has_at(Bytes file, std::size_t offset, std::string_view text) {
  const std::string_view all(reinterpret_cast<const char*>(file.data()), file.size());
  return offset <= all.size() && all.substr(offset).starts_with(text);
}

/// Value `index` of those that are packed `bits` each (1, 2, 4 or 8), high bits first.
inline std::uint8_t packed_value(const std::uint8_t* bytes, std::size_t index, int bits) {
  const std::size_t bit = index * bits;
  return bytes[bit / 8] >> (8 - bits - bit % 8) & ((1U << bits) - 1);
}

/// Reads a file from front to back. Passing its end is a `BadImage`.
class FileCursor {
 public:
  FileCursor(std::string_view format, Bytes bytes) : format_(format), rest_(bytes) {}

  Bytes rest() const { return rest_; }

  Bytes take(std::uint64_t count) {
    if (count > rest_.size()) fail_as_cut_off(format_);
    const Bytes taken = rest_.first(count);
    rest_ = rest_.subspan(count);
    return taken;
  }

  std::uint8_t byte() { return take(1)[0]; }

  template <typename T>
  T little_endian() {
    return load_little_endian<T>(take(sizeof(T)).data());
  }

 private:
  std::string_view format_;
  Bytes rest_;
};

}  // namespace headrace::detail
