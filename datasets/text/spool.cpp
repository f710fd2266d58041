#include "datasets/text/spool.h"

#include <algorithm>
#include <cstdlib>

#include <fcntl.h>

#include "headrace/literals.h"
#include "src/base/core/fail.h"
#include "src/system/files/back_off.h"
#include "src/system/files/temporary_folder.h"
#include "src/system/memory/huge_pages.h"

namespace headrace::detail {
namespace {

/// This much is taken without a look at what is available.
constexpr std::uint64_t unmeasured_bytes = 16_MiB;

}  // namespace

Spool::Spool(SpoolOptions options) : options_(std::move(options)) {
  std::uint64_t limit = options_.memory_limit > 0 ? options_.memory_limit : unmeasured_bytes;
  if (options_.memory_limit == 0 && options_.size > limit) {
    const std::size_t available = options_.measure_memory();
    limit = available / 4;
    least_available_ = available / 2;
  }
  if (options_.size <= limit) memory_.reset(new (std::nothrow) std::byte[options_.size]);
  if (memory_ == nullptr) {
    move_to_file();
    return;
  }
  // With small pages, each row of a shuffled order would miss the TLB.
  ask_for_huge_pages(memory_.get(), options_.size);
}

void Spool::append(std::span<const std::byte> bytes) {
  if (memory_ != nullptr && is_memory_running_out()) move_to_file();
  if (memory_ != nullptr) {
    std::ranges::copy(bytes, memory_.get() + size_);
  } else {
    write(bytes);
  }
  size_ += bytes.size();
}

void Spool::read(std::uint64_t offset, std::span<std::byte> buffer) const {
  if (memory_ == nullptr) return file_->read(offset, buffer);
  std::copy_n(memory_.get() + offset, buffer.size(), buffer.data());
}

bool Spool::try_read(std::uint64_t offset, std::span<std::byte> buffer) const {
  if (memory_ == nullptr) return file_->try_read(offset, buffer);
  read(offset, buffer);
  return true;
}

bool Spool::is_memory_running_out() {
  if (least_available_ == 0 || size_ < measured_at_ + unmeasured_bytes) return false;
  measured_at_ = size_;
  return options_.measure_memory() < least_available_;
}

void Spool::move_to_file() {
  folder_ = temporary_folder();
  std::string name = folder_ / "headrace-table-XXXXXX";
  writer_.emplace(mkostemp(name.data(), O_CLOEXEC));
  if (writer_->get() < 0) fail_to_write();
  {
    // Without a name, the file goes when the process does, however that ends.
    const std::unique_ptr<const char, int (*)(const char*)> remover(name.c_str(), unlink);
    file_ = local_storage()->open(name);
  }
  write({memory_.get(), size_});
  memory_.reset();
}

void Spool::write(std::span<const std::byte> bytes) const {
  BackOff back_off;
  while (!bytes.empty()) {
    const ssize_t count = ::write(writer_->get(), bytes.data(), bytes.size());
    if (count < 0 && back_off.should_retry(errno)) continue;
    if (count < 0) fail_to_write();
    bytes = bytes.subspan(count);
  }
}

void Spool::fail_to_write() const {
  const int code = errno;
  fail<IoError>("{}: cannot keep {} in {}: {}; set TMPDIR to another folder", options_.path,
                options_.contents, folder_.native(), std::generic_category().message(code));
}

}  // namespace headrace::detail
