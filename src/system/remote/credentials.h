#pragma once

#include <chrono>
#include <memory>

#include "headrace/remote.h"
#include "src/system/remote/aws_settings.h"
#include "src/system/remote/lazy_value.h"

namespace headrace::detail {

/// How to give credentials, for the end of an error.
inline constexpr std::string_view credentials_advice =
    "set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE; a role or SSO comes through "
    "a profile's credential_process, a credentials callback or fsspec";

/// Finds credentials and keeps them fresh. It never asks a metadata address.
class CredentialSource {
 public:
  struct Held {
    /// With no key if requests go unsigned.
    S3Credentials credentials;
    std::chrono::system_clock::time_point renew_at;
  };
  using Pointer = std::shared_ptr<const Held>;

  /// Both must outlive it.
  CredentialSource(const RemoteOptions& options, const Settings& environment)
      : options_(options), environment_(environment) {}

  /// Shortly before they expire, one caller renews them while the others go on with the old ones.
  Pointer current();

  /// For credentials that a server has refused. Returns whether there are others now.
  bool renew(const Pointer& refused);

 private:
  S3Credentials find() const;
  Pointer find_and_hold() const;

  const RemoteOptions& options_;
  const Settings& environment_;
  LazyValue<Held> held_;
};

}  // namespace headrace::detail
