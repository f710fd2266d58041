#pragma once

// The soak test's storage, whose reads are at hand, slow or failing by chance.

#include <atomic>
#include <memory>
#include <string>

#include "headrace/storage.h"
#include "tests/src/system/remote/server.h"

namespace headrace::testing {

/// The test sets the percentages, and any thread draws from them.
struct Chances {
  bool happens(int percent) const;

  std::atomic<int> percent_at_hand = 0;
  std::atomic<int> percent_failing = 0;
  mutable std::atomic<std::uint64_t> draws = 0;
  /// The reads that are under way.
  mutable std::atomic<int> reading = 0;
};

/// The local files. A read that fails has ": injected" in its error.
std::shared_ptr<const Storage> fickle_local_storage(const Chances& chances);

/// Serves the local files on loopback, as the bucket "files" of S3 and over plain HTTP. A request
/// that fails is refused as too busy, or has its reply cut.
class FickleServer {
 public:
  explicit FickleServer(const Chances& chances);

  std::string http_url(const std::filesystem::path& path) const;
  static std::string s3_url(const std::filesystem::path& path);

  /// It gives a request up after so many `attempts`, and says so in its error.
  std::shared_ptr<const Storage> storage(int attempts) const;

  /// Whether it sends a whole file when it is asked for a part.
  std::atomic<bool> ignores_ranges = false;

 private:
  Reply answer(Request request) const;

  const Chances& chances_;
  Server server_;
};

}  // namespace headrace::testing
