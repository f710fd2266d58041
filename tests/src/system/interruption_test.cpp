#include <atomic>
#include <stdexcept>

#include <gtest/gtest.h>

#include "tests/support/errors.h"
#include "tests/support/streams.h"
#include "tests/support/waiting.h"

namespace headrace::testing {
namespace {

void interrupt() {
  throw std::runtime_error("interrupted");
}

TEST(Interruption, EndsAWaitForABatchAndLosesNone) {
  std::atomic<bool> may_go_on = false;
  const Mapping held_up([&](Tensor values) {
    eventually([&] { return may_go_on.load(); });
    return values;
  });
  Loader loader(DataStream(numbers(4), SequentialScheme{.batch_size = 2}) | held_up);
  Loader::Iterator batch = loader.before_begin();
  {
    const InterruptionCheck check(interrupt);
    EXPECT_ERROR(std::runtime_error, "interrupted", ++batch);
  }
  may_go_on = true;
  EXPECT_EQ(numbers_in(*++batch), count_up(0, 2));
  EXPECT_EQ(numbers_in(*++batch), count_up(2, 4));
}

TEST(Interruption, MakesADequeuePutBackWhatItHadTaken) {
  const FifoQueue queue(pair_schema());
  queue.enqueue(pair_of(0));
  {
    const InterruptionCheck check(interrupt);
    EXPECT_ERROR(std::runtime_error, "interrupted", queue.dequeue_many(2));
    // This call is served while its check runs.
    const InterruptionCheck latest([&] {
      queue.enqueue(pair_of(1));
      throw std::runtime_error("too late");
    });
    EXPECT_ERROR(std::runtime_error, "too late", queue.dequeue_many(2));
  }
  queue.close();
  EXPECT_EQ(numbers_in(queue.dequeue_up_to(3).value()), count_up(0, 2));
}

TEST(Interruption, NeedsAFunction) {
  EXPECT_ERROR(UsageError, "the function is empty", const InterruptionCheck check({}));
}

}  // namespace
}  // namespace headrace::testing
