#include "src/system/memory/page_pool.h"

#include <span>
#include <vector>

#include <gtest/gtest.h>

#include "headrace/literals.h"
#include "headrace/random.h"

namespace headrace::detail {
namespace {

TEST(PagePool, ServesLongerAndShorterBlocksFromThePagesThatCameBack) {
  const Budget budget(8_MiB);
  PagePool pool(budget);
  std::byte* whole = pool.allocate(3_MiB);
  pool.deallocate(whole, 3_MiB);
  std::vector<std::byte*> thirds(3);
  for (std::byte*& third : thirds) third = pool.allocate(1_MiB - 1);
  EXPECT_EQ(thirds, (std::vector{whole, whole + 1_MiB, whole + 2_MiB}));
  EXPECT_EQ(pool.spare_bytes(), 0);
  for (const int third : {0, 2, 1}) pool.deallocate(thirds[third], 1_MiB - 1);
  EXPECT_EQ(pool.allocate(3_MiB), whole);
  pool.deallocate(whole, 3_MiB);
}

TEST(PagePool, KeepsOnlyWhatTheBudgetHasRoomFor) {
  Budget budget(8_MiB);
  PagePool pool(budget);
  pool.deallocate(pool.allocate(9_MiB), 9_MiB);
  EXPECT_EQ(pool.spare_bytes(), 0);
  pool.deallocate(pool.allocate(4_MiB), 4_MiB);
  EXPECT_EQ(pool.spare_bytes(), 4_MiB);

  const Lease lease = budget.take(5_MiB, Use::scratch);
  std::byte* longer = pool.allocate(5_MiB);
  EXPECT_EQ(pool.spare_bytes(), 3_MiB);
  pool.trim(2_MiB);
  EXPECT_EQ(pool.spare_bytes(), 1_MiB);
  pool.close();
  pool.deallocate(longer, 5_MiB);
  EXPECT_EQ(pool.spare_bytes(), 0);
}

TEST(PagePool, NeverGivesOutOrUnmapsPagesThatAreInUse) {
  const Budget budget(2_MiB);
  PagePool pool(budget);
  Random random(1, "pages", {});
  std::vector<std::span<std::byte>> blocks(16);
  const auto release = [&](std::size_t slot) {
    const std::span<std::byte> block = blocks[slot];
    if (block.empty()) return;
    for (std::size_t place = 0; place < block.size(); place += 4096) {
      ASSERT_EQ(block[place], static_cast<std::byte>(slot));
    }
    pool.deallocate(block.data(), block.size());
  };
  for (int turn = 0; turn < 1000; ++turn) {
    const std::size_t slot = random.integer(0, 15);
    release(slot);
    if (turn % 16 == 0) pool.trim(random.integer(0, 2_MiB));
    const std::size_t bytes = random.integer(1, 300_KiB);
    blocks[slot] = {pool.allocate(bytes), bytes};
    for (std::size_t place = 0; place < bytes; place += 4096) {
      blocks[slot][place] = static_cast<std::byte>(slot);
    }
  }
  for (std::size_t slot = 0; slot < blocks.size(); ++slot) release(slot);
}

}  // namespace
}  // namespace headrace::detail
