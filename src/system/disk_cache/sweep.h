#pragma once

// What makes way when the folder is full. Each epoch reads everything once in a new order, so of
// data that is in use no part is likelier to come soon than another: keeping any fixed share gives
// that share of hits, where dropping the least recently used gives almost none. So what is in use
// stays, and the rest goes, oldest first.
//
// Each open cache has a file of claims, to which it adds the key of every file that it lists or
// opens. It keeps that file locked, so the claims end with their process, however that ends.

#include <cstdint>
#include <span>
#include <string>

#include "src/base/core/function_ref.h"
#include "src/system/disk_cache/layout.h"
#include "src/system/disk_cache/ledger.h"

namespace headrace::detail::disk_cache {

/// Half of a key. Two that are equal by chance only keep an entry for longer.
using Claim = std::uint64_t;

inline Claim claim_of(Digest key) {
  return key.high;
}

/// One user's claims. It needs the lock for writing, and throws `IoError`.
class ClaimFile {
 public:
  explicit ClaimFile(const Layout& layout);

  void add(std::span<const Claim> claims) const;

 private:
  std::string path_;
  Descriptor file_;
};

/// Removes the claims of users that have gone. It needs the lock for sweeping, and throws
/// `IoError`.
void remove_ended_claims(const Layout& layout, const Ledger& ledger);

/// Counts the folder, and asks `excess` how many of the bytes used should go. Removes unclaimed
/// entries until they have, and sets the balance. It needs the lock for sweeping, and throws
/// `IoError`.
void sweep(const Layout& layout, const Ledger& ledger,
           FunctionRef<std::uint64_t(std::uint64_t used)> excess);

}  // namespace headrace::detail::disk_cache
