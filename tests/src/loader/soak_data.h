#pragma once

#include <array>
#include <set>
#include <string>
#include <vector>

#include "tests/src/loader/fickle_storage.h"
#include "tests/support/files.h"

namespace headrace::testing {

/// The photographs that some trials of the soak test share, and their server and disk cache.
struct SoakData {
  explicit SoakData(std::uint64_t seed);

  /// This file is cut off.
  const std::string bad_key = "dog/007.jpg";
  std::multiset<std::string> good_keys;
  const TempFolder images;
  const TempFolder others;
  const TempFolder disk_cache;
  /// The photographs with classes, with boxes that each have a mask, and with one mask each. In
  /// each list the plain files come first, and then the same examples in other containers.
  std::array<std::vector<std::filesystem::path>, 3> forms;
  Chances chances;
  FickleServer server{chances};
};

}  // namespace headrace::testing
