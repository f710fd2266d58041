// Replies that a real server gives only by accident. tests/cli/test_object_storage.py has a real
// one.

#include <fstream>

#include <fmt/format.h>
#include <signal.h>

#include "src/system/files/folder.h"
#include "src/system/remote/s3_client.h"
#include "src/system/remote/signature.h"
#include "src/system/threads/cancellation.h"
#include "tests/src/system/remote/server.h"
#include "tests/support/errors.h"
#include "tests/support/waiting.h"

namespace headrace::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::Not;
using ::testing::StartsWith;

Reply s3_error(int status, const std::string& code, const std::string& more = "") {
  return {status, {}, fmt::format("<Error><Code>{}</Code>{}</Error>", code, more)};
}

Reply s3_listing(const std::string& inside) {
  return {.body = "<ListBucketResult>" + inside + "</ListBucketResult>"};
}

std::string listed_key(const std::string& key, int size = 1) {
  return fmt::format("<Contents><Key>{}</Key><ETag>&quot;e&quot;</ETag><Size>{}</Size></Contents>",
                     key, size);
}

std::string listed_prefix(const std::string& prefix) {
  return "<CommonPrefixes><Prefix>" + prefix + "</Prefix></CommonPrefixes>";
}

std::string more_after(const std::string& token) {
  return "<IsTruncated>true</IsTruncated><NextContinuationToken>" + token +
         "</NextContinuationToken>";
}

class S3 : public RemoteTest {
 protected:
  S3() { set_variable("AWS_ENDPOINT_URL", server.url("/")); }

  void set_keys() {
    set_variable("AWS_ACCESS_KEY_ID", "FROM_ENVIRONMENT");
    set_variable("AWS_SECRET_ACCESS_KEY", "hush-secret");
    set_variable("AWS_SESSION_TOKEN", "hush-token\r\n");
  }

  void answer(const Reply& to_get, const Reply& to_list) {
    server.answer_with([=](const Request& request) {
      return request.target.find("list-type=2") == std::string::npos ? to_get : to_list;
    });
  }

  /// The access key and the region of a request, as in "KEY us-east-1".
  static std::string signer_of(const Request& request) {
    const std::string header = request["authorization"];
    if (header.empty()) return "nobody";
    const std::size_t key = header.find('=') + 1;
    const std::size_t day = header.find('/');
    return header.substr(key, day - key) + " " +
           header.substr(day + 10, header.find("/s3/") - day - 10);
  }

  std::string signer(const std::shared_ptr<const Storage>& storage) const {
    storage->open("s3://bucket/key");
    return signer_of(server.requests().back());
  }

  std::string signer(const RemoteOptions& options = {}) const {
    return signer(remote_storage(options));
  }

  /// Makes a script the default profile's credential_process.
  void set_process(const std::string& script) const {
    const std::string path = home.write("get keys.sh", script);
    home.write(".aws/config", "[default]\ncredential_process = sh \"" + path + "\" hush\n");
  }

  static std::vector<std::string> names_in(const std::string& folder) {
    std::vector<std::string> names;
    for (const FolderEntry& entry : remote_storage()->list(folder)) {
      const std::string etag = entry.version.substr(0, entry.version.find(' '));
      names.push_back(entry.name + (entry.is_folder ? "/" : " " + etag));
    }
    return names;
  }

  Server server{[](const Request& request) { return file_reply(request, "text"); }};
};

TEST(S3Signature, EqualsTheExampleInAmazonsManual) {
  const std::vector<std::string> headers = detail::signed_headers(
      detail::split_url("https://examplebucket.s3.amazonaws.com/?max-keys=2&prefix=J"),
      {"AKIAIOSFODNN7EXAMPLE", "wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY"}, "us-east-1",
      std::chrono::sys_days(std::chrono::year(2013) / 5 / 24));
  EXPECT_THAT(headers.back(),
              HasSubstr("34b48302e7b5fa45bde8084f4b7868a86f0a534bc59db6670ed5711ef69dc6f7"));
}

TEST(S3Address, HasTheBucketInAmazonsHostWhereItsCertificateAllows) {
  const auto address = [](const std::string& bucket, const std::string& region) {
    return detail::S3Client::address({}, region, {"", bucket, "/k", ""}).with_secrets();
  };
  EXPECT_EQ(address("my-data", "eu-west-1"), "https://my-data.s3.eu-west-1.amazonaws.com/k");
  EXPECT_EQ(address("my.data", "eu-west-1"), "https://s3.eu-west-1.amazonaws.com/my.data/k");
  EXPECT_EQ(address("Old", "cn-north-1"), "https://s3.cn-north-1.amazonaws.com.cn/Old/k");
}

