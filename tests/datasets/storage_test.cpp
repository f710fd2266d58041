#include "tests/support/storage.h"

#include <atomic>
#include <set>

#include <fmt/format.h>

#include "tests/support/archives.h"
#include "tests/support/errors.h"
#include "tests/support/files.h"
#include "tests/support/memory_storage.h"
#include "tests/support/streams.h"
#include "tests/support/waiting.h"

namespace headrace::testing {
namespace {

using namespace std::string_literals;
using ::testing::Contains;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::Not;
using ::testing::StartsWith;

class StoredData : public ::testing::Test {
 protected:
  static std::string picture(char shade) { return "P5 2 2 255\n" + std::string(4, shade); }

  static ArchivedFiles pets() {
    return {{"cat/1.pgm", picture('a')}, {"cat/2", picture('b')}, {"dog/3.pgm", picture('c')}};
  }

  static std::string shard(char shade) {
    return tar_bytes(
        {{shade + ".pgm"s, picture(shade)}, {shade + ".cls"s, shade == 'a' ? "0" : "1"}});
  }

  void write_each_format(const std::string& bucket = "mem://b") {
    for (const auto& [name, contents] : pets()) folder_.write("folder/train/" + name, contents);
    folder_.write("folder/val/dog/4.pgm", picture('d'));
    folder_.write("pets.zip", zip_bytes(pets()));
    folder_.write("pets.tar", tar_bytes(pets()));
    pack(open(folder_ / "pets.zip"), folder_ / "pets.hrp");
    folder_.write("shards/0.tar", shard('a'));
    folder_.write("shards/1.tar", shard('b'));
    const std::string features = npy_bytes("|u1", "(2, 20)", std::string(40, 'x'));
    const std::string targets = npy_bytes("|u1", "(2,)", "\1\0"s);
    folder_.write("arrays/X_train.npy", features);
    folder_.write("arrays/y_train.npy", targets);
    folder_.write("arrays.npz", zip_bytes({{"x.npy", features}, {"y.npy", targets}}));
    folder_.write("idx/train-images-idx3-ubyte", "\0\0\x08\3\0\0\0\2\0\0\0\1\0\0\0\1ab"s);
    folder_.write("idx/train-labels-idx1-ubyte", "\0\0\x08\1\0\0\0\2\1\0"s);
    folder_.write("cifar/cifar-10-batches-bin/test_batch.bin", std::string(2 * 3073UL, '\3'));
    folder_.write("cifar/cifar-10-batches-bin/batches.meta.txt", "a\nb\nc\nd\ne\nf\ng\nh\ni\nj\n");
    folder_.write("folder/train.csv", "file,label\ncat/1.pgm,x\ndog/3.pgm,y\n");
    storage_->upload(folder_.path(), bucket);
  }

  void expect_as_local(const std::string& name) {
    const Dataset local = open(folder_ / name);
    const Dataset stored = open("mem://b/" + name, options_);
    EXPECT_EQ(stored.schema(), local.schema()) << name;
    EXPECT_TRUE(stored.schema().contains("targets")) << name;
    EXPECT_EQ(account(stored).format, account(local).format) << name;
    EXPECT_EQ(load_all(stored), load_all(local)) << name;
  }

  std::vector<std::string> requests_to_open(const std::string& path) {
    storage_->take_requests();
    open(path, options_);
    return storage_->take_requests();
  }

  void put_classes(int count) {
    for (int i = 0; i < count; ++i) {
      storage_->put(fmt::format("mem://b/train/kind{}x/{}.pgm", 100 + i, i), picture('a'));
    }
  }

