#include "src/system/disk_cache/sweep.h"

#include <vector>

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "src/system/threads/cancellation.h"

namespace headrace::detail::disk_cache {
namespace {

struct OwnFile {
  Digest name;
  std::uint64_t bytes = 0;
  std::int64_t used_at = 0;
  bool is_claimed = false;
};

std::uint64_t bytes_on_disk(const struct stat& status) {
  return static_cast<std::uint64_t>(status.st_blocks) * S_BLKSIZE;
}

/// Adds the files that have a name of the cache's to `files`, and returns what they and the folder
/// itself take.
std::uint64_t add_own_files(const std::string& folder, std::vector<OwnFile>& files) {
  struct stat status {};
  if (lstat(folder.c_str(), &status) != 0) fail_system(folder, "cannot list");
  std::uint64_t bytes = bytes_on_disk(status);
  std::error_code error;
  std::filesystem::directory_iterator found(folder, error);
  for (; !error && found != end(found); found.increment(error)) {
    check_for_cancellation();
    const std::optional<Digest> name = Digest::from_name(found->path().filename().native());
    if (!name || lstat(found->path().c_str(), &status) != 0 || !S_ISREG(status.st_mode)) continue;
    files.push_back({*name, bytes_on_disk(status), std::max(status.st_atime, status.st_mtime)});
    bytes += files.back().bytes;
  }
  if (error) fail<IoError>("{}: cannot list: {}", folder, error.message());
  return bytes;
}

std::string claims_path(const Layout& layout, Digest user) {
  return layout.users() + "/" + user.name();
}

Descriptor open_claims(const std::string& path) {
  Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (file.get() < 0) fail_system(path, "cannot open");
  return file;
}

Claim claim_to(const OwnFile& entry) {
  return claim_of(entry.name);
}

/// `entries` are sorted by their claims.
void mark_claimed(const std::string& path, std::vector<OwnFile>& entries) {
  const Descriptor file = open_claims(path);
  std::vector<Claim> claims(8192);
  while (const ssize_t count = read(file.get(), claims.data(), claims.size() * sizeof(Claim))) {
    if (count < 0) fail_system(path, "cannot read");
    check_for_cancellation();
    for (const Claim claim : std::span(claims).first(count / sizeof(Claim))) {
      auto entry = std::ranges::lower_bound(entries, claim, {}, claim_to);
      for (; entry != entries.end() && claim_to(*entry) == claim; ++entry) entry->is_claimed = true;
    }
  }
}

}  // namespace

ClaimFile::ClaimFile(const Layout& layout)
    : path_(claims_path(layout, Digest::random())),
      file_(open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC, 0600)) {
  if (file_.get() < 0) fail_system(path_, "cannot make");
  if (flock(file_.get(), LOCK_EX | LOCK_NB) != 0) fail_system(path_, "cannot lock");
}

void ClaimFile::add(std::span<const Claim> claims) const {
  if (write(file_.get(), claims.data(), claims.size_bytes()) < 0)
    fail_system(path_, "cannot write");
}

void remove_ended_claims(const Layout& layout, const Ledger& ledger) {
  std::vector<OwnFile> users;
  add_own_files(layout.users(), users);
  for (const OwnFile& user : users) {
    const std::string path = claims_path(layout, user.name);
    if (flock(open_claims(path).get(), LOCK_SH | LOCK_NB) != 0) continue;
    // In this order, a kill leaves the balance too high and a sweep due.
    const std::optional<Balance> balance = ledger.balance();
    if (balance) ledger.set_balance({balance->used});
    if (unlink(path.c_str()) != 0) fail_system(path, "cannot remove");
    if (balance) ledger.set_balance({balance->used - std::min(balance->used, user.bytes)});
  }
}

void sweep(const Layout& layout, const Ledger& ledger,
           FunctionRef<std::uint64_t(std::uint64_t used)> excess) {
  std::vector<OwnFile> users;
  std::vector<OwnFile> entries;
  std::uint64_t used = add_own_files(layout.users(), users);
  for (const std::string& folder : layout.entry_folders()) used += add_own_files(folder, entries);
  const std::uint64_t goal = used - std::min(used, excess(used));

  std::ranges::sort(entries, {}, claim_to);
  for (const OwnFile& user : users) mark_claimed(claims_path(layout, user.name), entries);
  std::erase_if(entries, [](const OwnFile& entry) { return entry.is_claimed; });
  std::ranges::sort(entries, std::greater(), &OwnFile::used_at);
  for (; used > goal && !entries.empty(); entries.pop_back()) {
    check_for_cancellation();
    if (unlink(layout.entry(entries.back().name).c_str()) == 0) used -= entries.back().bytes;
  }
  ledger.set_balance({used, entries.empty()});
}

}  // namespace headrace::detail::disk_cache
