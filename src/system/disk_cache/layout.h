#pragma once

// A cache has a private folder of its own within the one that the user names:
//
//   disk-cache-1-UID/ledger       see ledger.h
//   disk-cache-1-UID/0 to f/KEY   the entries; see entry.h
//   disk-cache-1-UID/users/NAME   for each open cache, the keys that it uses; see sweep.h

#include <filesystem>
#include <string>
#include <vector>

#include "src/system/disk_cache/entry.h"

namespace headrace::detail::disk_cache {

class Layout {
 public:
  /// Makes the folders that are missing; an empty `parent` is the default one. Throws `IoError`
  /// if they cannot be made, or are not private or not on this machine.
  explicit Layout(const std::filesystem::path& parent);

  const std::string& root() const { return root_; }
  std::string ledger() const { return root_ + "/ledger"; }
  std::string users() const { return root_ + "/users"; }
  std::string entry(Digest key) const;
  std::vector<std::string> entry_folders() const;

 private:
  std::string root_;
};

}  // namespace headrace::detail::disk_cache