  TempFolder folder_;
  std::shared_ptr<MemoryStorage> storage_ = std::make_shared<MemoryStorage>();
  OpenOptions options_{.storage = storage_};
};

TEST_F(StoredData, IsWhatTheLocalFilesGiveInEveryFormat) {
  write_each_format();
  for (const char* name :
       {"folder", "folder/", "folder/train.csv", "pets.zip", "pets.tar", "pets.hrp", "shards",
        "shards/{0..1}.tar", "arrays", "arrays/X_train.npy", "arrays.npz", "idx",
        "idx/train-images-idx3-ubyte", "cifar"}) {
    expect_as_local(name);
  }
}

TEST_F(StoredData, FindsTheLabelsBesideItWhereNothingCanBeListed) {
  write_each_format();
  storage_->before_request = [](std::string_view kind, const std::string& path) {
    if (kind == "list") throw IoError(path + ": cannot list");
  };
  expect_as_local("arrays/X_train.npy");
  expect_as_local("idx/train-images-idx3-ubyte");
  expect_as_local("shards/{0..1}.tar");
  EXPECT_ERROR(IoError, "cannot list", open("mem://b/folder", options_));
}

TEST_F(StoredData, IsRecognisedByOneDescriptionAndOneRead) {
  write_each_format();
  EXPECT_THAT(
      requests_to_open("mem://b/pets.hrp"),
      ElementsAre("describe mem://b/pets.hrp", "open mem://b/pets.hrp", "read mem://b/pets.hrp"));
  // Every format has a look at this one.
  storage_->put("mem://b/unknown", std::string(1'000'000, '\1'));
  const std::uint64_t before = storage_->bytes_read();
  EXPECT_ERROR(DataError, "it is no supported data set", open("mem://b/unknown", options_));
  EXPECT_EQ(storage_->take_requests().size(), 3);
  EXPECT_EQ(storage_->bytes_read() - before, 64_KiB);
}

TEST_F(StoredData, GivesALargeCatalogueOrDirectoryInOneRead) {
  ArchivedFiles files;
  for (int i = 0; i < 3000; ++i) files.emplace_back(fmt::format("cat.{}.pgm", i), picture('a'));
  pack(open(folder_.write("pets.zip", zip_bytes(files))), folder_ / "pets.hrp");
  storage_->upload(folder_.path(), "mem://b");
  EXPECT_EQ(requests_to_open("mem://b/pets.hrp").size(), 4);
  EXPECT_EQ(requests_to_open("mem://b/pets.zip").size(), 5);
}

TEST_F(StoredData, HasEachFolderListedOnceAndNoImageTouched) {
  put_classes(40);
  const std::vector<std::string> requests = requests_to_open("mem://b");
  EXPECT_EQ(requests.size(), 1 + 2 + 40);
  EXPECT_THAT(std::vector(requests.begin() + 1, requests.end()), Each(StartsWith("list ")));
}

TEST_F(StoredData, HasItsFoldersListedManyAtATimeAndTheFirstErrorInOrderWins) {
  put_classes(40);
  std::atomic<bool> has_later_failed = false;
  storage_->before_request = [&](std::string_view /*kind*/, const std::string& path) {
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
    if (path.ends_with("kind132x")) has_later_failed = true;
    if (path.ends_with("kind130x")) {
      EXPECT_TRUE(eventually([&] { return has_later_failed.load(); }));
    }
    if (path.ends_with("kind130x") || path.ends_with("kind132x")) throw IoError(path + ": broken");
  };
  EXPECT_ERROR(IoError, "kind130x: broken", open("mem://b", options_));
}

TEST_F(StoredData, CanBeInterruptedWhileItsFoldersAreListed) {
  put_classes(40);
  std::atomic<int> waiting = 0;
  storage_->before_request = [&](std::string_view /*kind*/, const std::string& path) {
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
    if (!path.ends_with("kind130x")) return;
    ++waiting;
    EXPECT_TRUE(eventually([] { return current_stop_token().stop_requested(); }));
    throw Cancelled("no longer wanted");
  };
  const InterruptionCheck check([&] {
    if (waiting > 0) throw std::domain_error("Ctrl-C");
  });
  EXPECT_ERROR(std::domain_error, "Ctrl-C", open("mem://b", options_));
}

TEST_F(StoredData, IsAskedForWithItsSecretsAndNamedWithoutThem) {
  write_each_format("http://b");
  storage_->put("http://b/shards/2.tar", "no archive");
  for (const char* name : {"pets.zip", "folder", "shards/{0..1}.tar", "arrays/X_train.npy"}) {
    storage_->take_requests();
    const Dataset data = open("http://b/"s + name + "?token=hush", options_);
    EXPECT_EQ(load_all(data), load_all(open(folder_ / name)));
    EXPECT_THAT(storage_->take_requests(), Each(::testing::EndsWith("?token=hush"))) << name;
  }
  for (const char* name : {"absent", "shards/2.tar", "shards/{0..2}.tar", "{0..999999}.tar"}) {
    const std::string path = "http://b/"s + name + "?token=hush";
    EXPECT_THAT(message_of<Error>([&] { open(path, options_); }),
                ::testing::AllOf(StartsWith("http://b/"), Not(HasSubstr("hush"))));
  }
}

TEST_F(StoredData, MayBeShardsThatEachHaveTheirOwnSignature) {
  write_each_format("http://b");
  const WebDataset data({"http://b/shards/0.tar?sign=0", "http://b/shards/1.tar?sign=1"}, options_);
  EXPECT_EQ(load_all(data), load_all(open(folder_ / "shards")));
  EXPECT_THAT(storage_->take_requests(), Contains("open http://b/shards/1.tar?sign=1"));
  EXPECT_ERROR(UsageError, "http://b/get: two addresses differ only in their queries",
               WebDataset({"http://b/get?id=0", "http://b/get?id=1"}, options_));
}

TEST_F(StoredData, MayBeAListOfUrls) {
  storage_->put("http://a/1.pgm", picture('a'));
  storage_->put("http://c/2.pgm", picture('b'));
  storage_->put("http://b/list.csv", "file,label\nhttp://a/1.pgm,x\nhttp://c/2.pgm?sign=a/b,y\n");
  const std::vector<Delivered> examples = load_all(open("http://b/list.csv", options_));
  ASSERT_EQ(examples.size(), 2);
  EXPECT_EQ(examples[0].key, "http://a/1.pgm");
  EXPECT_EQ(examples[1].key, "http://c/2.pgm");
  EXPECT_THAT(storage_->take_requests(), Contains("open http://c/2.pgm?sign=a/b"));
}

TEST_F(StoredData, RefusesAListedImageThatWasReplaced) {
  write_each_format();
  const Dataset listed = open("mem://b/folder/train.csv", options_);
  storage_->before_request = [](std::string_view kind, const std::string& path) {
    if (kind == "list") throw IoError(path + ": cannot list");
  };
  const ImageList unlisted("mem://b/folder/train.csv", options_, {.root = "mem://b/folder/train"});
  const Dataset& read_once = unlisted;
  EXPECT_EQ(load_all(read_once).size(), 2);
  storage_->put("mem://b/folder/train/dog/3.pgm", picture('z'));
  for (const Dataset& data : {listed, read_once}) {
    EXPECT_ERROR(IoError, "mem://b/folder/train/dog/3.pgm: it has been written to",
                 run({data, SequentialScheme{}, {.on_error = OnError::skip}}));
  }
}

TEST_F(StoredData, MayBeListedByBareIds) {
  storage_->put("s3://b/ids.csv", "id,label\nfirst,x\nsecond,y\n");
  storage_->put("s3://b/train/first.pgm", picture('a'));
  storage_->put("s3://b/train/second.pgm", picture('b'));
  EXPECT_EQ(open("s3://b/ids.csv", options_).key(1), "second.pgm");
}

TEST_F(StoredData, KeepsAListedAddressesSignatureOutOfErrors) {
  storage_->put("mem://b/list.csv", "file,label\nhttps://host.invalid/1.pgm?sign=hush,x\n");
  const Dataset data = open("mem://b/list.csv", options_);
  storage_->before_request = [](std::string_view, const std::string& path) {
    throw IoError(path + " is away");
  };
  EXPECT_ERROR(IoError, "https://host.invalid/1.pgm is away", load_all(data));
}

TEST_F(StoredData, NamesTheLineOfAnAddressWithoutAHost) {
  storage_->put("mem://b/list.csv", "file,label\nmem://a/1.pgm,x\nhttp:///2.pgm,y\n");
  EXPECT_ERROR(DataError, "line 3", open("mem://b/list.csv", options_));
}

TEST_F(StoredData, EscapesAListsNamesOnAWebServer) {
  storage_->put("http://host.invalid/list.csv", "file,label\na #1?.pgm,x\n");
  storage_->put("http://host.invalid/a%20%231%3F.pgm", picture('a'));
  EXPECT_EQ(load_all(open("http://host.invalid/list.csv", options_)).at(0).key, "a #1?.pgm");
}

TEST_F(StoredData, IsReadFromAListsPathsAndNotFromTheAddressesBesideThem) {
  folder_.write("a.pgm", picture('a'));
  folder_.write("list.csv", "url,photo,label\nhttps://host.invalid/a.jpg?w=1,a.pgm,x\n");
  storage_->upload(folder_.path(), "mem://b");
  EXPECT_EQ(load_all(open("mem://b/list.csv", options_)).at(0).key, "a.pgm");
}

TEST_F(StoredData, ComesThroughAStorageThatOverridesOnlyOpen) {
  write_each_format();
  for (const char* name : {"folder", "pets.hrp", "shards", "arrays", "idx", "cifar"}) {
    const auto watched = std::make_shared<WatchedStorage>();
    EXPECT_EQ(load_all(open(folder_ / name, {.storage = watched})), load_all(open(folder_ / name)));
    EXPECT_GT(watched->reads, 0) << name;
  }
}

TEST_F(StoredData, IsNeverWrittenToAUrl) {
  EXPECT_ERROR(UsageError, "pack: s3://b/a.hrp is a URL", pack(numbers(2), "s3://b/a.hrp"));
}

}  // namespace
}  // namespace headrace::testing
