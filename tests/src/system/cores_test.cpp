#include "src/system/machine/cores.h"

#include <thread>

#include <sched.h>

#include "tests/support/files.h"

namespace headrace::testing {
namespace {

using detail::cgroup_cores;

TEST(Cores, TheTightestQuotaOnTheWayUpCountsRoundedUp) {
  const TempFolder root;
  root.write("proc/self/cgroup", "0::/jobs/a:b\n");
  root.write("sys/fs/cgroup/jobs/a:b/cpu.max", "max 100000\n");
  root.write("sys/fs/cgroup/other/cpu.max", "100000 100000\n");
  EXPECT_EQ(cgroup_cores(root.path()), std::nullopt);
  root.write("sys/fs/cgroup/jobs/cpu.max", "250000 100000\n");
  EXPECT_EQ(cgroup_cores(root.path()), 3);
  root.write("sys/fs/cgroup/jobs/a:b/cpu.max", "800000 100000\n");
  EXPECT_EQ(cgroup_cores(root.path()), 3);
  root.write("sys/fs/cgroup/jobs/a:b/cpu.max", "1000 100000\n");
  EXPECT_EQ(cgroup_cores(root.path()), 1);
}

TEST(Cores, AVersionOneQuotaIsFoundWhenAContainerSeesOnlyItsOwnGroup) {
  const TempFolder root;
  root.write("proc/self/cgroup", "5:cpuset:/pinned\n4:cpuacct,cpu:/docker/abc\n0::/\n");
  root.write("sys/fs/cgroup/cpu/pinned/cpu.cfs_quota_us", "50000\n");
  root.write("sys/fs/cgroup/cpu/pinned/cpu.cfs_period_us", "50000\n");
  root.write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
  root.write("sys/fs/cgroup/cpu/cpu.cfs_period_us", "50000\n");
  EXPECT_EQ(cgroup_cores(root.path()), std::nullopt);
  root.write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "200000\n");
  EXPECT_EQ(cgroup_cores(root.path()), 4);
}

TEST(Cores, MissingOrUnreadableFilesSetNoLimit) {
  const TempFolder root;
  EXPECT_EQ(cgroup_cores(root.path()), std::nullopt);
  root.write("proc/self/cgroup", "0::/\n");
  for (const char* text : {"", "100000", "100000 0", "a b"}) {
    root.write("sys/fs/cgroup/cpu.max", text);
    EXPECT_EQ(cgroup_cores(root.path()), std::nullopt) << text;
  }
}

TEST(Cores, AffinityLimitsThem) {
  std::jthread([] {
    cpu_set_t one{};
    CPU_SET(sched_getcpu(), &one);
    ASSERT_EQ(sched_setaffinity(0, sizeof(one), &one), 0);
    EXPECT_EQ(detail::available_cores(), 1);
  }).join();
}

}  // namespace
}  // namespace headrace::testing
