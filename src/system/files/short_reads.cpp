#include "src/system/files/short_reads.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <vector>

#include "headrace/literals.h"
#include "src/base/core/current.h"
#include "src/system/files/file_watch.h"

namespace headrace::detail {
namespace {

/// Copying this much costs about as much as the system call does.
constexpr std::uint64_t longest_short_read = 4_KiB;
constexpr std::uint64_t bytes_read_ahead = 16_KiB;

/// What one thread last read from one file.
struct ReadBuffer {
  /// A number, since a later file may have the address of an earlier one.
  std::uint64_t file = 0;
  /// The `FileWatch` round that vouches for the bytes; 0 if they were read without a watch.
  std::uint64_t round = 0;
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
  std::vector<std::byte> bytes;
};

std::uint64_t next_file_number() {
  static std::atomic<std::uint64_t> files = 0;
  return ++files;
}

class FileOfShortReads final : public ByteSource {
 public:
  FileOfShortReads(std::shared_ptr<const ByteSource> file, std::uint64_t example_bytes)
      : file_(std::move(file)), example_bytes_(example_bytes) {}

  std::uint64_t size() const override { return file_->size(); }
  std::string version() const override { return file_->version(); }

  void read(std::uint64_t offset, std::span<std::byte> wanted) const override {
    file_->read(offset, wanted);
  }

  bool try_read(std::uint64_t offset, std::span<std::byte> wanted) const override {
    ReadBuffer& buffer = buffer_of_this_thread();
    const FileWatch* watch = Current<FileWatch>::get();
    const std::uint64_t round = watch != nullptr ? watch->round() : 0;
    const bool is_held =
        buffer.round == round && offset >= buffer.begin && offset + wanted.size() <= buffer.end;
    buffer.round = round;
    if (!is_held && !try_to_fill(buffer, offset, wanted.size())) {
      return file_->try_read(offset, wanted);
    }
    std::copy_n(buffer.bytes.data() + (offset - buffer.begin), wanted.size(), wanted.data());
    return true;
  }

 private:
  ReadBuffer& buffer_of_this_thread() const {
    // The files of one data set have numbers in a row, and so a buffer each.
    thread_local std::array<ReadBuffer, 8> buffers;
    ReadBuffer& buffer = buffers[number_ % buffers.size()];
    if (buffer.file != number_) buffer.begin = buffer.end = 0;
    buffer.file = number_;
    return buffer;
  }

  bool try_to_fill(ReadBuffer& buffer, std::uint64_t offset, std::uint64_t wanted) const {
    const bool goes_on =
        buffer.end > 0 && offset >= buffer.begin && offset <= buffer.end + longest_short_read;
    buffer.begin = buffer.end = 0;
    if (wanted > longest_short_read || offset + wanted > size()) return false;
    const std::uint64_t ample = goes_on ? bytes_read_ahead : std::max(wanted, example_bytes_);
    const std::uint64_t count = std::min(ample, size() - offset);
    if (buffer.bytes.size() < count) buffer.bytes.resize(count);
    if (!file_->try_read(offset, std::span(buffer.bytes).first(count))) return false;
    buffer.begin = offset;
    buffer.end = offset + count;
    return true;
  }

  std::shared_ptr<const ByteSource> file_;
  std::uint64_t example_bytes_;
  std::uint64_t number_ = next_file_number();
};

}  // namespace

std::shared_ptr<const ByteSource> joining_short_reads(std::shared_ptr<const ByteSource> file,
                                                      std::uint64_t example_bytes) {
  if (example_bytes > longest_short_read) return file;
  return std::make_shared<const FileOfShortReads>(std::move(file), example_bytes);
}

}  // namespace headrace::detail
