#include "src/system/remote/s3_listing.h"

#include <algorithm>
#include <iterator>
#include <set>

#include "src/system/files/folder.h"
#include "src/system/remote/range.h"
#include "src/system/remote/xml.h"

namespace headrace::detail {
namespace {

std::string prefix_of(const Url& url) {
  if (url.path.size() < 2) return "";
  return url.path.substr(1) + (url.path.ends_with('/') ? "" : "/");
}

/// Keys come encoded, since XML cannot hold every character.
std::string request_page(S3Client& client, const Url& url, const std::string& token, int keys) {
  const std::string from =
      token.empty() ? "" : "continuation-token=" + percent_encoded(token) + "&";
  const std::string query =
      fmt::format("?{}delimiter=%2F&encoding-type=url&list-type=2&max-keys={}&prefix={}", from,
                  keys, percent_encoded(prefix_of(url)));
  return read_text(client.bucket_query(url, query));
}

XmlElement read_listing(const std::string& name, std::string_view xml) {
  XmlElement listing = read_xml(xml);
  if (listing.name != "ListBucketResult") {
    fail<IoError>("{}: cannot list: the endpoint does not answer as S3 does", name);
  }
  return listing;
}

bool holds_key(const XmlElement& element) {
  return element.name == "Contents" || element.name == "CommonPrefixes";
}

/// Tools mark the folder "a" by an empty object called "a/", "a" or "a_$folder$".
void drop_folder_markers(std::vector<FolderEntry>& entries, const std::set<std::string>& empty) {
  std::set<std::string> markers;
  for (const FolderEntry& entry : entries) {
    const bool may_mark = entry.is_folder || entry.name.ends_with("_$folder$");
    if (may_mark && empty.contains(entry.name)) markers.insert(entry.name);
  }
  std::erase_if(entries, [&](const FolderEntry& entry) {
    return !entry.is_folder && markers.contains(entry.name);
  });
}

}  // namespace

ListingPage read_listing_page(const std::string& name, const std::string& prefix,
                              std::string_view xml) {
  const XmlElement listing = read_listing(name, xml);
  const bool is_encoded = listing["EncodingType"] == "url";
  ListingPage page;
  for (const XmlElement& element : listing.children) {
    if (!holds_key(element)) continue;
    page.has_keys = true;
    const bool is_folder = element.name == "CommonPrefixes";
    std::string key = element[is_folder ? "Prefix" : "Key"];
    if (is_encoded) {
      std::ranges::replace(key, '+', ' ');
      key = percent_decoded(key);
    }
    if (key == prefix) continue;
    const std::size_t slash = key.find('/', prefix.size());
    if (!key.starts_with(prefix) || (slash != std::string::npos && slash + 1 != key.size())) {
      fail<IoError>("{}: cannot list: the server gave '{}', which is not directly in it", name,
                    key);
    }
    if (slash == prefix.size()) {
      fail<IoError>(
          "{}: cannot list: keys start with '{}', where a folder has no name; rename them, or open "
          "that prefix with all its slashes",
          name, key);
    }
    FolderEntry entry{key.substr(prefix.size(), slash - prefix.size()), slash != std::string::npos};
    if (!entry.is_folder) entry.version = version_of_etag(element["ETag"]);
    if (!entry.is_folder && element["Size"] == "0") page.empty_files.push_back(entry.name);
    page.entries.push_back(std::move(entry));
  }
  if (listing["IsTruncated"] == "true") {
    page.next_token = listing["NextContinuationToken"];
    if (page.next_token.empty()) {
      fail<IoError>("{}: cannot list: the server cut the listing short; it needs ListObjectsV2",
                    name);
    }
  }
  return page;
}

bool is_s3_folder(S3Client& client, const Url& url) {
  const XmlElement listing = read_listing(url.without_secrets(), request_page(client, url, "", 1));
  // A page may be empty, and yet not the last.
  return prefix_of(url).empty() || listing["IsTruncated"] == "true" ||
         std::ranges::any_of(listing.children, holds_key);
}

std::vector<FolderEntry> list_s3_folder(S3Client& client, const Url& url) {
  const std::string name = url.without_secrets();
  const std::string prefix = prefix_of(url);
  std::vector<FolderEntry> entries;
  std::set<std::string> empty_files;
  std::set<std::string> tokens;
  bool exists = prefix.empty();
  std::string token;
  do {
    if (!tokens.insert(token).second) fail<IoError>("{}: cannot list: the pages repeat", name);
    ListingPage page = read_listing_page(name, prefix, request_page(client, url, token, 1000));
    std::ranges::move(page.entries, std::back_inserter(entries));
    empty_files.insert(page.empty_files.begin(), page.empty_files.end());
    exists = exists || page.has_keys;
    token = std::move(page.next_token);
  } while (!token.empty() && !has_enough_entries(entries.size()));
  if (!exists && token.empty())
    fail<LastingIoError>("{}: cannot list: no object has that prefix", name);
  drop_folder_markers(entries, empty_files);
  const std::string suffix = client.version_suffix();
  for (FolderEntry& entry : entries) {
    if (!entry.version.empty()) entry.version += suffix;
  }
  return entries;
}

}  // namespace headrace::detail
