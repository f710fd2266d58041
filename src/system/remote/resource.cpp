#include "src/system/remote/resource.h"

#include <algorithm>
#include <cmath>
#include <random>

#include "src/base/core/strings.h"
#include "src/system/threads/cancellation.h"

namespace headrace::detail {
namespace {

constexpr int most_redirects = 10;
/// Enough for another region, new credentials and an empty object, all in one read.
constexpr int most_recoveries = 4;

bool is_passing_failure(const HttpReply& reply) {
  if (reply.is_success() || !reply.failure.empty()) return !reply.is_failure_certain;
  return reply.status == 408 || reply.status == 429 ||
         (reply.status >= 500 && reply.status != 501 && reply.status != 505);
}

std::string cause_of(const HttpReply& reply) {
  if (!reply.failure.empty()) return reply.failure;
  if (reply.is_success()) return "the server sent fewer bytes than were asked for";
  const bool is_throttled = reply.status == 429 || reply.status == 503;
  return fmt::format("the server {} (HTTP {})", is_throttled ? "is too busy" : "failed",
                     reply.status);
}

/// It doubles with each failure, and is drawn so that requests which failed together part ways.
double pause_after(int failures, const HttpReply& reply) {
  const double longest = std::min(0.1 * std::exp2(failures - 1), 10.0);
  std::random_device device;
  const double drawn = std::uniform_real_distribution(longest / 2, longest)(device);
  return std::clamp(reply.retry_after_seconds, 0.0, 60.0) + drawn;
}

Url redirected(const std::string& name, const Url& from, const std::string& location) {
  const std::string lower = lower_case(location);
  if (lower.starts_with("http://") && from.scheme == "https") {
    fail<IoError>("{}: cannot read: it redirects from https to http, which is not safe", name);
  }
  if (!lower.starts_with("http://") && !lower.starts_with("https://")) {
    fail<IoError>("{}: cannot read: it redirects to something other than http or https", name);
  }
  Url to;
  try {
    to = split_url(location);
  } catch (const UsageError&) {
    fail<IoError>("{}: cannot read: it redirects to an address that is malformed", name);
  }
  to.user = lower_case(to.host) == lower_case(from.host) ? from.user : "";
  return to;
}

class TextReader final : public ResourceReader {
 public:
  explicit TextReader(const std::string& name) : name_(name) {}

  bool begin(const HttpReply& /*reply*/) override {
    text.clear();
    return true;
  }

  bool take(std::string_view bytes) override {
    text += bytes;
    if (text.size() > 16 << 20) fail<IoError>("{}: the server's reply is over 16 MiB", name_);
    return true;
  }

  bool finish(const HttpReply& reply) override { return reply.failure.empty(); }

  std::string text;

 private:
  const std::string& name_;
};

}  // namespace

Url read_resource(const Resource& resource, ResourceReader& reader) {
  int failures = 0;
  int recoveries = 0;
  while (true) {
    const std::uint64_t progress = reader.progress();
    Attempt attempt = resource.prepare();
    HttpRequest& request = attempt.request;
    const std::vector<std::string> headers = reader.headers();
    request.headers.insert(request.headers.end(), headers.begin(), headers.end());
    HttpReply reply = http_get(request, reader);

    const bool may_recover = attempt.recover && recoveries < most_recoveries;
    if (may_recover && !reply.is_success() && attempt.recover(reply)) {
      ++recoveries;
      continue;
    }
    int redirects = 0;
    while (!reply.location.empty()) {
      if (++redirects > most_redirects) {
        fail<IoError>("{}: cannot read: it redirects over {} times", resource.name, most_redirects);
      }
      request.url = redirected(resource.name, request.url, reply.location);
      request.headers = headers;
      reply = http_get(request, reader);
    }
    if (reply.is_success() && reader.finish(reply)) return request.url;
    if (reader.adapt_to(reply)) continue;

    if (reply.is_failure_certain)
      fail<IoError>("{}: cannot read: {}", resource.name, reply.failure);
    if (!is_passing_failure(reply)) {
      // Whoever refuses after a redirect has not seen the credentials.
      if (redirects > 0 && (reply.status == 401 || reply.status == 403)) {
        fail<AccessRefused>("{}: cannot read: it redirects to {}, which refuses (HTTP {})",
                            resource.name, request.url.origin(), reply.status);
      }
      attempt.fail(reply);
    }
    if (reader.progress() > progress) {
      failures = 0;
      continue;
    }
    if (++failures >= resource.attempts) {
      fail<IoError>("{}: cannot read from {} in {} attempt{}: {}", resource.name,
                    request.url.origin(), failures, failures == 1 ? "" : "s", cause_of(reply));
    }
    sleep_for_seconds(pause_after(failures, reply));
  }
}

std::string read_text(const Resource& resource) {
  TextReader reader(resource.name);
  read_resource(resource, reader);
  return std::move(reader.text);
}

}  // namespace headrace::detail
