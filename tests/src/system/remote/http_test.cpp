#include <future>
#include <random>

#include <sys/resource.h>
#include <sys/wait.h>

#include "headrace/datasets.h"
#include "headrace/interruption.h"
#include "src/base/core/faults.h"
#include "src/system/remote/connections.h"
#include "src/system/remote/location.h"
#include "src/system/threads/cancellation.h"
#include "tests/src/system/remote/server.h"
#include "tests/support/errors.h"
#include "tests/support/waiting.h"

namespace headrace::testing {
namespace {

using ::testing::AllOf;
using ::testing::Not;
using ::testing::StartsWith;

class Http : public RemoteTest {
 protected:
  std::unique_ptr<ByteSource> open_file() const { return storage->open(server.url("/file")); }

  std::string failure_to_open() const {
    return failure_of([&] { open_file(); });
  }

  void expect_part(const ByteSource& file, std::size_t offset, std::size_t count) const {
    EXPECT_TRUE(read_part(file, offset, count) == content.substr(offset, count)) << offset;
  }

  /// Has the server send the file, after `change` has been at the reply.
  void tamper(const std::function<void(const Request&, Reply&)>& change) {
    server.answer_with([this, change](const Request& request) {
      Reply reply = file_reply(request, content);
      change(request, reply);
      return reply;
    });
  }

  void answer(const Reply& reply) {
    server.answer_with([reply](const Request&) { return reply; });
  }

