#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "headrace/storage.h"

namespace headrace {

/// Keys for S3. They are asked for again five minutes before they expire.
struct S3Credentials {
  std::string access_key_id{};
  std::string secret_access_key{};
  std::string session_token{};
  std::optional<std::chrono::system_clock::time_point> expires_at{};
};

/// What is left empty comes from AWS's environment variables and files. Python's `RemoteStorage`
/// lists those, and says how addresses are read and requests retried.
struct RemoteOptions {
  /// The address of a server other than Amazon's, as in "http://localhost:9000".
  std::string endpoint{};
  std::string region{};
  std::string profile{};
  /// Is asked before the first request, and again before the credentials expire. If it may take
  /// long, it should watch `current_stop_token()`.
  std::function<S3Credentials()> credentials{};
  /// Whether requests go unsigned, as to a public bucket.
  bool anonymous = false;
  /// The certificates to trust, in place of the system's.
  std::filesystem::path ca_bundle{};
  /// A request that brings no byte for this long is made again.
  double stall_seconds = 20;
  /// How often a request is made before its failure is an error.
  int attempts = 8;
};

/// Reads `s3://`, `http://` and `https://` addresses. Opening one uses this by default; for
/// other options, give it as `OpenOptions::storage`.
std::shared_ptr<const Storage> remote_storage(const RemoteOptions& options = {});

}  // namespace headrace
