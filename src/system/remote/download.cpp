#include "src/system/remote/download.h"

#include <cerrno>
#include <cstdlib>
#include <filesystem>

#include <fcntl.h>
#include <sys/mman.h>

#include "src/system/files/descriptor.h"
#include "src/system/files/temporary_folder.h"

namespace headrace::detail {
namespace {

void check_download(bool succeeded, const Resource& resource) {
  if (succeeded) return;
  fail<IoError>(
      "{}: the server cannot send parts of it, and a copy cannot be kept in the temporary folder: "
      "{}; set TMPDIR to a folder with room, or use a server that takes Range requests",
      resource.name, std::generic_category().message(errno));
}

Descriptor nameless_file(const Resource& resource) {
  std::string name = temporary_folder() / "headrace-XXXXXX";
  Descriptor file(mkostemp(name.data(), O_CLOEXEC));
  check_download(file.get() >= 0, resource);
  unlink(name.c_str());
  return file;
}

}  // namespace

Download::Download(const Resource& resource, const ObjectStamp& expected) {
  const Descriptor file = nameless_file(resource);
  const auto append = [&](std::string_view bytes) {
    while (!bytes.empty()) {
      const ssize_t count = write(file.get(), bytes.data(), bytes.size());
      if (count < 0 && errno == EINTR) continue;
      check_download(count >= 0, resource);
      bytes.remove_prefix(count);
    }
  };
  RangeReader reader(resource, expected, 0, RangeReader::to_the_end, append);
  read_resource(resource, reader);
  const std::size_t size = reader.progress();
  if (size == 0) return;
  void* mapped = mmap(nullptr, size, PROT_READ, MAP_SHARED, file.get(), 0);
  check_download(mapped != MAP_FAILED, resource);
  bytes_ = {static_cast<std::byte*>(mapped), size};
}

Download::~Download() {
  if (!bytes_.empty()) munmap(bytes_.data(), bytes_.size());
}

std::shared_ptr<LazyValue<Download>> Downloads::of(const std::string& url,
                                                   const ObjectStamp& stamp) {
  Entry entry{stamp.version(), std::make_shared<LazyValue<Download>>()};
  if (entry.version.empty()) return entry.download;
  const std::lock_guard lock(RemoteLock::mutex());
  Entry& kept = by_url_[url];
  // What is replaced is unmapped after the lock is released.
  if (kept.version != entry.version) std::swap(kept, entry);
  return kept.download;
}

}  // namespace headrace::detail