  const std::string content = varied_bytes(100'000);
  Server server{[this](const Request& request) { return file_reply(request, content); }};
  std::shared_ptr<const Storage> storage = remote_storage({.attempts = 3});
};

TEST_F(Http, ReadsAnyRangeOverOneConnection) {
  const auto file = open_file();
  EXPECT_EQ(file->size(), content.size());
  EXPECT_EQ(file->version(), "one");
  std::minstd_rand draw(1);  // NOLINT(bugprone-random-generator-seed)
  for (int round = 0; round < 50; ++round) {
    const std::size_t offset = draw() % content.size();
    expect_part(*file, offset, draw() % (content.size() - offset + 1));
  }
  expect_part(*file, 0, content.size());
  std::jthread([&] { expect_part(*open_file(), 99'999, 1); }).join();
  EXPECT_EQ(server.connections(), 1);
  EXPECT_EQ(failure_of([&] { read_part(*file, 99'999, 2); }),
            "lasting: " + server.url("/file") + ": cannot read: it ends before byte 100001");
}

TEST_F(Http, OneRequestOpensAFileWholeAndOnlyWhatIsHeldIsReadWithoutWaiting) {
  std::string bytes(content.size(), 0);
  const auto buffer = std::as_writable_bytes(std::span(bytes));
  EXPECT_TRUE(storage->open_whole(server.url("/file"))->try_read(0, buffer));
  EXPECT_TRUE(bytes == content);
  EXPECT_EQ(storage->try_open(server.url("/file")), nullptr);
  EXPECT_EQ(server.requests().size(), 1);
  EXPECT_FALSE(open_file()->try_read(0, buffer));
  EXPECT_EQ(server.requests().size(), 2);
}

TEST_F(Http, AnEmptyFileHasNoRangeAndStillOpens) {
  server.answer_with([](const Request& request) { return file_reply(request, ""); });
  EXPECT_EQ(open_file()->size(), 0);
  EXPECT_EQ(open_file()->version(), "one");
}

TEST_F(Http, DescribesFilesAndFoldersButCannotList) {
  tamper([](const Request& request, Reply& reply) {
    if (request.target == "/absent") reply = {404};
    if (request.target == "/pets") reply = {301, {{"Location", "/pets/"}}};
  });
  const FileInfo info = storage->describe(server.url("/file")).value();
  EXPECT_EQ(info.kind, FileInfo::Kind::file);
  EXPECT_EQ(info.size, content.size());
  EXPECT_EQ(info.version, "one");
  EXPECT_FALSE(storage->describe(server.url("/absent")));
  EXPECT_EQ(storage->describe(server.url("/pets"))->kind, FileInfo::Kind::folder);
  EXPECT_ERROR(IoError, "HTTP has no listing", storage->list(server.url("/pets")));
}

TEST_F(Http, EscapesWhatWasTypedAndKeepsWhatWasEscaped) {
  storage->open(server.url("/a b/ü%20+=.zip?x=a%2Fb&y#part"));
  EXPECT_EQ(server.requests()[0].target, "/a%20b/%C3%BC%20+=.zip?x=a%2Fb&y");
}

TEST_F(Http, OnlyAMissingOrForbiddenFileMayBeSkipped) {
  for (const auto& [status, kind] : std::map<int, std::string>{
           {404, "lasting"}, {403, "lasting"}, {401, "fatal"}, {400, "fatal"}, {204, "fatal"}}) {
    answer({status});
    EXPECT_THAT(failure_to_open(), AllOf(StartsWith(kind), HasSubstr(std::to_string(status))));
  }
  EXPECT_EQ(server.requests().size(), 5);
  answer({403});
  EXPECT_THAT(failure_of([&] { storage->open(server.url("/file?sig=hush")); }),
              AllOf(StartsWith("fatal"), HasSubstr("may have expired"), Not(HasSubstr("hush"))));
}

TEST_F(Http, ThrottlingIsWaitedOutForTheAttemptsAllowed) {
  tamper([](const Request& request, Reply& reply) {
    if (request.number < 2) reply = {request.number == 0 ? 429 : 503};
  });
  expect_part(*open_file(), 0, 10);
  answer({503});
  EXPECT_THAT(failure_to_open(),
              AllOf(StartsWith("fatal"), HasSubstr("in 3 attempts: the server is too busy")));
  EXPECT_EQ(server.requests().size(), 6);
}

TEST_F(Http, ARefusedConnectionIsNamed) {
  EXPECT_ERROR(IoError, "Connection refused",
               remote_storage({.attempts = 1})->open("http://127.0.0.1:1/file"));
}

TEST_F(Http, CutAndShortRepliesAreResumedWhereTheyEnded) {
  const auto file = open_file();
  tamper([](const Request&, Reply& reply) { reply.cut_after = 9'000; });
  expect_part(*file, 5'000, 90'000);
  EXPECT_EQ(server.requests().size(), 11);
  EXPECT_EQ(server.requests().back()["range"], "bytes=86000-94999");
  tamper([](const Request&, Reply& reply) { reply.body = reply.body.substr(0, 9'000); });
  expect_part(*file, 5'000, 90'000);
  tamper([](const Request&, Reply& reply) { reply.cut_after = 0; });
  EXPECT_ERROR(IoError, "in 3 attempts", read_part(*file, 5'000, 10));
}

TEST_F(Http, AStalledReplyIsResumed) {
  tamper([](const Request& request, Reply& reply) {
    reply.stalls = true;
    if (request.number == 0) reply.cut_after = 100;
  });
  expect_part(*remote_storage({.stall_seconds = 0.2})->open_whole(server.url("/file")), 0, 100'000);
  EXPECT_THAT(server.requests().back()["range"], StartsWith("bytes=100-"));
}

TEST_F(Http, AnotherPartThanWasAskedForIsRefused) {
  const auto file = open_file();
  for (const char* range : {"bytes 5001-5010/100000", "bytes", "", "bytes -1-5/x"}) {
    tamper([=](const Request&, Reply& reply) { reply.headers["Content-Range"] = range; });
    EXPECT_ERROR(IoError, "another part", read_part(*file, 5'000, 10));
  }
}

TEST_F(Http, AServerThatIgnoresRangesSendsTheFileOnce) {
  answer({200, {{"Last-Modified", "Monday"}}, content});
  for (std::size_t offset = 90'000; offset > 0; offset -= 10'000) {
    expect_part(*open_file(), offset, 10'000);
  }
  const auto is_for_all = [](const Request& request) { return request["range"].empty(); };
  EXPECT_EQ(std::ranges::count_if(server.requests(), is_for_all), 1);
  EXPECT_EQ(server.requests().size(), 10);

  const std::string other(100'000, 'x');
  answer({200, {{"Last-Modified", "Tuesday"}}, other});
  EXPECT_EQ(read_part(*open_file(), 50'000, 3), "xxx");
}

TEST_F(Http, AServerMayStartToIgnoreRangesAndCutItsReplies) {
  const auto file = open_file();
  tamper([&](const Request& request, Reply& reply) {
    reply = {200, {{"ETag", "\"one\""}}, content};
    if (request.number == 2) reply.cut_after = 30'000;
  });
  expect_part(*file, 20'000, 70'000);
  expect_part(*file, 95'000, 5'000);
  EXPECT_EQ(server.requests().size(), 4);
}

TEST_F(Http, AFileOfUntoldSizeIsReadToItsEnd) {
  tamper([&](const Request& request, Reply& reply) {
    reply = {.body = content, .is_chunked = true};
    if (request.number == 1) reply.cut_after = 30'000;
  });
  for (const auto& file : {open_file(), storage->open_whole(server.url("/file"))}) {
    EXPECT_EQ(file->size(), content.size());
    expect_part(*file, 0, content.size());
  }
}

TEST_F(Http, ADownloadWithoutATemporaryFolderSaysWhatToSet) {
  answer({.body = content});
  set_variable("TMPDIR", home / "absent");
  EXPECT_ERROR(IoError, "set TMPDIR", read_part(*open_file(), 50'000, 1));
}

TEST_F(Http, CompressionByTheServerIsRefusedButAGzipFileIsItsOwnBytes) {
  tamper([](const Request&, Reply& reply) { reply.headers["Content-Encoding"] = "GZIP"; });
  EXPECT_THAT(failure_to_open(), HasSubstr("without a Content-Encoding"));
  EXPECT_EQ(server.requests()[0]["accept-encoding"], "identity");
  expect_part(*storage->open(server.url("/rows.csv.gz")), 10, 50'000);
}

TEST_F(Http, AFileThatIsReplacedIsNeverMixedWithTheOldOne) {
  const auto expect_noticed = [&](const Reply& before, const Server::Handler& after) {
    tamper([=](const Request&, Reply& reply) {
      reply.headers.erase("ETag");
      reply.headers.insert(before.headers.begin(), before.headers.end());
    });
    const auto file = open_file();
    expect_part(*file, 50'000, 10);
    server.answer_with(after);
    EXPECT_THAT(failure_of([&] { read_part(*file, 50'000, 10); }),
                AllOf(StartsWith("fatal"), HasSubstr("has been written to since")));
    return server.requests().back()["if-match"];
  };
  const Reply strong{.headers = {{"ETag", "\"one\""}}};
  const Reply weak{.headers = {{"ETag", "W/\"one\""}}};
  const auto retagged = [&](const Request& asked) { return file_reply(asked, content, "\"two\""); };
  EXPECT_EQ(expect_noticed(strong, [](const Request&) { return Reply{412}; }), "\"one\"");
  EXPECT_EQ(expect_noticed(strong, retagged), "\"one\"");
  EXPECT_EQ(expect_noticed(weak, retagged), "");
  expect_noticed({}, [&](const Request& asked) { return file_reply(asked, content + "x", ""); });
  expect_noticed({}, [&](const Request& asked) { return file_reply(asked, "short", ""); });
  expect_noticed({.headers = {{"Last-Modified", "Monday"}}}, [&](const Request& asked) {
    Reply reply = file_reply(asked, content, "");
    reply.headers["Last-Modified"] = "Tuesday";
    return reply;
  });
}

TEST_F(Http, APasswordFollowsARedirectOnlyOnItsOwnHost) {
  Server first([&](const Request& request) {
    const bool is_first = request.target.starts_with("/start");
    return Reply{302, {{"Location", is_first ? "/next" : server.url("/file")}}};
  });
  const std::string url = first.url("/start?token=hush").insert(7, "me:p%40ss@");
  expect_part(*storage->open(url), 50'000, 100);
  for (const Request& request : first.requests()) {
    EXPECT_EQ(request["authorization"], "Basic bWU6cEBzcw==");
  }
  ASSERT_EQ(server.requests().size(), 2);
  for (const Request& request : server.requests()) {
    EXPECT_EQ(request.target, "/file");
    EXPECT_EQ(request["authorization"] + request["referer"], "");
  }
}

TEST_F(Http, RedirectsToOtherProtocolsAndInCirclesAreRefused) {
  answer({302, {{"Location", "file://" + home.write("local", "text").native()}}});
  EXPECT_THAT(failure_to_open(), HasSubstr("other than http or https"));
  answer({302, {{"Location", "/file"}}});
  EXPECT_THAT(failure_to_open(), HasSubstr("redirects over 10 times"));
}

TEST_F(Http, AStallAndTheServersRetryAfterCanBeCancelled) {
  const Reply stall{.body = content, .cut_after = 1, .stalls = true};
  for (const Reply& reply : {stall, Reply{503, {{"Retry-After", "60"}}}}) {
    answer(reply);
    const std::size_t earlier = server.requests().size();
    std::jthread reading([&](const std::stop_token& stop) {
      const detail::CurrentStop current(stop);
      EXPECT_THROW(open_file(), Cancelled);
    });
    ASSERT_TRUE(eventually([&] { return server.requests().size() > earlier; }));
    // Longer than the first pause would be without the header.
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
    reading = {};
    EXPECT_EQ(server.requests().size(), earlier + 1);
  }
  answer(stall);
  const InterruptionCheck check([] { throw std::domain_error("interrupted"); });
  EXPECT_THROW(open_file(), std::domain_error);
}

TEST_F(Http, ConnectionsTakeAtMostHalfOfTheDescriptors) {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  const rlimit low{120, limit.rlim_max};
  setrlimit(RLIMIT_NOFILE, &low);
  std::vector<detail::BorrowedConnection> borrowed(20);
  for (auto& connection : borrowed) connection = detail::borrow_connection("http://127.0.0.1:1");
  auto opening = std::async(std::launch::async, [&] { return open_file(); });
  linger();
  EXPECT_EQ(server.connections(), 0);
  borrowed.pop_back();
  std::vector<std::unique_ptr<ByteSource>> files;
  files.push_back(opening.get());
  while (files.size() < 200) files.push_back(open_file());
  EXPECT_EQ(server.connections(), 1);
  setrlimit(RLIMIT_NOFILE, &limit);
}

TEST_F(Http, ManyThreadsReadOneFile) {
  const auto file = open_file();
  std::vector<std::jthread> threads;
  threads.reserve(16);
  for (std::size_t thread = 0; thread < 16; ++thread) {
    threads.emplace_back([&, thread] {
      for (std::size_t part = 1; part < 10; ++part) expect_part(*file, part * 9'000 + thread, 999);
    });
  }
  threads.clear();
  EXPECT_LE(server.connections(), 16);
}

TEST_F(Http, TheChildOfAForkMakesConnectionsOfItsOwn) {
  const auto file = open_file();
  const pid_t child = fork();
  if (child == 0) _exit(read_part(*file, 50'000, 99) == content.substr(50'000, 99) ? 0 : 1);
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  expect_part(*file, 60'000, 99);
  EXPECT_EQ(server.connections(), 2);
}

TEST_F(Http, ALocationShowsNoSecretsAndItsStoragePutsThemBack) {
  const std::string url = server.url("/shard-{0..1}.tar?token=hush#top").insert(7, "me:pw@");
  for (const auto& given : {storage, remote_storage()}) {
    const detail::Location first = detail::locate(url, given);
    EXPECT_EQ(first.path.native(), server.url("/shard-{0..1}.tar"));
    const detail::Location again = detail::locate(first.path, first.storage);
    EXPECT_EQ(again.storage, first.storage);
    expect_part(*again.storage->open(server.url("/shard-1.tar")), 50'000, 10);
    EXPECT_EQ(server.requests().back().target, "/shard-1.tar?token=hush");
    EXPECT_EQ(server.requests().back()["authorization"], "Basic bWU6cHc=");

    const Server other([](const Request& request) { return file_reply(request, "text"); });
    again.storage->open(other.url("/file"));
    EXPECT_EQ(other.requests()[0].target + other.requests()[0]["authorization"], "/file");
  }
}

TEST_F(Http, FilesThatDifferInTheirQueryAloneDifferInVersionButForASignature) {
  const auto version = [&](const std::string& query) {
    const detail::Location found = detail::locate(server.url("/get" + query), storage);
    std::string opened = found.storage->open(found.path)->version();
    EXPECT_EQ(found.storage->describe(found.path)->version, opened);
    return opened;
  };
  EXPECT_NE(version("?id=1"), version("?id=2"));
  EXPECT_EQ(version("?id=1&X-Amz-Signature=a"), version("?X-Amz-Signature=b&id=1"));
}

TEST(Locate, KeepsSecretsOutOfTheErrorsOfTheUsersStorage) {
  struct Talkative : Storage {
    std::unique_ptr<ByteSource> open(const std::filesystem::path& path) const override {
      throw detail::LastingIoError(path.native() + " is missing");
    }
  };
  const auto found = detail::locate("https://me:pw@host/a?key=1", std::make_shared<Talkative>());
  EXPECT_EQ(failure_of([&] { found.storage->open(found.path); }),
            "lasting: https://host/a is missing");
}

TEST(Locate, LeavesKeysAndOtherSchemesAsTheyAre) {
  for (const char* path : {"s3://b/a?b#c//../d", "abfs://box@account/a", "hf://x/y@main/*?"}) {
    EXPECT_EQ(detail::locate(path, local_storage()).path.native(), path);
  }
  EXPECT_EQ(detail::locate("S3://b/Key", local_storage()).path.native(), "s3://b/Key");
}

TEST(Locate, RefusesWhatItCannotReadWithoutRepeatingAPassword) {
  EXPECT_ERROR(UsageError, "fsspec", open("gs://bucket/a"));
  for (const char* url : {"s3://id:hush@b/a", "s3://id:hush/x@b/a", "https://me:hush/x@host/a",
                          "ftp://me:hush@host/a", "http:///hush"}) {
    EXPECT_THAT(message_of<UsageError>([&] { open(url); }), Not(HasSubstr("hush")));
  }
}

TEST(RemoteStorage, ChecksItsOptions) {
  EXPECT_ERROR(UsageError, "stall_seconds", remote_storage({.stall_seconds = 0}));
  EXPECT_ERROR(UsageError, "attempts", remote_storage({.attempts = 0}));
  EXPECT_ERROR(UsageError, "reads only s3://", remote_storage()->open("local/file"));
}

}  // namespace
}  // namespace headrace::testing
