#include "src/system/disk_cache/store.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include "src/base/core/current.h"
#include "src/base/text/sizes.h"
#include "src/system/files/file_watch.h"

namespace headrace::detail::disk_cache {
namespace {

/// For the ledger, and for folders, which grow in steps.
constexpr std::uint64_t fixed_overhead = 128 << 10;
/// What a file's name adds to its folder, at most.
constexpr std::uint64_t name_overhead = 128;
/// A sweep of a million entries takes seconds, and of a cold disk minutes.
constexpr double seconds_for_a_turn = 30;
constexpr double seconds_for_the_first_turn = 600;
constexpr double seconds_between_tries = 1;

struct Disk {
  std::uint64_t block_size = 0;
  std::uint64_t free = 0;
  /// Left to others, such as the run's checkpoints.
  std::uint64_t margin = 0;
};

Disk disk_of(const std::string& folder) {
  struct statvfs disk {};
  if (statvfs(folder.c_str(), &disk) != 0) fail_system(folder, "cannot open");
  const std::uint64_t block = disk.f_frsize;
  // A file system without a size, such as ramfs, gives zeros.
  if (disk.f_blocks == 0) return {block, UINT64_MAX, 0};
  return {block, disk.f_bavail * block,
          std::min<std::uint64_t>(disk.f_blocks * block / 20, 1 << 30)};
}

std::uint64_t amount_over(std::uint64_t value, std::uint64_t limit) {
  return value - std::min(value, limit);
}

/// Passing the limit would raise a signal that ends the process.
bool exceeds_file_size_limit(std::uint64_t size) {
  rlimit limit{};
  return getrlimit(RLIMIT_FSIZE, &limit) == 0 && size > limit.rlim_cur;
}

void write_to_entry(const std::string& path, const Entry& entry, std::uint64_t block,
                    std::span<const std::byte> bytes) {
  const Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
  const auto size = static_cast<off_t>(Entry::stored_size_of(entry.size));
  struct stat status {};
  const bool is_written = file.get() >= 0 && fstat(file.get(), &status) == 0 &&
                          (status.st_size == size || ftruncate(file.get(), size) == 0) &&
                          entry.write_block(file.get(), block, bytes);
  if (!is_written) fail_system(path, "cannot write");
}

class FolderUnlocker {
 public:
  explicit FolderUnlocker(const Ledger& ledger) : ledger_(ledger) {}
  FolderUnlocker(const FolderUnlocker&) = delete;
  FolderUnlocker& operator=(const FolderUnlocker&) = delete;
  ~FolderUnlocker() { ledger_.unlock_folder(); }

