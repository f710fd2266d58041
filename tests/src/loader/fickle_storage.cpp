#include "tests/src/loader/fickle_storage.h"

#include <fmt/format.h>

#include "datasets/common/routing.h"
#include "headrace/headrace.h"
#include "src/system/remote/url.h"

namespace headrace::testing {
namespace {

namespace fs = std::filesystem;

/// The server brings a remote file's faults, so those are only counted and slowed here.
class FickleFile final : public ByteSource {
 public:
  FickleFile(const Chances& chances, fs::path path, std::unique_ptr<ByteSource> file)
      : chances_(chances), path_(std::move(path)), file_(std::move(file)) {}

  std::uint64_t size() const override { return file_->size(); }
  std::string version() const override { return file_->version(); }

  void read(std::uint64_t offset, std::span<std::byte> buffer) const override {
    ++chances_.reading;
    const auto end_read = [](const Chances* chances) { --chances->reading; };
    const std::unique_ptr<const Chances, decltype(end_read)> counted(&chances_);
    if (chances_.happens(10)) std::this_thread::sleep_for(std::chrono::microseconds(300));
    read_now(offset, buffer);
  }

  bool try_read(std::uint64_t offset, std::span<std::byte> buffer) const override {
    if (is_remote(path_)) return file_->try_read(offset, buffer);
    if (!chances_.happens(chances_.percent_at_hand)) return false;
    read_now(offset, buffer);
    return true;
  }

 private:
  void read_now(std::uint64_t offset, std::span<std::byte> buffer) const {
    if (!is_remote(path_) && chances_.happens(chances_.percent_failing)) {
      throw IoError(path_.native() + ": injected");
    }
    file_->read(offset, buffer);
  }

  const Chances& chances_;
  fs::path path_;
  std::unique_ptr<ByteSource> file_;
};

class FickleStorage final : public detail::RoutingStorage {
 public:
  FickleStorage(const Chances& chances, std::shared_ptr<const Storage> storage)
      : chances_(chances), storage_(std::move(storage)) {}

  std::unique_ptr<ByteSource> open(const fs::path& path) const override {
    return std::make_unique<FickleFile>(chances_, path, storage_->open(path));
  }

  std::unique_ptr<ByteSource> open_whole(const fs::path& path) const override {
    return std::make_unique<FickleFile>(chances_, path, storage_->open_whole(path));
  }

  std::unique_ptr<ByteSource> try_open(const fs::path& path) const override {
    return !is_remote(path) && chances_.happens(chances_.percent_at_hand) ? open(path) : nullptr;
  }

 private:
  const Storage& storage_for(const fs::path& /*path*/) const override { return *storage_; }

  const Chances& chances_;
  std::shared_ptr<const Storage> storage_;
};

constexpr std::string_view fickle_bucket = "/files";

/// No file changes while it is served.
constexpr std::string_view fickle_etag = "\"one\"";

Reply listing_of(const std::string& prefix) {
  std::string keys;
  std::error_code absent;
  for (const fs::directory_entry& entry : fs::directory_iterator('/' + prefix, absent)) {
    const std::string key = prefix + entry.path().filename().native();
    keys +=
        entry.is_directory()
            ? fmt::format("<CommonPrefixes><Prefix>{}/</Prefix></CommonPrefixes>", key)
            : fmt::format("<Contents><Key>{}</Key><ETag>{}</ETag></Contents>", key, fickle_etag);
  }
  return {.body = "<ListBucketResult>" + keys + "</ListBucketResult>"};
}

}  // namespace

bool Chances::happens(int percent) const {
  return Random(draws++, "fickle", {}).integer(0, 99) < percent;
}

std::shared_ptr<const Storage> fickle_local_storage(const Chances& chances) {
  return std::make_shared<FickleStorage>(chances, local_storage());
}

FickleServer::FickleServer(const Chances& chances)
    : chances_(chances), server_([this](const Request& request) { return answer(request); }) {}

std::string FickleServer::http_url(const fs::path& path) const {
  return server_.url(std::string(fickle_bucket) + path.native());
}

std::string FickleServer::s3_url(const fs::path& path) {
  return fmt::format("s3:/{}{}", fickle_bucket, path.native());
}

std::shared_ptr<const Storage> FickleServer::storage(int attempts) const {
  return std::make_shared<FickleStorage>(
      chances_,
      remote_storage({.endpoint = server_.url(), .anonymous = true, .attempts = attempts}));
}

Reply FickleServer::answer(Request request) const {
  const std::string target = detail::percent_decoded(request.target);
  constexpr std::string_view prefix_field = "&prefix=";
  if (const std::size_t field = target.find(prefix_field); field != std::string::npos) {
    return listing_of(target.substr(field + prefix_field.size()));
  }
  const fs::path path = target.substr(fickle_bucket.size());
  if (!is_regular_file(path)) return {404, {}, "<Error><Code>NoSuchKey</Code></Error>"};
  const bool fails = chances_.happens(chances_.percent_failing);
  if (fails && chances_.happens(50)) return {503};

  if (ignores_ranges) request.headers.erase("range");
  const std::vector<std::uint8_t> bytes = read_file(path);
  Reply reply = file_reply(request, {bytes.begin(), bytes.end()}, std::string(fickle_etag));
  if (fails) reply.cut_after = reply.body.size() / 2;
  return reply;
}

}  // namespace headrace::testing
