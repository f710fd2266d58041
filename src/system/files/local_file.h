#pragma once

#include <atomic>
#include <memory>
#include <string>
#include <vector>

#include "headrace/storage.h"
#include "src/system/files/file_watch.h"
#include "src/system/files/waiting.h"

namespace headrace::detail {

/// What the files of one `local_storage()` have shown of their file system.
struct ReadHistory {
  Promptness promptness;
  /// Whether it takes `RWF_NOWAIT`, which makes a read fail rather than wait.
  std::atomic<bool> can_refuse_to_wait = true;
};

/// Opens a file for reading, and tries again after a passing failure. Throws `IoError`.
std::shared_ptr<const OpenFile> open_to_read(const std::string& path);

/// Opens a file for reading if the kernel has its name in memory, or cannot tell. Otherwise, and
/// after any failure, it gives null.
std::shared_ptr<const OpenFile> open_if_name_is_cached(const std::string& path);

/// Reads with `pread`, not a mapping, which would hide its stalls and raise SIGBUS if cut short.
class LocalFile final : public ByteSource {
 public:
  LocalFile(std::shared_ptr<const OpenFile> file, std::shared_ptr<ReadHistory> history);
  ~LocalFile() override;

  const FileStamp& stamp() const { return file_->stamp; }
  std::uint64_t size() const override { return file_->stamp.size; }
  std::string version() const override { return file_->stamp.version(); }

  void read(std::uint64_t offset, std::span<std::byte> buffer) const override;
  bool try_read(std::uint64_t offset, std::span<std::byte> buffer) const override;

  /// Opens it up to `count` more times. Before any other thread uses it.
  void add_descriptors(std::size_t count);

 private:
  /// The descriptor for this thread's core.
  int descriptor() const;

  /// Puts the file, opened anew, behind a descriptor that its server no longer knows.
  void reopen(int stale) const;
  void note_read() const;

  std::shared_ptr<const OpenFile> file_;
  std::shared_ptr<ReadHistory> history_;
  std::vector<Descriptor> more_descriptors_;
  bool is_watched_;
};

/// For a file that all the workers are going to read. Each read writes to the kernel's record of
/// its descriptor, so a large local file gets one for every few cores. Other files stay as they
/// are.
void prepare_for_many_readers(ByteSource& file);

}  // namespace headrace::detail
