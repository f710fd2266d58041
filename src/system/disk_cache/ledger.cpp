#include "src/system/disk_cache/ledger.h"

#include <array>
#include <fstream>
#include <utility>

#include <fcntl.h>

#include "src/base/random/hash.h"
#include "src/system/threads/cancellation.h"
#include "src/system/threads/made_once.h"

namespace headrace::detail::disk_cache {
namespace {

// The bytes of the file that stand for each lock. They need not exist.
constexpr std::uint64_t folder_byte = 0;
constexpr std::uint64_t balance_byte = 1;
constexpr std::uint64_t first_block_byte = 2;
constexpr std::uint64_t to_the_end = 0;

using StoredBalance = std::array<std::uint64_t, 3>;

std::uint64_t boot_number() {
  return made_once([] {
    std::string text;
    std::ifstream("/proc/sys/kernel/random/boot_id") >> text;
    return new std::uint64_t(Digest::of(text).low);
  });
}

StoredBalance stored_form(const Balance& balance) {
  StoredBalance stored = {balance.used, balance.is_swept ? 1U : 0U, 0};
  stored[2] = hash_bytes(std::as_bytes(std::span(stored)), boot_number());
  return stored;
}

int set_lock(const Descriptor& file, short kind, std::uint64_t start, std::uint64_t count) {
  struct flock lock {};
  lock.l_type = kind;
  lock.l_whence = SEEK_SET;
  lock.l_start = static_cast<off_t>(start);
  lock.l_len = static_cast<off_t>(count);
  return fcntl(file.get(), F_OFD_SETLK, &lock);
}

}  // namespace

bool Patience::pause() const {
  const double waited = waited_.seconds();
  if (waited >= seconds_) return false;
  sleep_for_seconds(std::clamp(waited / 4, 0.0002, 0.02));
  return true;
}

Ledger::Ledger(std::string path)
    : path_(std::move(path)), file_(open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600)) {
  if (file_.get() < 0) fail_system(path_, "cannot open");
}

Ledger::~Ledger() {
  // Closing would not free them while the child of a fork has the descriptor too.
  if (file_.get() >= 0) set_lock(file_, F_UNLCK, 0, to_the_end);
}

std::optional<Balance> Ledger::balance() const {
  StoredBalance stored{};
  if (pread(file_.get(), stored.data(), sizeof stored, 0) < 0) fail_system(path_, "cannot read");
  const Balance balance{stored[0], stored[1] != 0};
  return stored == stored_form(balance) ? std::optional(balance) : std::nullopt;
}

void Ledger::set_balance(const Balance& balance) const {
  const StoredBalance stored = stored_form(balance);
  if (pwrite(file_.get(), stored.data(), sizeof stored, 0) < 0) fail_system(path_, "cannot write");
}

bool Ledger::try_lock_for_sweeping() const {
  return try_lock(F_WRLCK, folder_byte, 1);
}

void Ledger::lock_for_writing(const Patience& patience) const {
  while (!try_lock(F_RDLCK, folder_byte, 1)) {
    if (!patience.pause()) fail_as_busy();
  }
}

void Ledger::lock_balance(const Patience& patience) const {
  while (!try_lock(F_WRLCK, balance_byte, 1)) {
    if (!patience.pause()) fail_as_busy();
  }
}

void Ledger::unlock_balance() const {
  set_lock(file_, F_UNLCK, balance_byte, 1);
}

void Ledger::unlock_folder() const {
  set_lock(file_, F_UNLCK, folder_byte, first_block_byte);
}

bool Ledger::try_lock_blocks(Digest key, std::uint64_t first, std::uint64_t count) const {
  // Two entries whose ranges meet by chance only wait for each other's requests.
  const std::uint64_t start = first_block_byte + (key.low >> 2) + first;
  return set_lock(file_, F_WRLCK, start, count) == 0 || errno != EAGAIN;
}

void Ledger::unlock_blocks() const {
  set_lock(file_, F_UNLCK, first_block_byte, to_the_end);
}

void Ledger::fail_as_busy() const {
  fail<IoError>("{}: another process keeps it locked, and may be suspended", path_);
}

bool Ledger::try_lock(short kind, std::uint64_t start, std::uint64_t count) const {
  if (set_lock(file_, kind, start, count) == 0) return true;
  if (errno != EAGAIN) fail_system(path_, "cannot lock");
  return false;
}

}  // namespace headrace::detail::disk_cache
