#include "headrace/disk_cache.h"

#include "src/base/text/sizes.h"
#include "src/system/disk_cache/cached_file.h"
#include "src/system/remote/location.h"

namespace headrace::detail::disk_cache {
namespace {

constexpr std::uint64_t smallest_cap = 1 << 20;

Digest location_of(const std::filesystem::path& path) {
  if (path.is_absolute() || is_url(path)) return Digest::of(path.native());
  return Digest::of(std::filesystem::absolute(path).native());
}

/// `open` always asks the storage for the file's version. `try_open` and `open_whole`, which a
/// loader calls for each example, go by the version that the storage gave last.
class CachedStorage final : public Storage {
 public:
  CachedStorage(std::shared_ptr<const Storage> storage, const DiskCacheOptions& options)
      : shared_(std::make_shared<Shared>(std::move(storage), options)) {}

  std::unique_ptr<ByteSource> open(const std::filesystem::path& path) const override {
    std::unique_ptr<ByteSource> original = shared_->storage->open(path);
    const KnownFile& known = note_opened(path, *original, Digest::random());
    std::unique_ptr<CachedFile> file = wrap(path, known, std::move(original));
    file->hold_entry_open();
    return file;
  }

  std::unique_ptr<ByteSource> try_open(const std::filesystem::path& path) const override {
    KnownFile* known = trusted(path);
    return known != nullptr ? open_unasked(path, *known, Waiting::refused) : nullptr;
  }

  std::unique_ptr<ByteSource> open_whole(const std::filesystem::path& path) const override {
    KnownFile* known = trusted(path);
    return known != nullptr ? open_whole_known(path, *known) : open_whole_unknown(path);
  }

  std::optional<FileInfo> describe(const std::filesystem::path& path) const override {
    std::optional<FileInfo> info = shared_->storage->describe(path);
    std::vector<Claim> claims;
    note_seen(path, info ? info->version : "", claims);
    shared_->store.claim(claims);
    return info;
  }

  std::vector<FolderEntry> list(const std::filesystem::path& folder) const override {
    std::vector<FolderEntry> entries = shared_->storage->list(folder);
    std::vector<Claim> claims;
    for (const FolderEntry& entry : entries) {
      if (!entry.is_folder) note_seen(folder / entry.name, entry.version, claims);
    }
    shared_->store.claim(claims);
    return entries;
  }

 private:
  KnownFile* trusted(const std::filesystem::path& path) const {
    KnownFile* known = shared_->known.find(location_of(path));
    return known != nullptr && !known->is_in_doubt ? known : nullptr;
  }

  /// `contents` is a text that differs with the file's bytes. A new version adds to `claims`.
  KnownFile& note(Digest location, const std::string& version, const std::string& contents,
                  std::vector<Claim>& claims) const {
    const Digest key = Digest::of(location.name() + contents);
    KnownFile* known = shared_->known.find(location);
    if (known != nullptr && known->key == key) {
      known->is_in_doubt = false;
      return *known;
    }
    claims.push_back(claim_of(key));
    return shared_->known.add(location, key, version);
  }

  void note_seen(const std::filesystem::path& path, const std::string& version,
                 std::vector<Claim>& claims) const {
    if (!version.empty()) {
      note(location_of(path), version, version, claims);
    } else if (const KnownFile* known = trusted(path)) {
      known->is_in_doubt = true;
    }
  }

  /// A file without a version gets `stand_in`, for which no other user of the folder will look.
  const KnownFile& note_opened(const std::filesystem::path& path, const ByteSource& file,
                               Digest stand_in) const {
    const std::string version = file.version();
    const std::string contents =
        version.empty() ? stand_in.name() + std::to_string(file.size()) : version;
    std::vector<Claim> claims;
    KnownFile& known = note(location_of(path), version, contents, claims);
    shared_->store.claim(claims);
    known.size = file.size();
    return known;
  }

  std::unique_ptr<CachedFile> wrap(const std::filesystem::path& path, const KnownFile& known,
                                   std::unique_ptr<ByteSource> original) const {
    const std::uint64_t size = original->size();
    return std::make_unique<CachedFile>(shared_, path, known, size, std::move(original));
  }

  std::optional<Entry> find_entry(const KnownFile& known, Waiting waiting) const {
    const std::unique_ptr<ByteSource> file = shared_->store.open_entry(known.key, waiting);
    return file != nullptr ? Entry::found_in(*file, known.key, waiting) : std::nullopt;
  }

  /// Null if only the storage could tell the file's size.
  std::unique_ptr<ByteSource> open_unasked(const std::filesystem::path& path, KnownFile& known,
                                           Waiting waiting) const {
    if (known.size == KnownFile::unknown_size) {
      const std::optional<Entry> entry = find_entry(known, waiting);
      if (!entry) return nullptr;
      known.size = entry->size;
    }
    return std::make_unique<CachedFile>(shared_, path, known, known.size, nullptr);
  }

  std::unique_ptr<ByteSource> open_whole_known(const std::filesystem::path& path,
                                               KnownFile& listed) const {
    if (auto file = open_unasked(path, listed, Waiting::allowed)) return file;
    const std::optional<Ledger> ledger = shared_->store.prepare_to_keep();
    if (ledger) {
      const Patience patience(CachedFile::seconds_for_others);
      while (!ledger->try_lock_blocks(listed.key, 0, CachedFile::blocks_in_largest_read)) {
        if (!patience.pause()) break;
      }
      // Whoever had the locks before may have kept it.
      if (auto file = open_unasked(path, listed, Waiting::allowed)) return file;
    }
    std::unique_ptr<ByteSource> original = shared_->storage->open_whole(path);
    const KnownFile& known = note_opened(path, *original, own_version_);
    std::unique_ptr<CachedFile> file = wrap(path, known, std::move(original));
    if (ledger && known.key == listed.key) file->keep_start(*ledger);
    return file;
  }

  /// Asking for the version alone saves the download if the file is kept, and costs a request if
  /// it is not. A data set is mostly one or the other, so this goes by the file before.
  std::unique_ptr<ByteSource> open_whole_unknown(const std::filesystem::path& path) const {
    const Storage& storage = *shared_->storage;
    std::unique_ptr<ByteSource> original =
        was_last_kept_ ? storage.open(path) : storage.open_whole(path);
    const KnownFile& known = note_opened(path, *original, own_version_);
    was_last_kept_ = find_entry(known, Waiting::allowed).has_value();
    return wrap(path, known, std::move(original));
  }

  std::shared_ptr<Shared> shared_;
  Digest own_version_ = Digest::random();
  mutable std::atomic<bool> was_last_kept_ = false;
};

}  // namespace
}  // namespace headrace::detail::disk_cache

namespace headrace {

std::shared_ptr<const Storage> with_disk_cache(std::shared_ptr<const Storage> storage,
                                               const DiskCacheOptions& options) {
  using detail::fail;
  using detail::disk_cache::smallest_cap;
  if (options.bytes == 0) return storage;
  if (storage == nullptr) fail<UsageError>("disk cache: the storage is null");
  if (options.bytes < smallest_cap) {
    fail<UsageError>("disk cache: expected at least {}, got {}", detail::size_text(smallest_cap),
                     detail::size_text(options.bytes));
  }
  if (detail::is_url(options.folder)) {
    fail<UsageError>("disk cache: expected a folder on a local disk, got a URL");
  }
  try {
    return std::make_shared<detail::disk_cache::CachedStorage>(std::move(storage), options);
  } catch (const IoError& error) {
    fail<IoError>("disk cache: {}; give it another folder (--disk-cache-folder), or do without it",
                  error.what());
  }
}

}  // namespace headrace
