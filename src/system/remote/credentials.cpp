#include "src/system/remote/credentials.h"

#include <algorithm>

#include "src/base/core/fail.h"
#include "src/system/remote/credential_process.h"

namespace headrace::detail {
namespace {

using WallClock = std::chrono::system_clock;

/// Five minutes before they expire, or half way there if that is later.
WallClock::time_point renewal_time(const S3Credentials& credentials) {
  if (!credentials.expires_at) return WallClock::time_point::max();
  const WallClock::time_point now = WallClock::now();
  if (*credentials.expires_at <= now) return now;
  const WallClock::duration left = *credentials.expires_at - now;
  return *credentials.expires_at - std::min<WallClock::duration>(left / 2, std::chrono::minutes(5));
}

void check_credentials(const S3Credentials& credentials) {
  if (credentials.access_key_id.empty() != credentials.secret_access_key.empty()) {
    fail<IoError>("the AWS credentials need both an access key id and a secret access key");
  }
  // These two go into headers.
  const auto is_control = [](unsigned char unit) { return unit < ' '; };
  if (std::ranges::any_of(credentials.access_key_id + credentials.session_token, is_control)) {
    fail<IoError>("the AWS credentials hold a line break or another control character");
  }
}

S3Credentials credentials_of_profile(const Settings& profile) {
  const std::string process = profile["credential_process"];
  for (const char* name : {"role_arn", "sso_session", "sso_start_url", "login_session"}) {
    if (profile[name].empty()) continue;
    if (!process.empty()) return run_credential_process(process);
    // Keys beside a role are only for assuming it.
    fail<IoError>(
        "the AWS profile has {}, and Headrace does not sign in by itself; use a profile with "
        "'credential_process = aws configure export-credentials --profile NAME', a credentials "
        "callback or fsspec",
        name);
  }
  const std::string key = profile["aws_access_key_id"];
  if (key.empty() && !process.empty()) return run_credential_process(process);
  return {key, profile["aws_secret_access_key"], profile["aws_session_token"]};
}

}  // namespace

CredentialSource::Pointer CredentialSource::current() {
  Pointer held = held_.peek();
  const WallClock::time_point now = WallClock::now();
  if (held && now < held->renew_at) return held;
  if (!held || now >= *held->credentials.expires_at) {
    return held_.replace(held, [&] { return find_and_hold(); });
  }
  return held_.try_replace(held, [&] {
    try {
      return find_and_hold();
    } catch (const IoError&) {
      // The old ones still work. If the failure lasts until they expire, it is reported then.
      return std::make_shared<const Held>(Held{held->credentials, renewal_time(held->credentials)});
    }
  });
}

bool CredentialSource::renew(const Pointer& refused) {
  const Pointer renewed = held_.replace(refused, [&] { return find_and_hold(); });
  const S3Credentials& before = refused->credentials;
  const S3Credentials& after = renewed->credentials;
  return after.access_key_id != before.access_key_id ||
         after.secret_access_key != before.secret_access_key ||
         after.session_token != before.session_token;
}

S3Credentials CredentialSource::find() const {
  if (options_.anonymous) return {};
  if (options_.credentials) {
    S3Credentials given = options_.credentials();
    if (given.access_key_id.empty())
      fail<IoError>("the credentials callback gave no access key id");
    return given;
  }
  const std::string key = environment_["AWS_ACCESS_KEY_ID"];
  if (!key.empty() && options_.profile.empty()) {
    return {key, environment_["AWS_SECRET_ACCESS_KEY"], environment_["AWS_SESSION_TOKEN"]};
  }
  // The files are read anew each time, since other programs write fresh keys into them.
  return credentials_of_profile(read_aws_profile(environment_, options_.profile));
}

CredentialSource::Pointer CredentialSource::find_and_hold() const {
  const S3Credentials credentials = find();
  check_credentials(credentials);
  return std::make_shared<const Held>(Held{credentials, renewal_time(credentials)});
}

}  // namespace headrace::detail
