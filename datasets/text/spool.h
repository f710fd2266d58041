#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "headrace/loader.h"
#include "headrace/storage.h"
#include "src/system/files/descriptor.h"

namespace headrace::detail {

struct SpoolOptions {
  /// All that is going to be appended.
  std::uint64_t size = 0;
  /// A larger size goes to the file; 0 means a quarter of the memory that is available.
  std::uint64_t memory_limit = 0;
  /// For errors: the data's path, and what is kept of it, as in "its parsed rows".
  std::string path{};
  std::string contents{};
  std::function<std::size_t()> measure_memory = available_memory;
};

/// Bytes in memory, or else in a temporary file without a name. Once they are all appended, any
/// threads may read them. Throws `IoError`.
///
/// The ranks of a job each open the same table at once, and each finds all memory available. So
/// without a `memory_limit`, it also moves to the file if half of that goes while it fills.
class Spool final : public ByteSource {
 public:
  explicit Spool(SpoolOptions options);

  void append(std::span<const std::byte> bytes);

  /// Null if the bytes are in the file.
  const std::byte* memory() const { return memory_.get(); }

  std::uint64_t size() const override { return size_; }
  void read(std::uint64_t offset, std::span<std::byte> buffer) const override;
  bool try_read(std::uint64_t offset, std::span<std::byte> buffer) const override;

 private:
  bool is_memory_running_out();
  void move_to_file();
  void write(std::span<const std::byte> bytes) const;
  [[noreturn]] void fail_to_write() const;

  SpoolOptions options_;
  std::uint64_t size_ = 0;
  std::unique_ptr<std::byte[]> memory_;  // NOLINT(modernize-avoid-c-arrays): it is not zeroed.
  /// What must stay available, and the size at which that was last looked at.
  std::size_t least_available_ = 0;
  std::uint64_t measured_at_ = 0;
  std::filesystem::path folder_;
  std::optional<Descriptor> writer_;
  std::unique_ptr<ByteSource> file_;
};

}  // namespace headrace::detail