 private:
  const Ledger& ledger_;
};

}  // namespace

Store::Store(const DiskCacheOptions& options) : cap_(options.bytes), layout_(options.folder) {
  join();
}

void Store::join() {
  const Ledger ledger(layout_.ledger());
  const Patience patience(seconds_for_the_first_turn);
  const FolderUnlocker unlocker(ledger);
  if (ledger.try_lock_for_sweeping()) remove_ended_claims(layout_, ledger);
  disk_block_size_ = std::max(disk_block_size_, disk_of(layout_.root()).block_size);
  const auto add_claim_file = [this] { claims_.emplace(layout_); };
  if (!write_within_cap(ledger, {disk_block_size_, false}, patience, add_claim_file)) {
    // Users with a larger cap have filled it. The file is empty, and stays so until they have gone.
    ledger.lock_for_writing(patience);
    add_claim_file();
  }
  ledger.lock_for_writing(patience);
  ledger.lock_balance(patience);
  const std::uint64_t used = ledger.balance().value_or(Balance()).used;
  const Disk disk = disk_of(layout_.root());
  if (disk.free < amount_over(disk.margin + fixed_overhead + Entry::block_size, used)) {
    fail<IoError>("{}: its disk is full: {} are free, and the cache leaves {} to others",
                  layout_.root(), size_text(disk.free), size_text(disk.margin));
  }
}

std::unique_ptr<ByteSource> Store::open_entry(Digest key, Waiting waiting) const {
  // Entries are written to while they are read. No loader watches a file that was opened under a
  // watch.
  static thread_local FileWatch unheeded;
  const Current<FileWatch> watch(unheeded);
  const std::filesystem::path path = layout_.entry(key);
  try {
    if (waiting == Waiting::refused) return disk_->try_open(path);
    return access(path.c_str(), F_OK) == 0 ? disk_->open(path) : nullptr;
  } catch (const IoError&) {
    return nullptr;
  }
}

void Store::claim(std::span<const Claim> claims) const {
  if (claims.empty()) return;
  unless_failing([&] {
    return write_within_cap(Ledger(layout_.ledger()), {claims.size_bytes(), false},
                            Patience(seconds_for_a_turn), [&] { claims_->add(claims); });
  });
}

std::optional<Ledger> Store::prepare_to_keep() const {
  if (clock_seconds() < full_until_) return std::nullopt;
  std::optional<Ledger> ledger;
  const bool has_room = unless_failing([&] {
    ledger.emplace(layout_.ledger());
    const Need block{Entry::stored_size_of(Entry::block_size) + name_overhead};
    return make_room(*ledger, block, Patience(seconds_for_a_turn));
  });
  if (has_room) return ledger;
  full_until_ = clock_seconds() + seconds_between_tries;
  return std::nullopt;
}

bool Store::keep(const Ledger& ledger, const Entry& entry, std::uint64_t block,
                 std::span<const std::byte> bytes) const {
  if (exceeds_file_size_limit(Entry::stored_size_of(entry.size))) return false;
  const std::uint64_t disk_blocks =
      (Entry::stored_size_of(bytes.size()) - 1) / disk_block_size_ + 1;
  const Need need{disk_blocks * disk_block_size_ + name_overhead};
  return unless_failing([&] {
    return write_within_cap(ledger, need, Patience(seconds_for_a_turn),
                            [&] { write_to_entry(layout_.entry(entry.key), entry, block, bytes); });
  });
}

std::uint64_t Store::shortage(std::uint64_t used, const Need& need) const {
  const std::uint64_t limit = cap_ - fixed_overhead;
  if (!need.leaves_margins) return amount_over(used + need.bytes, limit);
  const Disk disk = disk_of(layout_.root());
  return std::max(amount_over(used + need.bytes, limit - cap_ / 64),
                  amount_over(disk.margin + need.bytes, disk.free));
}

bool Store::make_room(const Ledger& ledger, const Need& need, const Patience& patience) const {
  const auto fits = [&] {
    const std::optional<Balance> balance = ledger.balance();
    return balance && shortage(balance->used, need) == 0;
  };
  const FolderUnlocker unlocker(ledger);
  while (!fits()) {
    if (!ledger.try_lock_for_sweeping()) {
      if (!patience.pause()) ledger.fail_as_busy();
      continue;
    }
    remove_ended_claims(layout_, ledger);
    if (fits()) break;
    if (ledger.balance().value_or(Balance()).is_swept) return false;
    sweep(layout_, ledger, [&](std::uint64_t used) {
      // An eighth more, so that a few sweeps turn the whole folder over.
      const std::uint64_t missing = shortage(used, need);
      return missing > 0 ? missing + std::min(used, cap_) / 8 : 0;
    });
    return fits();
  }
  return true;
}

bool Store::write_within_cap(const Ledger& ledger, const Need& need, const Patience& patience,
                             FunctionRef<void()> write) const {
  // Others may take the room between the two steps.
  while (make_room(ledger, need, patience)) {
    const FolderUnlocker unlocker(ledger);
    ledger.lock_for_writing(patience);
    ledger.lock_balance(patience);
    const std::optional<Balance> balance = ledger.balance();
    if (!balance || shortage(balance->used, need) > 0) continue;
    ledger.set_balance({balance->used + need.bytes, balance->is_swept});
    ledger.unlock_balance();
    write();
    return true;
  }
  return false;
}

bool Store::unless_failing(FunctionRef<bool()> work) const {
  const Stopwatch spent;
  if (spent.interval().begin < failing_until_) return false;
  try {
    return work();
  } catch (const IoError&) {
    failing_until_ = clock_seconds() + std::max(seconds_between_tries, 2 * spent.seconds());
    return false;
  }
}

}  // namespace headrace::detail::disk_cache
