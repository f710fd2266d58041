#pragma once

// S3 has no folders, only keys. Those that go on from a prefix with a slash make a folder here.

#include <string>
#include <string_view>
#include <vector>

#include "headrace/storage.h"
#include "src/system/remote/s3_client.h"

namespace headrace::detail {

struct ListingPage {
  std::vector<FolderEntry> entries;
  /// The empty objects among them, some of which only stand for a folder.
  std::vector<std::string> empty_files;
  /// Whether it has any key, even one that is no entry.
  bool has_keys = false;
  /// Empty on the last page.
  std::string next_token;
};

/// Reads a reply to ListObjectsV2 for `prefix`. An `IoError` starts with `name`.
ListingPage read_listing_page(const std::string& name, const std::string& prefix,
                              std::string_view xml);

/// Whether the URL is a bucket, or a prefix with any object under it.
bool is_s3_folder(S3Client& client, const Url& url);

std::vector<FolderEntry> list_s3_folder(S3Client& client, const Url& url);

}  // namespace headrace::detail
