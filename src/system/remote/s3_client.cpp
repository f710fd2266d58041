#include "src/system/remote/s3_client.h"

#include <algorithm>
#include <array>

#include "src/base/core/strings.h"
#include "src/system/remote/signature.h"
#include "src/system/remote/xml.h"

namespace headrace::detail {
namespace {

/// A region becomes part of a host's name, so only some characters will do.
bool is_region(std::string_view text) {
  return !text.empty() && text.size() < 64 && is_alphanumeric(text, "-_");
}

Url endpoint_of(const std::string& text) {
  if (text.empty()) return {};
  const std::string lower = lower_case(text);
  Url url = lower.starts_with("http://") || lower.starts_with("https://") ? split_url(text) : Url();
  if (url.host.empty() || url.has_secrets()) {
    fail<UsageError>(
        "the S3 endpoint must be like https://HOST or http://HOST:PORT, with no password or query");
  }
  while (url.path.ends_with('/')) url.path.pop_back();
  return url;
}

/// The rest of an error's body may quote the request, with its key and token.
std::string error_code_of(const XmlElement& error) {
  const std::string code = error["Code"];
  return code.size() < 64 && is_alphanumeric(code, ".") ? code : "";
}

bool blames_credentials(std::string_view code) {
  static constexpr std::array<std::string_view, 6> codes = {
      "ExpiredToken",   "TokenRefreshRequired", "InvalidToken",
      "InvalidTokenId", "InvalidAccessKeyId",   "SignatureDoesNotMatch"};
  return std::ranges::count(codes, code) > 0;
}

[[noreturn]] void fail_as_refused(const std::string& name, const HttpReply& reply, bool is_signed) {
  const std::string code = error_code_of(read_xml(reply.error_body));
  const auto message = [&](std::string_view cause) {
    return fmt::format("{}: cannot read: {} (HTTP {}{}{})", name, cause, reply.status,
                       code.empty() ? "" : ", ", code);
  };
  if (code == "NoSuchKey") throw MissingObject(message("there is no such object"));
  if (code == "NoSuchBucket") throw IoError(message("there is no such bucket"));
  if (code == "InvalidObjectState") throw LastingIoError(message("it is archived; restore it"));
  if (!is_signed && (reply.status == 401 || reply.status == 403)) {
    fail<AccessRefused>("{}; {}", message("it is not public, and the request had no credentials"),
                        credentials_advice);
  }
  if (code == "AccessDenied") {
    throw LastingIoError(
        message("it is forbidden, or missing from a bucket that may not be listed"));
  }
  if (blames_credentials(code)) {
    fail<IoError>("{}; {}", message("the credentials are wrong or have expired"),
                  credentials_advice);
  }
  if (code == "RequestTimeTooSkewed") throw IoError(message("this machine's clock is wrong"));
  throw IoError(
      message(code.empty() ? "the endpoint does not answer as S3 does" : "it is refused"));
}

}  // namespace

Resource S3Client::object(const Url& url) {
  const std::string name = url.without_secrets();
  if (url.path.size() < 2) fail<LastingIoError>("{}: cannot open: it is not a file", name);
  return resource({name, url.host, percent_encoded(url.path, "/"), ""});
}

Resource S3Client::bucket_query(const Url& url, const std::string& query) {
  return resource({url.without_secrets(), url.host, "", query});
}

Resource S3Client::resource(Target target) {
  if (target.bucket.empty() || !is_alphanumeric(target.bucket, "-._")) {
    fail<UsageError>("{}: expected s3://BUCKET/KEY, with a bucket of letters, digits and '-._'",
                     target.name);
  }
  Resource made{target.name, nullptr, options_.attempts, /*is_encoding_stored=*/true};
  made.version_suffix = version_suffix();
  made.prepare = [self = shared_from_this(), target = std::move(target)] {
    return self->prepare(target);
  };
  return made;
}

std::string S3Client::version_suffix() {
  const Url endpoint = service()->endpoint;
  return endpoint.host.empty() ? "" : " " + endpoint.host + endpoint.path;
}

std::shared_ptr<const S3Client::Service> S3Client::service() {
  return service_.get([&] {
    const Settings profile = read_aws_profile(environment_, options_.profile);
    Service found;
    found.endpoint = endpoint_of(first_of({options_.endpoint, environment_["AWS_ENDPOINT_URL_S3"],
                                           environment_["AWS_ENDPOINT_URL"],
                                           profile["s3.endpoint_url"], profile["endpoint_url"]}));
    found.region = first_of({options_.region, environment_["AWS_REGION"],
                             environment_["AWS_DEFAULT_REGION"], profile["region"], "us-east-1"});
    if (!is_region(found.region)) {
      fail<UsageError>("the AWS region must be like eu-west-1, but is '{}'", found.region);
    }
    found.addressing_style = profile["s3.addressing_style"];
    found.ca_bundle = first_of({options_.ca_bundle, environment_["AWS_CA_BUNDLE"],
                                profile["ca_bundle"], environment_["SSL_CERT_FILE"]});
    return std::make_shared<const Service>(std::move(found));
  });
}

Url S3Client::address(const Service& service, const std::string& region, const Target& target) {
  Url url = service.endpoint;
  bool is_bucket_in_host = service.addressing_style == "virtual";
  if (url.host.empty()) {
    url.scheme = "https";
    url.host = fmt::format("s3.{}.amazonaws.com{}", region, region.starts_with("cn-") ? ".cn" : "");
    // Amazon's certificates cover no name with a dot, and hosts have no capitals or underscores.
    is_bucket_in_host = service.addressing_style != "path" && is_alphanumeric(target.bucket, "-") &&
                        target.bucket == lower_case(target.bucket);
  }
  if (is_bucket_in_host) {
    url.host = target.bucket + "." + url.host;
    url.path += target.path.empty() ? "/" : target.path;
  } else {
    url.path += "/" + target.bucket + target.path;
  }
  url.query = target.query;
  return url;
}

Attempt S3Client::prepare(const Target& target) {
  const std::shared_ptr<const Service> settings = service();
  const CredentialSource::Pointer held = credentials_.current();
  std::string region = settings->region;
  {
    const std::lock_guard lock(RemoteLock::mutex());
    if (regions_.contains(target.bucket)) region = regions_[target.bucket];
  }
  Attempt attempt{{.url = address(*settings, region, target),
                   .ca_bundle = settings->ca_bundle,
                   .stall_seconds = options_.stall_seconds}};
  const bool is_signed = !held->credentials.access_key_id.empty();
  if (is_signed) {
    attempt.request.headers = signed_headers(attempt.request.url, held->credentials, region,
                                             std::chrono::system_clock::now());
  }
  // The resource, which owns `target`, outlives its attempts.
  attempt.recover = [this, &target, region, held](const HttpReply& reply) {
    return recover(target, reply, region, held);
  };
  attempt.fail = [&target, is_signed](const HttpReply& reply) {
    fail_as_refused(target.name, reply, is_signed);
  };
  return attempt;
}

bool S3Client::recover(const Target& target, const HttpReply& reply, const std::string& region,
                       const CredentialSource::Pointer& held) {
  const XmlElement error = read_xml(reply.error_body);
  const std::string code = error_code_of(error);
  const std::string true_region = first_of({reply.bucket_region, error["Region"]});
  if (is_region(true_region) && true_region != region) {
    const std::lock_guard lock(RemoteLock::mutex());
    regions_[target.bucket] = true_region;
    return true;
  }
  return blames_credentials(code) && credentials_.renew(held);
}

}  // namespace headrace::detail
