#pragma once

// The pieces that a pack's bytes are made of. docs/pack-format.md is the specification.
//
// A JPEG is indexed by bit offsets and DC terms. Restart markers would let libjpeg decode a window,
// but they make the file larger, and libjpeg takes about 20 microseconds to set up for each crop.
//
// Each version has a sample in tests/samples, which every release must open. To make a new one, run
// `data_tests --gtest_filter='PackSample.Holds*'` with its path in HEADRACE_NEW_SAMPLE.

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <iterator>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "src/base/core/bytes.h"
#include "src/base/core/little_endian.h"

namespace headrace::detail {

static_assert(std::endian::native == std::endian::little, "a pack's arrays are used as they lie");

/// XXH3, 64 bits.
std::uint64_t checksum(Bytes bytes);

/// What is wrong with some of a pack's bytes. Whoever knows the file makes a `DataError` of it.
class PackDamage : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

inline void expect(bool holds, const char* damage) {
  if (!holds) throw PackDamage(damage);
}

class ByteWriter {
 public:
  template <typename T>
  void put(std::type_identity_t<T> value) {
    std::array<std::uint8_t, sizeof(T)> stored{};
    store_little_endian(value, stored.data());
    std::ranges::copy(stored, std::back_inserter(bytes_));
  }

  void put_bytes(Bytes bytes) { bytes_.insert(bytes_.end(), bytes.begin(), bytes.end()); }

  void put_text(std::string_view text) {
    put<std::uint32_t>(text.size());
    put_bytes({reinterpret_cast<const std::uint8_t*>(text.data()), text.size()});
  }

  Bytes bytes() const { return bytes_; }

 private:
  std::vector<std::uint8_t> bytes_;
};

/// Throws `PackDamage` rather than read past the end.
class ByteReader {
 public:
  explicit ByteReader(Bytes bytes) : rest_(bytes) {}

  template <typename T>
  T get() {
    return load_little_endian<T>(get_bytes(sizeof(T)).data());
  }

  /// `count` items of `size` bytes each.
  Bytes get_bytes(std::uint64_t count, std::size_t size = 1) {
    expect(!__builtin_mul_overflow(count, size, &count) && count <= rest_.size(),
           "a field runs past its end");
    return std::exchange(rest_, rest_.subspan(count)).first(count);
  }

  std::string get_text() {
    const Bytes text = get_bytes(get<std::uint32_t>());
    return {text.begin(), text.end()};
  }

  Bytes rest() const { return rest_; }

 private:
  Bytes rest_;
};

/// How one source of one example is stored.
enum class RecordKind : std::uint8_t { bad, array, image_file, pixel_tiles, indexed_jpeg };

/// What a marker's error says before its cause.
inline constexpr std::string_view marked_bad = "it was bad when packed: ";

/// A tile's line in its record's head: where it ends in the body, and its checksum's low half.
inline constexpr std::size_t tile_line_bytes = 8;

}  // namespace headrace::detail
