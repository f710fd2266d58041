#include "src/system/remote/location.h"

#include <string_view>

#include "src/base/core/faults.h"
#include "src/base/random/hash.h"
#include "src/system/remote/url.h"

namespace headrace::detail {
namespace {

/// Leaves out the fields of S3's presigning, which differ between URLs of one file.
std::uint64_t hash_of_query(std::string_view query) {
  std::uint64_t hash = 0;
  while (!query.empty()) {
    const std::string_view field = query.substr(1, query.find('&', 1) - 1);
    query.remove_prefix(field.size() + 1);
    if (!field.starts_with("X-Amz-")) hash = hash_bytes(std::as_bytes(std::span(field)), hash);
  }
  return hash;
}

/// The password and query of the URL that the user gave.
class UrlSecrets {
 public:
  explicit UrlSecrets(Url url) : url_(std::move(url)), query_hash_(hash_of_query(url_.query)) {}

  /// Shards and side files lie beside that URL, so all of its server's paths get them.
  std::filesystem::path added_to(const std::filesystem::path& path) const {
    if (!is_url(path)) return path;
    Url url = split_url(path.native());
    if (url.origin() != url_.origin() || url.has_secrets()) return path;
    url.user = url_.user;
    url.query = url_.query;
    return url.with_secrets();
  }

  /// A query may choose the file, as in "get?id=7". The path no longer tells such files apart, so
  /// their versions must, or a cache would take one for another.
  std::string distinct(const std::string& version) const {
    if (version.empty() || query_hash_ == 0) return version;
    return fmt::format("{} {:x}", version, query_hash_);
  }

  /// Calls a storage that may be the user's own, and may put the URL into its errors.
  template <typename Call>
  auto kept_from_errors(const Call& call) const {
    try {
      return call();
    } catch (const LastingIoError& error) {
      throw LastingIoError(removed_from(error.what()));
    } catch (const IoError& error) {
      const std::string message = removed_from(error.what());
      if (message == error.what()) throw;
      throw IoError(message);
    }
  }

 private:
  std::string removed_from(std::string message) const {
    for (const std::string& secret : {url_.user + "@", url_.query}) {
      if (secret.size() < 2) continue;
      for (std::size_t at = 0; (at = message.find(secret, at)) != std::string::npos;) {
        message.erase(at, secret.size());
      }
    }
    return message;
  }

  Url url_;
  std::uint64_t query_hash_;
};

class FileWithSecrets final : public ByteSource {
 public:
  FileWithSecrets(std::unique_ptr<ByteSource> file, std::shared_ptr<const UrlSecrets> secrets)
      : file_(std::move(file)), secrets_(std::move(secrets)) {}

  std::uint64_t size() const override { return file_->size(); }
  std::string version() const override { return secrets_->distinct(file_->version()); }

  void read(std::uint64_t offset, std::span<std::byte> buffer) const override {
    secrets_->kept_from_errors([&] { file_->read(offset, buffer); });
  }

  bool try_read(std::uint64_t offset, std::span<std::byte> buffer) const override {
    return secrets_->kept_from_errors([&] { return file_->try_read(offset, buffer); });
  }

 private:
  std::unique_ptr<ByteSource> file_;
  std::shared_ptr<const UrlSecrets> secrets_;
};

class StorageWithSecrets final : public Storage {
 public:
  StorageWithSecrets(std::shared_ptr<const Storage> storage, const Url& url)
      : storage_(std::move(storage)), secrets_(std::make_shared<const UrlSecrets>(url)) {}

  std::unique_ptr<ByteSource> open(const std::filesystem::path& path) const override {
    return guarded(call(&Storage::open, path));
  }

  std::unique_ptr<ByteSource> try_open(const std::filesystem::path& path) const override {
    return guarded(call(&Storage::try_open, path));
  }

  std::unique_ptr<ByteSource> open_whole(const std::filesystem::path& path) const override {
    return guarded(call(&Storage::open_whole, path));
  }

  std::optional<FileInfo> describe(const std::filesystem::path& path) const override {
    std::optional<FileInfo> info = call(&Storage::describe, path);
    if (info) info->version = secrets_->distinct(info->version);
    return info;
  }

  std::vector<FolderEntry> list(const std::filesystem::path& folder) const override {
    std::vector<FolderEntry> entries = call(&Storage::list, folder);
    for (FolderEntry& entry : entries) entry.version = secrets_->distinct(entry.version);
    return entries;
  }

 private:
  template <typename Result>
  Result call(Result (Storage::*member)(const std::filesystem::path&) const,
              const std::filesystem::path& path) const {
    return secrets_->kept_from_errors(
        [&] { return (storage_.get()->*member)(secrets_->added_to(path)); });
  }

  std::unique_ptr<ByteSource> guarded(std::unique_ptr<ByteSource> file) const {
    return file ? std::make_unique<FileWithSecrets>(std::move(file), secrets_) : nullptr;
  }

  std::shared_ptr<const Storage> storage_;
  std::shared_ptr<const UrlSecrets> secrets_;
};

}  // namespace

bool is_url(const std::filesystem::path& path) {
  const std::string_view text = path.native();
  const std::size_t end =
      text.find_first_not_of("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+-.");
  return end > 0 && end != std::string_view::npos && text.substr(end).starts_with("://");
}

Location locate(const std::filesystem::path& path, std::shared_ptr<const Storage> storage) {
  const Url url = split_url(path.native());
  if (url.has_secrets()) storage = std::make_shared<StorageWithSecrets>(std::move(storage), url);
  return {url.without_secrets(), std::move(storage)};
}

}  // namespace headrace::detail
