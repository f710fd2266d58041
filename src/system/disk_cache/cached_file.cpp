#include "src/system/disk_cache/cached_file.h"

#include <cstring>
#include <mutex>
#include <numeric>

#include <pthread.h>
#include <sys/mman.h>

#include "src/system/files/file_watch.h"
#include "src/system/files/open_files.h"
#include "src/system/remote/location.h"
#include "src/system/threads/cancellation.h"

namespace headrace::detail::disk_cache {
namespace {

std::atomic<std::size_t> held_entries = 0;

/// Memory for a request that brings more than was asked for. No loader's budget knows of it, so the
/// process has a fixed amount, and a request waits for its share.
class RequestBuffer {
 public:
  explicit RequestBuffer(std::size_t size) : size_(size) {
    static std::once_flag once;
    std::call_once(once, [] { pthread_atfork(nullptr, nullptr, [] { taken = 0; }); });
    while (taken.fetch_add(size) >= allowance) {
      taken -= size;
      sleep_for_seconds(0.002);
    }
    // From malloc, each of hundreds of threads would keep the largest that it has had.
    bytes_ = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (bytes_ != MAP_FAILED) return;
    taken -= size;
    throw std::bad_alloc();
  }

  RequestBuffer(const RequestBuffer&) = delete;
  RequestBuffer& operator=(const RequestBuffer&) = delete;

  ~RequestBuffer() {
    munmap(bytes_, size_);
    taken -= size_;
  }

  std::span<std::byte> bytes() const { return {static_cast<std::byte*>(bytes_), size_}; }

 private:
  static constexpr std::size_t allowance = 128 << 20;
  static inline std::atomic<std::size_t> taken = 0;

  std::size_t size_;
  void* bytes_ = nullptr;
};

/// Some bytes of a file, in memory.
struct Part {
  std::uint64_t offset = 0;
  std::span<std::byte> bytes{};

