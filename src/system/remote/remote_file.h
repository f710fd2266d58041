#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <string>

#include "headrace/storage.h"
#include "src/system/remote/download.h"

namespace headrace::detail {

/// An object as it was when it was opened. It holds no connection: each read borrows one.
class RemoteFile final : public ByteSource {
 public:
  /// One request brings the object's stamp and its first `head_bytes`, which are kept. `key` tells
  /// the object from the others in `downloads`.
  RemoteFile(Resource resource, std::uint64_t head_bytes, std::shared_ptr<Downloads> downloads,
             std::string key);

  /// Whether a server led the request on to a URL that ends in a slash, as for a folder.
  bool is_index_page() const { return is_index_page_; }

  std::uint64_t size() const override { return *stamp_.size; }
  std::string version() const override { return version_; }
  void read(std::uint64_t offset, std::span<std::byte> buffer) const override;
  bool try_read(std::uint64_t offset, std::span<std::byte> buffer) const override;

 private:
  std::shared_ptr<const Download> download() const;

  Resource resource_;
  std::shared_ptr<Downloads> downloads_;
  std::string key_;
  ObjectStamp stamp_;
  std::string version_;
  std::string head_;
  bool is_index_page_ = false;
  mutable std::atomic<bool> has_ranges_ = true;
  mutable LazyValue<Download> download_;
};

}  // namespace headrace::detail
