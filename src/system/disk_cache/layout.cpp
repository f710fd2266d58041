#include "src/system/disk_cache/layout.h"

#include <array>
#include <cstdlib>

#include <sys/stat.h>
#include <sys/vfs.h>

#include "src/system/files/descriptor.h"

namespace headrace::detail::disk_cache {
namespace {

std::filesystem::path default_parent() {
  const auto variable = [](const char* name) {
    const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe)
    return std::filesystem::path(value != nullptr ? value : "");
  };
  if (const auto caches = variable("XDG_CACHE_HOME"); caches.is_absolute()) {
    return caches / "headrace";
  }
  if (const auto home = variable("HOME"); home.is_absolute()) return home / ".cache/headrace";
  fail<IoError>("neither XDG_CACHE_HOME nor HOME names a folder");
}

void make_private_folders(const std::filesystem::path& folder) {
  const auto make = [&] { return mkdir(folder.c_str(), 0700) == 0 || errno == EEXIST; };
  if (make()) return;
  if (errno == ENOENT && folder.has_relative_path()) make_private_folders(folder.parent_path());
  if (!make()) fail_system(folder.native(), "cannot make the folder");
}

/// Whoever else could write there could put other bytes in place of the data.
void expect_private(const std::string& folder) {
  struct stat status {};
  if (lstat(folder.c_str(), &status) != 0) fail_system(folder, "cannot open");
  if (!S_ISDIR(status.st_mode) || status.st_uid != geteuid() || (status.st_mode & 077) != 0) {
    fail<IoError>("{}: it is not a folder that only you can use", folder);
  }
}

/// Home folders on clusters often are not. Machines that shared one would spoil each other's count.
void expect_local(const std::string& folder) {
  // NFS, SMB, CIFS, Lustre, GPFS, Ceph and BeeGFS.
  constexpr std::array<std::uint32_t, 7> network_types = {
      0x6969, 0xfe534d42, 0xff534d42, 0x0bd00bd0, 0x47504653, 0x00c36400, 0x19830326};
  struct statfs system {};
  if (statfs(folder.c_str(), &system) != 0) fail_system(folder, "cannot open");
  if (std::ranges::count(network_types, static_cast<std::uint32_t>(system.f_type)) > 0) {
    fail<IoError>("{}: it is on a network file system", folder);
  }
}

}  // namespace

Layout::Layout(const std::filesystem::path& parent)
    : root_((parent.empty() ? default_parent() : std::filesystem::absolute(parent)) /
            fmt::format("disk-cache-1-{}", geteuid())) {
  make_private_folders(root_);
  expect_private(root_);
  expect_local(root_);
  make_private_folders(users());
  for (const std::string& folder : entry_folders()) make_private_folders(folder);
}

std::string Layout::entry(Digest key) const {
  const std::string name = key.name();
  return fmt::format("{}/{}/{}", root_, name[0], name);
}

std::vector<std::string> Layout::entry_folders() const {
  constexpr int count = 16;
  std::vector<std::string> folders;
  folders.reserve(count);
  for (int digit = 0; digit < count; ++digit)
    folders.push_back(fmt::format("{}/{:x}", root_, digit));
  return folders;
}

}  // namespace headrace::detail::disk_cache
