#pragma once

// A server that ignores ranges sends an object from its start for every read, which would take time
// quadratic in its size. Such an object is downloaded once, and read from the copy.

#include <cstddef>
#include <map>
#include <memory>
#include <span>
#include <string>

#include "src/system/remote/lazy_value.h"
#include "src/system/remote/range.h"

namespace headrace::detail {

/// A whole object in a temporary file that has no name. It is mapped, so as to hold no descriptor.
class Download {
 public:
  /// Throws if the object is not the `expected` one.
  Download(const Resource& resource, const ObjectStamp& expected);
  Download(const Download&) = delete;
  Download& operator=(const Download&) = delete;
  ~Download();

  std::span<const std::byte> bytes() const { return bytes_; }

 private:
  std::span<std::byte> bytes_;
};

/// Keeps a storage's downloads, since a data set may close a shard and open it again.
class Downloads {
 public:
  /// Gives the same download for the same URL and version, and a new one if there is no version.
  std::shared_ptr<LazyValue<Download>> of(const std::string& url, const ObjectStamp& stamp);

 private:
  struct Entry {
    std::string version;
    std::shared_ptr<LazyValue<Download>> download;
  };

  std::map<std::string, Entry> by_url_;
};

}  // namespace headrace::detail
