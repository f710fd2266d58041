#include <functional>

#include "tests/support/files.h"
#include "tests/support/fuel_file.h"
#include "tests/support/images.h"
#include "tests/support/streams.h"

namespace headrace::testing {
namespace {

/// `open_with` opens two examples whose labels are 1 and 0.
void expect_task_heeded(const std::function<Dataset(const OpenOptions&)>& open_with) {
  EXPECT_EQ(labels(open_with({})), Tensor(std::vector<std::int64_t>{1, 0}, {2}));
  EXPECT_FALSE(open_with({.table = {.task = TableTask::none}}).schema().contains("targets"));
  const Dataset quantities = open_with({.table = {.task = TableTask::regression}});
  EXPECT_TRUE(quantities.schema().classes.empty());
  EXPECT_EQ(labels(quantities), Tensor(std::vector{1.0F, 0.0F}, {2}));
}

TEST(TaskOption, IdxDatasetHeedsIt) {
  const TempFolder folder;
  const auto pair = folder.write("pair", std::vector<std::uint8_t>{0, 0, 8, 1, 0, 0, 0, 2, 1, 0});
  expect_task_heeded([&](const OpenOptions& options) { return IdxDataset(pair, pair, options); });
}

TEST(TaskOption, H5PYDatasetHeedsIt) {
  const TempFolder folder;
  const Tensor pair(std::vector<std::uint8_t>{1, 0}, {2});
  FuelFile(folder / "data")
      .add("features", pair)
      .add("targets", pair)
      .finish({{"train", "features", 0, 2}, {"train", "targets", 0, 2}});
  expect_task_heeded(
      [&](const OpenOptions& options) { return H5PYDataset(folder / "data", options); });
}

TEST(TaskOption, ImageFilesHeedsIt) {
  const TempFolder folder;
  const std::string path = folder.write("photo.jpg", encode_jpeg(make_picture(16, 16, 1)));
  expect_task_heeded([&](const OpenOptions& options) {
    return ImageFiles({path, path}, {1, 0}, options);
  });
}

}  // namespace
}  // namespace headrace::testing
