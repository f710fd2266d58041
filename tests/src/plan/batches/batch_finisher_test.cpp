#include "src/plan/batches/batch_finisher.h"

#include <algorithm>

#include <gtest/gtest.h>

#include "src/base/core/access.h"
#include "tests/support/streams.h"

namespace headrace::testing {
namespace {

TEST(BatchFinisher, LetsGoOfTheBuffersOfBatchesThatAFilterLeftNearlyEmpty) {
  const DataStream stream =
      DataStream(numbers(400), SequentialScheme{20}) | FilterSources({"features"}) | Batching(20);
  const detail::Tail tail(*detail::Access::impl(stream));
  std::vector<std::weak_ptr<Numbers>> buffers;
  const auto one_row_of_twenty = [&]() -> std::optional<detail::WorkingBatch> {
    EXPECT_TRUE(std::ranges::all_of(buffers, &std::weak_ptr<Numbers>::expired));
    const std::size_t number = buffers.size();
    const auto buffer = std::make_shared<Numbers>(20, number);
    buffers.push_back(buffer);
    const Tensor row(DType::int64, {1}, {buffer, buffer->data()});
    return detail::WorkingBatch{{{{"features", row}}, 1, nullptr, {number}}, 0, {number}};
  };
  const std::stop_token never;
  detail::BatchFinisher::Request request{one_row_of_twenty, never};
  const detail::WorkingBatch batch = detail::BatchFinisher(tail).next(request).value();
  EXPECT_EQ(numbers_in(Batch(batch.contents.sources)), count_up(0, 20));
}

}  // namespace
}  // namespace headrace::testing
