#pragma once

#include <map>
#include <memory>
#include <string>

#include "headrace/remote.h"
#include "src/system/remote/credentials.h"
#include "src/system/remote/resource.h"

namespace headrace::detail {

/// Addresses and signs requests to S3, and makes sense of its refusals.
class S3Client : public std::enable_shared_from_this<S3Client> {
 public:
  S3Client(RemoteOptions options, Settings environment)
      : options_(std::move(options)), environment_(std::move(environment)) {}

  /// For an s3:// URL. The result keeps the client alive.
  Resource object(const Url& url);

  /// A request to the URL's bucket, with a query that is encoded and sorted.
  Resource bucket_query(const Url& url, const std::string& query);

  /// As `Resource::version_suffix`.
  std::string version_suffix();

  /// What the options, the environment and the profile come to.
  struct Service {
    /// With no host for Amazon's.
    Url endpoint;
    std::string region;
    std::string addressing_style;
    std::string ca_bundle;
  };

  struct Target {
    std::string name;
    std::string bucket;
    /// Encoded, with its first slash; empty for the bucket itself.
    std::string path;
    std::string query;
  };

  /// Where a request for `target` goes.
  static Url address(const Service& service, const std::string& region, const Target& target);

 private:
  Resource resource(Target target);
  std::shared_ptr<const Service> service();
  Attempt prepare(const Target& target);
  bool recover(const Target& target, const HttpReply& reply, const std::string& region,
               const CredentialSource::Pointer& held);

  RemoteOptions options_;
  Settings environment_;
  CredentialSource credentials_{options_, environment_};
  LazyValue<Service> service_;
  /// The regions of the buckets that turned out to be elsewhere. `RemoteLock` guards it.
  std::map<std::string, std::string> regions_;
};

}  // namespace headrace::detail
