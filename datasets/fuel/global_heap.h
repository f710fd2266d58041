#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <span>

#include "src/stream/reader.h"

namespace headrace::detail::fuel {

/// One sequence in an HDF5 file's global heap, read without libhdf5. The heap is made of
/// collections of numbered objects, and an array gives only the collection and the number. So the
/// first use reads and checks the headers, and later ones know the place. Any threads may call it
/// at once. Throws `BadFile`, and gives nothing where its `Fetch` does.
class HeapObject {
 public:
  /// Takes the `heap_reference_bytes` that an array stores for it.
  void refer_to(const std::uint8_t* reference);

  /// The number of elements. The other functions take the bytes in one as `width`.
  std::uint32_t length() const { return length_; }

  /// Where the elements are in the file.
  std::optional<std::uint64_t> offset(const ByteSource& file, std::size_t width,
                                      const Fetch& fetch) const;

  /// All the elements, as a rule in one read, even the first time.
  std::optional<std::span<std::uint8_t>> read(const ByteSource& file, std::size_t width,
                                              const Fetch& fetch) const;

 private:
  /// Sets `start_`. Returns the bytes from there on that it happened to read, and tries to make
  /// those at least `wanted`.
  std::optional<std::span<std::uint8_t>> search(const ByteSource& file, std::size_t width,
                                                std::size_t wanted, const Fetch& fetch) const;

  std::uint64_t collection_ = 0;
  std::uint32_t number_ = 0;
  std::uint32_t length_ = 0;
  /// The elements' offset in the file; 0 until it is known.
  mutable std::atomic<std::uint64_t> start_ = 0;
};

}  // namespace headrace::detail::fuel
