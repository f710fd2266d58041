#include "src/system/remote/url.h"

#include <algorithm>
#include <charconv>

#include "src/base/core/fail.h"
#include "src/base/core/strings.h"

namespace headrace::detail {
namespace {

bool is_letter_or_digit(char unit) {
  return (unit >= '0' && unit <= '9') || (unit >= 'a' && unit <= 'z') ||
         (unit >= 'A' && unit <= 'Z');
}

/// A password with a bare "/", "?" or "#" ends the host early, and its start looks like a port.
bool has_bad_port(std::string_view host) {
  const std::size_t colon = host.rfind(':');
  if (colon == std::string_view::npos || host.ends_with(']')) return false;
  return host.find_first_not_of("0123456789", colon + 1) != std::string_view::npos;
}

}  // namespace

std::string Url::with_secrets() const {
  return scheme + "://" + (user.empty() ? "" : user + "@") + host + path + query;
}

Url split_url(std::string_view text) {
  Url url;
  url.scheme = lower_case(text.substr(0, text.find(':')));
  text.remove_prefix(url.scheme.size() + 3);
  if (url.is_http()) {
    text = text.substr(0, text.find('#'));
    url.query = text.substr(std::min(text.find('?'), text.size()));
    text.remove_suffix(url.query.size());
  }
  url.host = text.substr(0, text.find('/'));
  url.path = text.substr(url.host.size());

  // In "abfs://container@account", what comes before the "@" is no secret.
  const std::size_t at = url.host.rfind('@');
  if (at != std::string::npos && (url.is_http() || url.host.find(':') < at)) {
    url.user = url.host.substr(0, at);
    url.host.erase(0, at + 1);
  }
  if (url.scheme == "s3" && (!url.user.empty() || url.host.find(':') != std::string::npos)) {
    fail<UsageError>(
        "an s3:// address is a bucket and a key, with no password or port; set "
        "AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and AWS_ENDPOINT_URL for those");
  }
  if (url.is_http() && (url.host.empty() || has_bad_port(url.host))) {
    fail<UsageError>(
        "an {}:// address needs a host, and a port that is a number; in a password, write '/' as "
        "%2F, '?' as %3F and '#' as %23",
        url.scheme);
  }
  return url;
}

void expect_known_scheme(const Url& url) {
  if (url.is_http() || url.scheme == "s3") return;
  fail<UsageError>(
      "{}: Headrace itself reads paths, s3://, http:// and https://; for {}://, mount it, or give "
      "`open` a storage, which in Python may be an fsspec file system",
      url.without_secrets(), url.scheme);
}

std::string percent_encoded(std::string_view text, std::string_view kept) {
  std::string encoded;
  for (const char unit : text) {
    const std::string_view letter(&unit, 1);
    if (is_alphanumeric(letter, "-._~") || is_alphanumeric(letter, kept)) {
      encoded += unit;
    } else {
      encoded += fmt::format("%{:02X}", static_cast<unsigned char>(unit));
    }
  }
  return encoded;
}

std::string percent_decoded(std::string_view text) {
  std::string decoded;
  while (!text.empty()) {
    unsigned char byte = 0;
    const char* digits = text.data() + 1;
    const bool is_escape = text.size() >= 3 && text.front() == '%' &&
                           std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2;
    decoded += is_escape ? static_cast<char>(byte) : text.front();
    text.remove_prefix(is_escape ? 3 : 1);
  }
  return decoded;
}

bool is_alphanumeric(std::string_view text, std::string_view others) {
  return std::ranges::all_of(text, [&](char unit) {
    return is_letter_or_digit(unit) || others.find(unit) != std::string_view::npos;
  });
}

}  // namespace headrace::detail