TEST_F(S3, EveryByteOfAKeyIsSentAsItIs) {
  remote_storage()->open("s3://bucket/a b//../=+%41?#é~");
  EXPECT_EQ(server.requests()[0].target, "/bucket/a%20b//../%3D%2B%2541%3F%23%C3%A9~");
  EXPECT_ERROR(UsageError, "s3://BUCKET/KEY", remote_storage()->open("s3://host?/key"));
}

TEST_F(S3, TakesCredentialsAndRegionInTheOrderOfAmazonsTools) {
  EXPECT_EQ(signer(), "nobody");
  home.write(".aws/config",
             "\xEF\xBB\xBF[default]\r\nregion=eu-west-1 # Ireland\r\n; a comment\r\n"
             "[profile  \"at work\"]\n  s3 =\n    region = no\n  Region = ap-south-1\n"
             "aws_access_key_id = IN_CONFIG\naws_secret_access_key = s");
  home.write(".aws/credentials", "[default]\naws_access_key_id = IN_FILE\naws_secret_access_key=s");
  EXPECT_EQ(signer(), "IN_FILE eu-west-1");
  set_variable("AWS_PROFILE", "at work");
  EXPECT_EQ(signer(), "IN_CONFIG ap-south-1");
  set_keys();
  set_variable("AWS_DEFAULT_REGION", "sa-east-1");
  EXPECT_EQ(signer(), "FROM_ENVIRONMENT sa-east-1");
  EXPECT_EQ(server.requests().back()["x-amz-security-token"], "hush-token");
  set_variable("AWS_REGION", "auto");
  EXPECT_EQ(signer({.profile = "default"}), "IN_FILE auto");
  const auto callback = [] { return S3Credentials{"CALLED", "s"}; };
  EXPECT_EQ(signer({.region = "mine", .credentials = callback}), "CALLED mine");
  EXPECT_EQ(signer({.anonymous = true}), "nobody");
  EXPECT_ERROR(IoError, "no AWS profile 'absent'", signer({.profile = "absent"}));
}

TEST_F(S3, TakesTheEndpointInTheOrderOfAmazonsTools) {
  const auto target = [&](const RemoteOptions& options = {}) {
    signer(options);
    return server.requests().back().target;
  };
  set_variable("AWS_ENDPOINT_URL", "");
  const std::string profile = "[default]\nservices = mine\nendpoint_url = " + server.url("/1\n");
  home.write(".aws/config", profile);
  EXPECT_EQ(target(), "/1/bucket/key");
  home.write(".aws/config", profile + "[services mine]\ns3 =\n endpoint_url = " + server.url("/2") +
                                "\nsts =\n endpoint_url = " + server.url("/no"));
  EXPECT_EQ(target(), "/2/bucket/key");
  set_variable("AWS_ENDPOINT_URL", server.url("/3"));
  EXPECT_EQ(target(), "/3/bucket/key");
  set_variable("AWS_ENDPOINT_URL_S3", server.url("/4"));
  EXPECT_EQ(target(), "/4/bucket/key");
  EXPECT_EQ(target({.endpoint = server.url("/5")}), "/5/bucket/key");
  EXPECT_ERROR(UsageError, "must be like https://HOST", target({.endpoint = "127.0.0.1:1"}));
}

TEST_F(S3, AProfileThatNeedsSigningInNamesTheWayOut) {
  home.write(".aws/config",
             "[default]\nrole_arn = r\naws_access_key_id=K\naws_secret_access_key=s");
  EXPECT_ERROR(IoError, "credential_process = aws configure export-credentials", signer());
  EXPECT_TRUE(server.requests().empty());
}

TEST_F(S3, RunsTheCredentialProcessAgainOnlyOnceItsKeysExpire) {
  const auto print = [&](const std::string& key, const std::string& expiration) {
    set_process(fmt::format(R"(echo '{{"Version": 1, "AccessKeyId": "{}", )"
                            R"("SecretAccessKey": "s", "Expiration": "{}"}}')",
                            key, expiration));
  };
  const auto storage = remote_storage();
  print("OLD", "2001-01-01T00:00:00Z");
  EXPECT_EQ(signer(storage), "OLD us-east-1");
  print("NEW", "2200-01-01T00:00:00.123+00:00");
  EXPECT_EQ(signer(storage), "NEW us-east-1");
  print("UNUSED", "soon");
  EXPECT_EQ(signer(storage), "NEW us-east-1");
  EXPECT_ERROR(IoError, "printed an Expiration", signer());
}

