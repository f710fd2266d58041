#pragma once

#include <string>
#include <string_view>

namespace headrace::detail {

/// The parts of a URL, as they were written.
struct Url {
  /// In lower case.
  std::string scheme;
  /// As in "name:password", without the "@".
  std::string user;
  /// With its port.
  std::string host;
  /// With its first slash. Except in http and https, "?" and "#" are letters like any other.
  std::string path;
  /// With its "?".
  std::string query;

  bool is_http() const { return scheme == "http" || scheme == "https"; }
  bool has_secrets() const { return !user.empty() || !query.empty(); }
  std::string origin() const { return scheme + "://" + host; }
  std::string without_secrets() const { return origin() + path; }
  std::string with_secrets() const;
};

/// For a text of which `is_url` holds. Its `UsageError` does not repeat the text.
Url split_url(std::string_view text);

/// Throws a `UsageError` with the remedy, unless `remote_storage` can read it.
void expect_known_scheme(const Url& url);

/// Spells all bytes as "%XX", but for ASCII's letters and digits, "-._~", and those in `kept`.
std::string percent_encoded(std::string_view text, std::string_view kept = {});

/// A "%" without two hexadecimal digits stays as it is.
std::string percent_decoded(std::string_view text);

/// Whether it has only ASCII's letters and digits, and those in `others`.
bool is_alphanumeric(std::string_view text, std::string_view others = {});

}  // namespace headrace::detail
