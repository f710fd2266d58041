// All requests are GETs. A presigned URL allows no HEAD, and a refused HEAD does not say why.

#include <exception>

#include "headrace/remote.h"
#include "src/base/core/strings.h"
#include "src/system/remote/location.h"
#include "src/system/remote/remote_file.h"
#include "src/system/remote/s3_listing.h"

namespace headrace {
namespace detail {
namespace {

/// Opening brings this much, from which most formats are recognised.
constexpr std::uint64_t opened_head_bytes = 4096;
/// Opening a file whole brings no more than this, before any budget has been asked.
constexpr std::uint64_t whole_file_bytes = 16 << 20;

[[noreturn]] void fail_by_status(const Url& url, const HttpReply& reply) {
  const auto message = [&](std::string_view cause) {
    return fmt::format("{}: cannot read: {} (HTTP {})", url.without_secrets(), cause, reply.status);
  };
  if (reply.status == 404 || reply.status == 410) {
    throw MissingObject(message("there is no such file"));
  }
  if (reply.status == 401) throw AccessRefused(message("the password is missing or wrong"));
  if (reply.status != 403) throw IoError(message("the server refuses the request"));
  if (!url.has_secrets()) throw LastingIoError(message("it is forbidden"));
  throw AccessRefused(message("it is forbidden; the URL's signature or password may have expired"));
}

class RemoteStorage final : public Storage {
 public:
  RemoteStorage(const RemoteOptions& options, const Settings& environment)
      : s3_(std::make_shared<S3Client>(options, environment)),
        ca_bundle_(first_of(
            {options.ca_bundle, environment["AWS_CA_BUNDLE"], environment["SSL_CERT_FILE"]})),
        stall_seconds_(options.stall_seconds),
        attempts_(options.attempts) {}

  std::unique_ptr<ByteSource> open(const std::filesystem::path& path) const override {
    return open_file(url_of(path), opened_head_bytes);
  }

  std::unique_ptr<ByteSource> open_whole(const std::filesystem::path& path) const override {
    return open_file(url_of(path), whole_file_bytes);
  }

  std::optional<FileInfo> describe(const std::filesystem::path& path) const override {
    const Url url = url_of(path);
    try {
      return url.is_http() ? describe_http(url) : describe_s3(url);
    } catch (const AccessRefused& error) {
      // Formats look for side files, and many servers refuse what they lack. If it is the data
      // itself that is refused, opening that says so.
      throw LastingIoError(error.what());
    }
  }

  std::vector<FolderEntry> list(const std::filesystem::path& folder) const override {
    const Url url = url_of(folder);
    if (!url.is_http()) return list_s3_folder(*s3_, url);
    fail<IoError>(
        "{}: cannot list: HTTP has no listing of folders; give the URL of a pack, an archive, "
        "shards or a list of images, or use s3://",
        url.without_secrets());
  }

 private:
  static Url url_of(const std::filesystem::path& path) {
    if (!is_url(path)) {
      fail<UsageError>("{}: remote storage reads only s3://, http:// and https:// addresses",
                       path.native());
    }
    Url url = split_url(path.native());
    expect_known_scheme(url);
    return url;
  }

  static bool names_folder(const Url& url) { return url.path.empty() || url.path.ends_with('/'); }

  static FileInfo info_of(const ByteSource& file) {
    return {FileInfo::Kind::file, file.size(), file.version()};
  }

  Resource http_resource(const Url& url) const {
    const Attempt attempt{{.url = url, .ca_bundle = ca_bundle_, .stall_seconds = stall_seconds_},
                          nullptr,
                          [url](const HttpReply& reply) { fail_by_status(url, reply); }};
    // Some servers announce such a file's own compression as an encoding.
    const std::string name = lower_case(url.path);
    const bool is_gzip_file = name.ends_with(".gz") || name.ends_with(".tgz");
    return {url.without_secrets(), [attempt] { return Attempt(attempt); }, attempts_, is_gzip_file};
  }

  std::unique_ptr<RemoteFile> open_file(const Url& url, std::uint64_t head_bytes) const {
    Resource resource = url.is_http() ? http_resource(url) : s3_->object(url);
    return std::make_unique<RemoteFile>(std::move(resource), head_bytes, downloads_,
                                        url.with_secrets());
  }

  std::optional<FileInfo> describe_http(const Url& url) const {
    FileInfo folder{FileInfo::Kind::folder};
    // A query may well name a file, as in "/download/?id=7".
    if (names_folder(url) && url.query.empty()) return folder;
    try {
      const std::unique_ptr<RemoteFile> file = open_file(url, opened_head_bytes);
      return file->is_index_page() ? folder : info_of(*file);
    } catch (const MissingObject&) {
      return std::nullopt;
    }
  }

  std::optional<FileInfo> describe_s3(const Url& url) const {
    FileInfo folder{FileInfo::Kind::folder};
    if (names_folder(url)) return is_s3_folder(*s3_, url) ? std::optional(folder) : std::nullopt;
    std::optional<FileInfo> file;
    std::exception_ptr refusal;
    try {
      file = info_of(*open_file(url, 1));
      // An empty object may only stand for a folder.
      if (file->size > 0) return file;
    } catch (const MissingObject&) {
      file = std::nullopt;
    } catch (const LastingIoError&) {
      refusal = std::current_exception();
    } catch (const AccessRefused&) {
      refusal = std::current_exception();
    }
    if (is_listable_folder(url)) return folder;
    if (refusal) std::rethrow_exception(refusal);
    return file;
  }

  /// Many policies allow GetObject alone.
  bool is_listable_folder(const Url& url) const {
    try {
      return is_s3_folder(*s3_, url);
    } catch (const LastingIoError&) {
      return false;
    } catch (const AccessRefused&) {
      return false;
    }
  }

  std::shared_ptr<S3Client> s3_;
  std::shared_ptr<Downloads> downloads_ = std::make_shared<Downloads>();
  std::string ca_bundle_;
  double stall_seconds_;
  int attempts_;
};

}  // namespace
}  // namespace detail

std::shared_ptr<const Storage> remote_storage(const RemoteOptions& options) {
  if (!(options.stall_seconds > 0)) {
    detail::fail<UsageError>("remote storage: stall_seconds must be above 0, but is {}",
                             options.stall_seconds);
  }
  if (options.attempts < 1) {
    detail::fail<UsageError>("remote storage: attempts must be at least 1, but is {}",
                             options.attempts);
  }
  if (options.anonymous && options.credentials) {
    detail::fail<UsageError>("remote storage: give either anonymous or credentials, not both");
  }
  return std::make_shared<detail::RemoteStorage>(options, detail::read_environment());
}

}  // namespace headrace