TEST_F(S3, AFailedCredentialProcessIsNotQuoted) {
  for (const auto& [script, cause] : std::map<std::string, std::string>{
           {"echo hush; exit 3", "ended with status 3"},
           {"echo '{\"SecretAccessKey\": \"hush'", "did not print JSON"},
           {"exec yes hush", "printed over 1 MiB"}}) {
    set_process(script);
    EXPECT_THAT(failure_of([&] { signer(); }),
                AllOf(StartsWith("fatal"), HasSubstr(cause), Not(HasSubstr("hush"))));
  }
}

TEST_F(S3, CancellingKillsTheCredentialProcess) {
  set_process("echo $$ > ~/process; exec sleep 600");
  const auto storage = remote_storage();
  const auto wait = [&](const std::stop_token& stop) {
    const detail::CurrentStop current(stop);
    EXPECT_THROW(signer(storage), Cancelled);
  };
  std::jthread running(wait);
  pid_t process = 0;
  ASSERT_TRUE(eventually([&] { return !!(std::ifstream(home / "process") >> process); }));
  {
    const std::jthread waiting_for_the_first(wait);
    linger();
  }
  running = {};
  EXPECT_EQ(kill(process, 0), -1);
}

TEST_F(S3, RenewsCredentialsBeforeTheyExpireAndOutlastsAFailureToDoSo) {
  int calls = 0;
  const auto callback = [&] {
    if (++calls == 2) throw IoError("the service is down");
    const auto life = std::chrono::seconds(calls == 1 ? 1 : 3600);
    return S3Credentials{std::to_string(calls), "s", "", std::chrono::system_clock::now() + life};
  };
  const auto storage = remote_storage({.credentials = callback});
  const auto is_renewed = [&] {
    linger();
    return signer(storage) == "3 us-east-1";
  };
  EXPECT_TRUE(eventually(is_renewed));
  EXPECT_TRUE(is_renewed());
}

TEST_F(S3, AnExpiredTokenIsReplacedFromTheFile) {
  const auto write_key = [&](const std::string& key) {
    home.write(".aws/credentials", "[default]\naws_secret_access_key=s\naws_access_key_id=" + key);
  };
  write_key("OLD");
  const auto storage = remote_storage({.attempts = 1});
  signer(storage);
  server.answer_with([](const Request& request) {
    const bool is_old = signer_of(request).starts_with("OLD");
    return is_old ? s3_error(400, "ExpiredToken") : file_reply(request, "text");
  });
  EXPECT_ERROR(IoError, "the credentials are wrong or have expired", signer(storage));
  write_key("NEW");
  EXPECT_EQ(signer(storage), "NEW us-east-1");
}

TEST_F(S3, ABucketsRegionIsLearnedOnce) {
  set_keys();
  for (const Reply& elsewhere :
       {Reply{301, {{"x-amz-bucket-region", "eu-north-1"}}},
        s3_error(400, "AuthorizationHeaderMalformed", "<Region>eu-north-1</Region>")}) {
    server.answer_with([=](const Request& request) {
      return signer_of(request).ends_with("eu-north-1") ? file_reply(request, "text") : elsewhere;
    });
    const std::size_t earlier = server.requests().size();
    const auto storage = remote_storage();
    signer(storage);
    signer(storage);
    EXPECT_EQ(server.requests().size(), earlier + 3);
  }
  answer({301, {{"x-amz-bucket-region", "other.host/"}}}, {});
  EXPECT_ERROR(IoError, "HTTP 301", signer());
  EXPECT_EQ(signer_of(server.requests().back()), "FROM_ENVIRONMENT us-east-1");
}

TEST_F(S3, ARedirectGetsNoSignatureAndNoToken) {
  set_keys();
  Server other([](const Request& request) { return file_reply(request, "text"); });
  answer({307, {{"Location", other.url("/moved")}}}, {});
  EXPECT_EQ(read_part(*remote_storage()->open("s3://bucket/key"), 0, 4), "text");
  const Request moved = other.requests().at(0);
  EXPECT_EQ(moved["authorization"] + moved["x-amz-security-token"], "");
  other.answer_with([](const Request&) { return s3_error(403, "AccessDenied"); });
  EXPECT_THAT(failure_of([&] { signer(); }), AllOf(StartsWith("fatal"), HasSubstr("redirects")));
}

TEST_F(S3, OnlyFaultsOfOneObjectMayBeSkipped) {
  answer(s3_error(403, "AccessDenied"), {});
  EXPECT_THAT(failure_of([&] { signer(); }),
              AllOf(StartsWith("fatal"), HasSubstr("a role or SSO comes through")));
  set_keys();
  for (const auto& [status, code, kind] : std::vector<std::tuple<int, std::string, std::string>>{
           {404, "NoSuchKey", "lasting"},
           {403, "AccessDenied", "lasting"},
           {404, "NoSuchBucket", "fatal"},
           {403, "InvalidAccessKeyId", "fatal"},
           {403, "SignatureDoesNotMatch", "fatal"},
           {403, "RequestTimeTooSkewed", "fatal"},
           {404, "", "fatal"}}) {
    answer(s3_error(status, code, "<Message>hush-token</Message>"), {});
    EXPECT_THAT(failure_of([&] { signer(); }), AllOf(StartsWith(kind + ": s3://bucket/key"),
                                                     HasSubstr(code), Not(HasSubstr("hush"))));
  }
}

