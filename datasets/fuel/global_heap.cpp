#include "datasets/fuel/global_heap.h"

#include <algorithm>
#include <array>

#include "datasets/fuel/bad_file.h"
#include "src/base/core/little_endian.h"

// All numbers are little-endian, and each object's data is padded to a multiple of 8 bytes.
//
//   reference    length (4), the collection's address (8), the object's number (4)
//   collection   "GCOL", version 1 (1), reserved (3), size with this header (8), objects
//   object       number (2), references (2), reserved (4), size (8), data
//
// Object 0 is the free space, and comes last.

namespace headrace::detail::fuel {
namespace {

constexpr std::size_t header_bytes = 16;
constexpr std::array<std::uint8_t, 5> collection_signature = {'G', 'C', 'O', 'L', 1};

/// libhdf5 lets a collection of several objects grow to this size, so one read has all of it.
constexpr std::size_t block_bytes = 64 << 10;

}  // namespace

void HeapObject::refer_to(const std::uint8_t* reference) {
  length_ = load_little_endian<std::uint32_t>(reference);
  collection_ = load_little_endian<std::uint64_t>(reference + 4);
  number_ = load_little_endian<std::uint32_t>(reference + 12);
}

std::optional<std::uint64_t> HeapObject::offset(const ByteSource& file, std::size_t width,
                                                const Fetch& fetch) const {
  if (start_ == 0 && !search(file, width, 0, fetch)) return std::nullopt;
  return start_.load();
}

std::optional<std::span<std::uint8_t>> HeapObject::read(const ByteSource& file, std::size_t width,
                                                        const Fetch& fetch) const {
  const std::size_t size = length_ * width;
  if (size == 0) return std::span<std::uint8_t>();
  if (start_ == 0) {
    const auto seen = search(file, width, size, fetch);
    if (!seen) return std::nullopt;
    if (seen->size() >= size) return seen->first(size);
  }
  const auto bytes = fetch.scratch().allocate<std::uint8_t>(size);
  if (!fetch.read(file, start_, bytes)) return std::nullopt;
  return bytes;
}

std::optional<std::span<std::uint8_t>> HeapObject::search(const ByteSource& file, std::size_t width,
                                                          std::size_t wanted,
                                                          const Fetch& fetch) const {
  const auto fail_damaged = [&](std::string_view cause) {
    fail<BadFile>("the heap at offset {} is damaged: {}", collection_, cause);
  };
  const std::uint64_t room = file.size() - std::min(collection_, file.size());
  if (room < 2 * header_bytes + length_ * width) fail_damaged("it goes past the end of the file");

  // A large object has a collection to itself, and is its number 1.
  const std::size_t likely = number_ == 1 ? 2 * header_bytes + wanted : block_bytes;
  auto block = fetch.scratch().allocate<std::uint8_t>(std::min(likely, room));
  if (!fetch.read(file, collection_, block)) return std::nullopt;
  if (!std::ranges::equal(block.first(collection_signature.size()), collection_signature)) {
    fail_damaged("its signature is missing");
  }
  const auto size = load_little_endian<std::uint64_t>(&block[8]);
  if (size > room) fail_damaged("it goes past the end of the file");

  std::uint64_t block_start = 0;
  for (std::uint64_t place = header_bytes; place + header_bytes <= size;) {
    if (place + header_bytes > block_start + block.size()) {
      block_start = place;
      block = block.first(std::min(block.size(), size - place));
      if (!fetch.read(file, collection_ + place, block)) return std::nullopt;
    }
    const auto number = load_little_endian<std::uint16_t>(&block[place - block_start]);
    const auto bytes = load_little_endian<std::uint64_t>(&block[place - block_start + 8]);
    place += header_bytes;
    if (number == 0) break;
    if (bytes > size - place) fail_damaged("an object goes past its end");
    if (number == number_) {
      if (bytes != length_ * width) fail_damaged("the example has another size there");
      start_ = collection_ + place;
      return block.subspan(place - block_start);
    }
    place += (bytes + 7) / 8 * 8;
  }
  fail_damaged("the example is not in it");
  return {};
}

}  // namespace headrace::detail::fuel