  /// What lies between those two offsets, which must not leave it empty.
  Part between(std::uint64_t start, std::uint64_t end) const {
    start = std::max(start, offset);
    end = std::min(end, offset + bytes.size());
    return {start, bytes.subspan(start - offset, end - start)};
  }
};

/// False if another thread was first.
bool set_once(std::atomic<const ByteSource*>& slot, std::unique_ptr<ByteSource> file) {
  const ByteSource* empty = nullptr;
  if (!slot.compare_exchange_strong(empty, file.get())) return false;
  std::ignore = file.release();
  return true;
}

}  // namespace

CachedFile::CachedFile(std::shared_ptr<const Shared> shared, std::filesystem::path path,
                       const KnownFile& known, std::uint64_t size,
                       std::unique_ptr<ByteSource> original)
    : shared_(std::move(shared)),
      path_(std::move(path)),
      known_(&known),
      entry_{known.key, size},
      original_(original.release()) {}

CachedFile::~CachedFile() {
  if (held_entry_ != nullptr) --held_entries;
  delete held_entry_;
  delete original_;
}

void CachedFile::hold_entry_open() {
  holds_entry_ = true;
  try_to_hold_entry();
}

void CachedFile::try_to_hold_entry() const {
  if (!holds_entry_ || held_entry_ != nullptr || held_entries >= open_file_limit() / 8) return;
  std::unique_ptr<ByteSource> file = shared_->store.open_entry(entry_.key, Waiting::allowed);
  if (file == nullptr || file->size() != Entry::stored_size_of(entry_.size)) return;
  if (set_once(held_entry_, std::move(file))) ++held_entries;
}

bool CachedFile::is_within(std::uint64_t offset, std::size_t count) const {
  return offset <= entry_.size && count <= entry_.size - offset;
}

bool CachedFile::try_read(std::uint64_t offset, std::span<std::byte> buffer) const {
  if (buffer.empty()) return true;
  if (!is_within(offset, buffer.size())) return false;
  if (const ByteSource* held = held_entry_) {
    return entry_.read(*held, offset, buffer, Waiting::refused);
  }
  const std::unique_ptr<ByteSource> file = shared_->store.open_entry(entry_.key, Waiting::refused);
  return file != nullptr && entry_.read(*file, offset, buffer, Waiting::refused);
}

void CachedFile::read(std::uint64_t offset, std::span<std::byte> buffer) const {
  if (!buffer.empty() && !is_within(offset, buffer.size())) {
    fail<LastingIoError>("{}: cannot read: it ends before byte {}", path_.native(),
                         std::max(offset, entry_.size) + 1);
  }
  for (std::size_t done = 0; done < buffer.size(); done += largest_read) {
    read_part(offset + done, buffer.subspan(done, std::min(largest_read, buffer.size() - done)));
  }
  try_to_hold_entry();
}

void CachedFile::read_part(std::uint64_t offset, std::span<std::byte> buffer) const {
  const ByteSource* held = held_entry_;
  if (held != nullptr && entry_.read(*held, offset, buffer, Waiting::allowed)) return;

  const std::uint64_t first = offset / Entry::block_size;
  const std::uint64_t last = (offset + buffer.size() - 1) / Entry::block_size;
  Wanted wanted{offset, buffer, std::vector<std::uint64_t>(last - first + 1)};
  std::iota(wanted.blocks.begin(), wanted.blocks.end(), first);
  fill_from_entry(wanted);
  if (wanted.blocks.empty()) return;

  if (const std::optional<Ledger> ledger = shared_->store.prepare_to_keep()) {
    fetch_and_keep(wanted, *ledger);
    if (wanted.blocks.empty()) return;
  }
  // What will not be kept is not worth a byte more than was asked for.
  const Part rest = Part{offset, buffer}.between(entry_.start_of(wanted.blocks.front()),
                                                 entry_.start_of(wanted.blocks.back() + 1));
  read_original(rest.offset, rest.bytes);
}

void CachedFile::fill_from_entry(Wanted& wanted) const {
  // By its name, since the one that is held may have been removed and made again.
  const std::unique_ptr<ByteSource> file = shared_->store.open_entry(entry_.key, Waiting::allowed);
  if (file == nullptr) return;
  const Part all{wanted.offset, wanted.buffer};
  std::erase_if(wanted.blocks, [&](std::uint64_t block) {
    const Part part = all.between(entry_.start_of(block), entry_.start_of(block + 1));
    return entry_.read(*file, part.offset, part.bytes, Waiting::allowed);
  });
}

// It takes the blocks that nobody else is fetching, and only then waits for the others. So readers
// whose ranges share a block do not queue up behind one another.
void CachedFile::fetch_and_keep(Wanted& wanted, const Ledger& ledger) const {
  const Patience patience(seconds_for_others);
  while (!wanted.blocks.empty()) {
    std::vector<std::uint64_t> own = wanted.blocks;
    std::erase_if(own, [&](auto block) { return !ledger.try_lock_blocks(entry_.key, block, 1); });
    if (own.empty() && !patience.pause()) return;
    if (own.empty()) continue;
    // Whoever had the locks before may have kept them.
    fill_from_entry(wanted);
    std::erase_if(own,
                  [&](auto block) { return !std::ranges::binary_search(wanted.blocks, block); });
    if (!own.empty()) {
      fetch_blocks(own, wanted, ledger);
      std::erase_if(wanted.blocks,
                    [&](auto block) { return block >= own.front() && block <= own.back(); });
    }
    ledger.unlock_blocks();
  }
}

void CachedFile::keep_start(const Ledger& ledger) const {
  std::vector<std::uint64_t> blocks;
  while (blocks.size() < blocks_in_largest_read && entry_.start_of(blocks.size()) < entry_.size) {
    blocks.push_back(blocks.size());
  }
  if (!blocks.empty()) fetch_blocks(blocks, {}, ledger);
}

void CachedFile::fetch_blocks(const std::vector<std::uint64_t>& blocks, const Wanted& wanted,
                              const Ledger& ledger) const {
  const std::uint64_t start = entry_.start_of(blocks.front());
  const std::uint64_t end = entry_.start_of(blocks.back() + 1);
  const bool is_all_wanted = start >= wanted.offset && end <= wanted.offset + wanted.buffer.size();
  std::optional<RequestBuffer> wider;
  const Part asked{wanted.offset, wanted.buffer};
  const Part fetched =
      is_all_wanted ? asked.between(start, end) : Part{start, wider.emplace(end - start).bytes()};
  read_original(start, fetched.bytes);
  if (wider && !asked.bytes.empty()) {
    const Part to = asked.between(start, end);
    std::memcpy(to.bytes.data(), fetched.bytes.data() + (to.offset - start), to.bytes.size());
  }
  for (const std::uint64_t block : blocks) {
    const Part part = fetched.between(entry_.start_of(block), entry_.start_of(block + 1));
    if (!shared_->store.keep(ledger, entry_, block, part.bytes)) return;
  }
}

void CachedFile::read_original(std::uint64_t offset, std::span<std::byte> buffer) const {
  const Storage& storage = *shared_->storage;
  if (original_ == nullptr) {
    std::unique_ptr<ByteSource> file =
        buffer.size() == entry_.size ? storage.open_whole(path_) : storage.open(path_);
    expect_same(file->version(), file->size());
    set_once(original_, std::move(file));
  }
  original_.load()->read(offset, buffer);
  // An object store refuses to read on in an object that was replaced. A file system gives the new
  // bytes, which must be neither joined with the old ones nor kept under their version.
  if (known_->version.empty() || is_url(path_)) return;
  if (const std::optional<FileInfo> now = storage.describe(path_)) {
    expect_same(now->version, now->size);
  }
}

void CachedFile::expect_same(const std::string& version, std::uint64_t size) const {
  if (version == known_->version && size == entry_.size) return;
  known_->is_in_doubt = true;
  fail_as_changed(path_.native());
}

}  // namespace headrace::detail::disk_cache