TEST_F(S3, DescribesWhateverThePolicyAllows) {
  set_keys();
  const auto kind = [&](const Reply& to_get, const Reply& to_list) -> std::string {
    answer(to_get, to_list);
    const std::optional<FileInfo> info = remote_storage()->describe("s3://bucket/a");
    return !info ? "none" : info->kind == FileInfo::Kind::file ? "file" : "folder";
  };
  const Reply missing = s3_error(404, "NoSuchKey");
  const Reply denied = s3_error(403, "AccessDenied");
  const Reply filled = s3_listing(listed_key("a/b"));
  EXPECT_EQ(kind({.body = "text"}, denied), "file");
  EXPECT_EQ(server.requests().size(), 1);
  EXPECT_EQ(kind({}, denied), "file");
  EXPECT_EQ(kind({}, filled), "folder");
  EXPECT_EQ(kind(missing, filled), "folder");
  EXPECT_EQ(kind(denied, filled), "folder");
  EXPECT_EQ(kind(missing, s3_listing("")), "none");
  EXPECT_EQ(kind(missing, denied), "none");
  EXPECT_THAT(failure_of([&] { kind(denied, denied); }), StartsWith("lasting"));
}

TEST_F(S3, ListsEveryPageAndNoFolderMarker) {
  server.answer_with([](const Request& request) {
    const std::string encoded = "<EncodingType>url</EncodingType>";
    if (request.target.starts_with("/bucket?continuation-token=t%2B%3D&")) {
      return s3_listing(more_after("last"));
    }
    if (request.target.starts_with("/bucket?continuation-token=last&")) {
      return s3_listing(listed_prefix("a/cat/") + listed_key("a/cat_$folder$", 0) +
                        listed_key("a/x+%41&amp;") + listed_key("a/empty", 0));
    }
    Reply first = s3_listing(listed_key("a/", 0) + listed_key("a/b+c%2B%C3%A9") +
                             listed_key("a/cat", 0) + more_after("t+=") + encoded);
    if (request.number == 0) first.cut_after = 50;
    return first;
  });
  EXPECT_THAT(names_in("s3://bucket/a"), ElementsAre("b c+é e", "cat/", "x+%41& e", "empty e"));
  const detail::EnoughEntries enough{2};
  const detail::Current<const detail::EnoughEntries> current(enough);
  EXPECT_THAT(names_in("s3://bucket/a"), ElementsAre("b c+é e", "cat e"));
}

TEST_F(S3, AVersionIsTheSameHoweverItIsLearnedAndDiffersBetweenEndpoints) {
  answer({200, {{"ETag", "\"e\""}}, "text"}, s3_listing(listed_key("a")));
  const auto storage = remote_storage();
  const std::string version = storage->open("s3://bucket/a")->version();
  EXPECT_EQ(storage->describe("s3://bucket/a")->version, version);
  EXPECT_EQ(storage->list("s3://bucket").at(0).version, version);
  const auto other = remote_storage({.endpoint = server.url("/other")});
  EXPECT_NE(other->open("s3://bucket/a")->version(), version);
}

TEST_F(S3, AListingThatCannotBeWholeIsAnError) {
  const auto failure = [&](const Reply& reply) {
    answer({}, reply);
    return failure_of([] { names_in("s3://bucket/a"); });
  };
  EXPECT_THAT(failure(s3_listing("")), AllOf(StartsWith("lasting"), HasSubstr("no object has")));
  EXPECT_THAT(failure(s3_listing(more_after("same"))), HasSubstr("the pages repeat"));
  EXPECT_THAT(failure(s3_listing(more_after(""))), HasSubstr("cut the listing short"));
  EXPECT_THAT(failure(s3_listing(listed_key("b"))), HasSubstr("not directly in it"));
  EXPECT_THAT(failure(s3_listing(listed_prefix("a//"))), HasSubstr("with all its slashes"));
  EXPECT_THAT(failure({.body = "<html>Sign in</html>"}), HasSubstr("does not answer as S3"));
  EXPECT_THAT(failure(s3_listing("<Contents>")), HasSubstr("does not answer as S3"));
  answer({}, s3_listing(listed_key("a//b")));
  EXPECT_THAT(names_in("s3://bucket/a//"), ElementsAre("b e"));
}

}  // namespace
}  // namespace headrace::testing
