// The targets for data sets. Most go through `open`, and so through every format's detection.

#include <algorithm>

#include "datasets/archive/braces.h"
#include "datasets/archive/index_file.h"
#include "datasets/common/files.h"
#include "tests/fuzz/checksums.h"
#include "tests/fuzz/targets.h"

namespace headrace::fuzz {
namespace {

using namespace detail;
namespace fs = std::filesystem;

/// For an input that stands for two files.
std::pair<std::string_view, std::string_view> two_files(std::string_view input) {
  const std::string_view first = take_until(input, "\n--next file--\n");
  return {first, input};
}

/// Any input may turn into a list of images. The default storage would fetch the URLs in it.
Dataset open_locally(const fs::path& path, std::string_view layout = {}) {
  return open(path,
              {.storage = local_storage(), .table = {.layout = std::string(layout), .workers = 1}});
}

void open_and_use(const fs::path& name, std::string_view contents) {
  use(open_locally(write_file(name, contents)), contents);
}

/// Gives one file, whatever path is asked for, so that no input reads anything else.
class OneFile final : public Storage {
 public:
  explicit OneFile(fs::path path) : path_(std::move(path)) {}

  std::unique_ptr<ByteSource> open(const fs::path& path) const override {
    return local_storage()->open(path.filename() == "list.csv" ? path : path_);
  }

 private:
  fs::path path_;
};

}  // namespace

void fuzz_pack(std::string_view input) {
  open_and_use("data.hrp", with_pack_checksums(std::string(input)));
}

void fuzz_idx(std::string_view input) {
  const auto [images, labels] = two_files(input);
  write_file("idx/train-labels-idx1-ubyte", labels);
  use(open_locally(write_file("idx/train-images-idx3-ubyte", images).parent_path()), input);
}

void fuzz_npy(std::string_view input) {
  const auto [features, targets] = two_files(input);
  if (targets.empty()) return open_and_use("data.npy", features);
  use(NpyDataset(write_file("x.npy", features), write_file("y.npy", targets)), input);
}

void fuzz_npz(std::string_view input) {
  open_and_use("data.npz", with_zip_checksums(std::string(input)));
}

void fuzz_zip(std::string_view input) {
  open_and_use("data.zip", with_zip_checksums(std::string(input)));
}

void fuzz_tar(std::string_view input) {
  open_and_use("data.tar", with_tar_checksums(std::string(input)));
}

// The input is the index of the sample shard.
void fuzz_shard_index(std::string_view input) {
  static const auto shard = local_storage()->open(HEADRACE_SAMPLES "/shard-version-1.tar");
  const std::string index = with_index_checksum(std::string(input));
  const std::optional<ShardIndex> parsed = ShardIndex::parse(bytes_of(index));
  if (!parsed) throw DataError("it is no index");
  require(std::ranges::equal(parsed->serialise(), bytes_of(index)), "an index has one form");
  write_file("indexed.tar.hrindex", index);
  use(open(write_file("indexed.tar", read_text(*shard, 0, shard->size()))), input);
}

void fuzz_shard_pattern(std::string_view input) {
  // Each of up to 100,000 names may be as long as the pattern.
  const std::string pattern(input.substr(0, 200));
  const std::vector<std::string> names = expand_braces(pattern);
  require(!names.empty() && names.size() <= 100'000, "a pattern stands for 1 to 100,000 names");
  const std::string start = pattern.substr(0, pattern.find('{'));
  const std::string end = pattern.substr(pattern.rfind('}') + 1);
  for (const std::string& name : names) {
    require(name.starts_with(start) && name.ends_with(end), "what is outside the braces is kept");
  }
  if (names[0] == pattern) throw UsageError("it is no pattern");
}

// libhdf5 reads the sample's metadata from the local file. All that Headrace parses itself comes
// through the storage, which gives the input in the sample's place.
void fuzz_hdf5(std::string_view input) {
  const auto changed = std::make_shared<OneFile>(write_file("data.hdf5", input));
  use(open(HEADRACE_SAMPLES "/fuel.hdf5", {.storage = changed}), input);
}

void fuzz_cifar(std::string_view input) {
  const auto [names, rows] = two_files(input);
  const bool is_cifar100 = rows.size() % 3074 == 0;
  write_file(is_cifar100 ? "100/fine_label_names.txt" : "10/batches.meta.txt", names);
  use(open_locally(
          write_file(is_cifar100 ? "100/test.bin" : "10/test_batch.bin", rows).parent_path()),
      input);
}

void fuzz_image_list(std::string_view input) {
  static const auto picture = std::make_shared<OneFile>([] {
    write_file("list/images/b.jpg", "");
    return write_file("list/a.png", "P2 2 2 9 1 2 3 4\n");
  }());
  use(open(write_file("list/list.csv", input), {.storage = picture, .table = {.workers = 1}}),
      input);
}

void fuzz_csv(std::string_view input) {
  const fs::path path = write_file("data.csv", input);
  const TableDataset table(path, {.table = {.workers = 1}});
  try {
    const TableDataset again(path, {.table = {.layout = table_layout(table), .workers = 1}});
    require(again.size() == table.size() && again.schema() == table.schema(),
            "its own layout gives a table the same rows and sources");
  } catch (const Error& error) {
    require(false, error.what());
  }
  use(table, input);
}

void fuzz_libsvm(std::string_view input) {
  open_and_use("data.svm", input);
}

void fuzz_table_layout(std::string_view input) {
  const auto [layout, table] = two_files(input);
  use(open_locally(write_file("data.csv", table), layout), input);
}

}  // namespace headrace::fuzz
