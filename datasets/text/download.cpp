#include "datasets/text/download.h"

#include <algorithm>
#include <array>
#include <optional>
#include <vector>

#include "datasets/common/files.h"
#include "datasets/text/spool.h"
#include "src/system/files/file_watch.h"
#include "src/system/threads/waiting_tasks.h"

namespace headrace::detail {
namespace {

/// An object store sends about 80 MB/s on a connection, so these bring some 300 MB/s in 48 MiB.
constexpr std::uint64_t request_bytes = 3_MiB;
constexpr std::size_t requests_ahead = 15;

/// What `open_for_probing` keeps of a file.
constexpr std::uint64_t probed_bytes = 1_MiB;

/// How far telling a file's format and finding its header nearly always look.
constexpr std::uint64_t looked_at_bytes = 4_MiB;

/// Once a read passes `start`, it requests what follows. For one thread at a time.
class FileRequestedAhead final : public ByteSource {
 public:
  FileRequestedAhead(std::shared_ptr<const ByteSource> file, std::uint64_t start)
      : file_(std::move(file)), start_(start) {}

  std::uint64_t size() const override { return file_->size(); }
  std::string version() const override { return file_->version(); }

  void read(std::uint64_t offset, std::span<std::byte> buffer) const override {
    while (!buffer.empty()) {
      const std::size_t count = read_some(offset, buffer);
      offset += count;
      buffer = buffer.subspan(count);
    }
  }

 private:
  std::uint64_t offset_of(std::size_t piece) const { return start_ + piece * request_bytes; }

  std::size_t read_some(std::uint64_t offset, std::span<std::byte> buffer) const {
    if (offset < offset_of(current_)) {
      const std::size_t count =
          std::min<std::uint64_t>(buffer.size(), offset_of(current_) - offset);
      file_->read(offset, buffer.first(count));
      return count;
    }
    current_ = (offset - start_) / request_bytes;
    const auto bytes = wait_for(current_).subspan(offset - offset_of(current_));
    const std::size_t count = std::min(buffer.size(), bytes.size());
    std::copy_n(bytes.data(), count, buffer.data());
    return count;
  }

  std::span<const std::byte> wait_for(std::size_t piece) const {
    if (!requests_) {
      const std::size_t count = (size() - start_ + request_bytes - 1) / request_bytes;
      requests_.emplace(count, requests_ahead, [this](std::size_t next) { request(next); });
    }
    while (arrived_ <= piece) {
      requests_->wait_for_first(arrived_ + 1);
      ++arrived_;
    }
    return pieces_[piece % pieces_.size()];
  }

  void request(std::size_t piece) const {
    std::vector<std::byte>& bytes = pieces_[piece % pieces_.size()];
    bytes.resize(std::min(request_bytes, size() - offset_of(piece)));
    file_->read(offset_of(piece), bytes);
  }

  std::shared_ptr<const ByteSource> file_;
  std::uint64_t start_;
  /// The piece that is being read from, and those that are requested after it.
  mutable std::array<std::vector<std::byte>, requests_ahead + 1> pieces_;
  mutable std::size_t current_ = 0;
  mutable std::size_t arrived_ = 0;
  /// Last, so that its threads end first.
  mutable std::optional<WaitingTasks> requests_;
};

bool is_local_file(const std::filesystem::path& path, const OpenOptions& options) {
  return stamp_of(*open_shared(path, options)).has_value();
}

}  // namespace

std::shared_ptr<const ByteSource> open_for_one_pass(const std::filesystem::path& path,
                                                    const OpenOptions& options) {
  std::shared_ptr<const ByteSource> file = open_for_probing(path, options);
  if (file->size() <= looked_at_bytes || is_local_file(path, options)) return file;
  return std::make_shared<const FileRequestedAhead>(std::move(file), looked_at_bytes);
}

std::shared_ptr<const ByteSource> open_for_several_passes(const std::filesystem::path& path,
                                                          const OpenOptions& options) {
  if (is_local_file(path, options)) return open_shared(path, options);
  const FileRequestedAhead file(open_for_probing(path, options), probed_bytes);
  auto copy = std::make_shared<Spool>(
      SpoolOptions{file.size(), options.table.memory_limit, path, "a copy of its text"});
  std::vector<std::byte> bytes;
  while (copy->size() < file.size()) {
    bytes.resize(std::min(probed_bytes, file.size() - copy->size()));
    file.read(copy->size(), bytes);
    copy->append(bytes);
  }
  return copy;
}

}  // namespace headrace::detail
