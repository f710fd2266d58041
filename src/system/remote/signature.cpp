#include "src/system/remote/signature.h"

#include <array>
#include <cstdint>
#include <mutex>

#include <fmt/format.h>
#include <nettle/hmac.h>
#include <nettle/sha2.h>

#include "src/system/files/shared_library.h"
#include "src/system/threads/fork_lock.h"

namespace headrace::detail {
namespace {

class Nettle {
 public:
  static const Nettle& loaded() {
    const std::lock_guard lock(ForkLock<Nettle>::mutex());
    static const Nettle nettle;
    return nettle;
  }

  std::string hash(std::string_view text) const {
    sha256_ctx state{};
    start_hash_(&state);
    add_to_hash_(&state, text.size(), bytes_of(text));
    Digest digest{};
    finish_hash_(&state, digest.size(), digest.data());
    return {digest.begin(), digest.end()};
  }

  std::string hmac(std::string_view key, std::string_view text) const {
    hmac_sha256_ctx state{};
    start_hmac_(&state, key.size(), bytes_of(key));
    add_to_hmac_(&state, text.size(), bytes_of(text));
    Digest digest{};
    finish_hmac_(&state, digest.size(), digest.data());
    return {digest.begin(), digest.end()};
  }

 private:
  using Digest = std::array<std::uint8_t, SHA256_DIGEST_SIZE>;

  static const std::uint8_t* bytes_of(std::string_view text) {
    return reinterpret_cast<const std::uint8_t*>(text.data());
  }

  SharedLibrary library_{{HEADRACE_NETTLE_SONAME, "signing requests to S3", "libnettle8"}};
  decltype(&sha256_init) start_hash_ = HEADRACE_FIND_SYMBOL(library_, sha256_init);
  decltype(&sha256_update) add_to_hash_ = HEADRACE_FIND_SYMBOL(library_, sha256_update);
  decltype(&sha256_digest) finish_hash_ = HEADRACE_FIND_SYMBOL(library_, sha256_digest);
  decltype(&hmac_sha256_set_key) start_hmac_ = HEADRACE_FIND_SYMBOL(library_, hmac_sha256_set_key);
  decltype(&hmac_sha256_update) add_to_hmac_ = HEADRACE_FIND_SYMBOL(library_, hmac_sha256_update);
  decltype(&hmac_sha256_digest) finish_hmac_ = HEADRACE_FIND_SYMBOL(library_, hmac_sha256_digest);
};

std::string in_hexadecimal(std::string_view bytes) {
  std::string digits;
  for (const unsigned char byte : bytes) {
    digits += "0123456789abcdef"[byte / 16];
    digits += "0123456789abcdef"[byte % 16];
  }
  return digits;
}

/// As in "20130524T000000Z". `gmtime_r` would take a lock that a fork can leave held.
std::string compact_time(std::chrono::system_clock::time_point time) {
  namespace chrono = std::chrono;
  const auto midnight = chrono::floor<chrono::days>(time);
  const chrono::year_month_day date(midnight);
  const chrono::hh_mm_ss clock(chrono::floor<chrono::seconds>(time - midnight));
  return fmt::format("{:04}{:02}{:02}T{:02}{:02}{:02}Z", static_cast<int>(date.year()),
                     static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()),
                     clock.hours().count(), clock.minutes().count(), clock.seconds().count());
}

}  // namespace

std::vector<std::string> signed_headers(const Url& url, const S3Credentials& credentials,
                                        const std::string& region,
                                        std::chrono::system_clock::time_point now) {
  const Nettle& nettle = Nettle::loaded();
  const std::string time = compact_time(now);
  const std::string day = time.substr(0, 8);
  const std::string payload = in_hexadecimal(nettle.hash(""));

  // In the order of their names.
  std::vector<std::pair<std::string_view, std::string_view>> fields = {
      {"host", url.host}, {"x-amz-content-sha256", payload}, {"x-amz-date", time}};
  if (!credentials.session_token.empty()) {
    fields.emplace_back("x-amz-security-token", credentials.session_token);
  }
  std::vector<std::string> headers;
  std::string lines;
  std::string names;
  for (const auto& [name, value] : fields) {
    headers.push_back(fmt::format("{}: {}", name, value));
    lines += fmt::format("{}:{}\n", name, value);
    names += fmt::format("{}{}", names.empty() ? "" : ";", name);
  }

  const std::string query = url.query.empty() ? "" : url.query.substr(1);
  const std::string request =
      fmt::format("GET\n{}\n{}\n{}\n{}\n{}", url.path, query, lines, names, payload);
  const std::string scope = fmt::format("{}/{}/s3/aws4_request", day, region);
  const std::string text = fmt::format("AWS4-HMAC-SHA256\n{}\n{}\n{}", time, scope,
                                       in_hexadecimal(nettle.hash(request)));
  std::string key = nettle.hmac("AWS4" + credentials.secret_access_key, day);
  key = nettle.hmac(key, region);
  key = nettle.hmac(key, "s3");
  key = nettle.hmac(key, "aws4_request");
  headers.push_back(
      fmt::format("Authorization: AWS4-HMAC-SHA256 Credential={}/{},SignedHeaders={},Signature={}",
                  credentials.access_key_id, scope, names, in_hexadecimal(nettle.hmac(key, text))));
  return headers;
}

}  // namespace headrace::detail
