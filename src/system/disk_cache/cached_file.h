#pragma once

#include <atomic>
#include <filesystem>
#include <memory>
#include <vector>

#include "src/system/disk_cache/known_files.h"
#include "src/system/disk_cache/store.h"

namespace headrace::detail::disk_cache {

/// What a cache and the files that it has opened share.
struct Shared {
  Shared(std::shared_ptr<const Storage> slow, const DiskCacheOptions& options)
      : storage(std::move(slow)), store(options) {}

  std::shared_ptr<const Storage> storage;
  Store store;
  KnownFiles known;
};

/// One version of a file, read from its entry where that has the bytes, and otherwise from the
/// storage, whose file is here called the original.
class CachedFile final : public ByteSource {
 public:
  /// One request brings at most this much of what was asked for.
  static constexpr std::size_t largest_read = 16 << 20;
  static constexpr std::uint64_t blocks_in_largest_read = largest_read / Entry::block_size;
  /// After this long, a block that another is fetching is fetched again.
  static constexpr double seconds_for_others = 15;

  /// Without an `original`, the first miss opens it.
  CachedFile(std::shared_ptr<const Shared> shared, std::filesystem::path path,
             const KnownFile& known, std::uint64_t size, std::unique_ptr<ByteSource> original);
  ~CachedFile() override;

  std::uint64_t size() const override { return entry_.size; }
  std::string version() const override { return known_->version; }
  void read(std::uint64_t offset, std::span<std::byte> buffer) const override;
  bool try_read(std::uint64_t offset, std::span<std::byte> buffer) const override;

  /// For a file that will be read often: its entry stays open, while descriptors are plentiful.
  void hold_entry_open();

  /// Keeps the first `blocks_in_largest_read` blocks, which `ledger` has locked.
  void keep_start(const Ledger& ledger) const;

 private:
  /// A read, and its blocks that are still to be filled in, in order.
  struct Wanted {
    std::uint64_t offset = 0;
    std::span<std::byte> buffer{};
    std::vector<std::uint64_t> blocks{};
  };

  bool is_within(std::uint64_t offset, std::size_t count) const;
  void read_part(std::uint64_t offset, std::span<std::byte> buffer) const;
  void fill_from_entry(Wanted& wanted) const;
  void fetch_and_keep(Wanted& wanted, const Ledger& ledger) const;

  /// Reads from the first of `blocks` to the last in one request, and keeps those named.
  void fetch_blocks(const std::vector<std::uint64_t>& blocks, const Wanted& wanted,
                    const Ledger& ledger) const;

  void read_original(std::uint64_t offset, std::span<std::byte> buffer) const;
  void expect_same(const std::string& version, std::uint64_t size) const;
  void try_to_hold_entry() const;

  std::shared_ptr<const Shared> shared_;
  std::filesystem::path path_;
  const KnownFile* known_;
  Entry entry_;
  bool holds_entry_ = false;
  // Both are owned, and are set once by whichever thread is first.
  mutable std::atomic<const ByteSource*> original_;
  mutable std::atomic<const ByteSource*> held_entry_ = nullptr;
};

}  // namespace headrace::detail::disk_cache
