#pragma once

#include <cstdint>
#include <string>

#include "headrace/storage.h"

namespace headrace::detail {

/// For one thread that makes small reads all through a file, from front to back. Where requests are
/// quick, it reads little more than is asked. Where they are slow, it reads large pieces, gaps and
/// all.
class ReadAhead final : public ByteSource {
 public:
  /// Unless it `is_slow`, that is found from how long reads take. `file` must outlive it.
  ReadAhead(const ByteSource& file, std::uint64_t large_piece_bytes, bool is_slow)
      : file_(file), large_piece_bytes_(large_piece_bytes), is_slow_(is_slow) {}

  std::uint64_t size() const override { return file_.size(); }
  void read(std::uint64_t offset, std::span<std::byte> buffer) const override;

 private:
  void read_piece(std::uint64_t offset, std::uint64_t least) const;

  const ByteSource& file_;
  std::uint64_t large_piece_bytes_;
  mutable bool is_slow_;
  mutable std::size_t reads_ = 0;
  mutable std::size_t slow_reads_ = 0;
  mutable std::string piece_;
  mutable std::uint64_t piece_offset_ = 0;
};

}  // namespace headrace::detail
