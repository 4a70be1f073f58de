// How many threads the library keeps busy.
#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <deque>
#include <filesystem>
#include <fstream>
#include <thread>
#include <vector>

#include "stan_math_like/host/parallel.hpp"
#include "stan_math_like/platform/cores.hpp"
#include "stan_math_like/platform/environment.hpp"
#include "stan_math_like/runtime/opencl_context.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {
namespace {

class ControlGroups : public testing::Test {
 protected:
  ~ControlGroups() override { std::filesystem::remove_all(root); }

  void write(const std::string& path, std::string_view text) const {
    std::filesystem::create_directories(std::filesystem::path(root + path).parent_path());
    std::ofstream(root + path) << text;
  }

  const std::string root = std::filesystem::temp_directory_path() / concat("stanfuse-groups-", ::getpid());
};

TEST_F(ControlGroups, TheTightestQuotaAboveTheProcessCounts) {
  EXPECT_EQ(quota_cores(root), 0);
  write("/proc/self/cgroup", "0::/batch/job:7/step\n");
  write("/sys/fs/cgroup/batch/job:7/step/cpu.max", "max 100000\n");
  write("/sys/fs/cgroup/other/cpu.max", "100000 100000\n");
  EXPECT_EQ(quota_cores(root), 0);
  write("/sys/fs/cgroup/batch/cpu.max", "800000 100000\n");
  write("/sys/fs/cgroup/batch/job:7/cpu.max", "250000 100000\n");
  EXPECT_EQ(quota_cores(root), 3);
}

TEST_F(ControlGroups, AContainerOfVersionOneSeesItsOwnGroupAtTheTop) {
  write("/proc/self/cgroup", "3:cpuset:/small\n2:cpu,cpuacct:/docker/abc\n");
  write("/sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
  write("/sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
  EXPECT_EQ(quota_cores(root), 0);
  write("/sys/fs/cgroup/cpu/cpu.cfs_quota_us", "50000\n");
  EXPECT_EQ(quota_cores(root), 1);
}

TEST(ParallelLoop, RunsEachIndexOnce) {
  for (const std::size_t count : {0, 1, 2, 3, 1000}) {
    std::vector<int> runs(count);
    parallel_for(count, [&](std::size_t i) { ++runs[i]; });
    EXPECT_EQ(runs, std::vector<int>(count, 1));
  }
}

TEST(ParallelLoop, BorrowsOnlyTheCoresThatAreFree) {
  {
    const core_loan all(1000);
    EXPECT_EQ(all.cores(), thread_limit() - 1);
    EXPECT_EQ(core_loan(1000).cores(), 0);
  }
  std::deque<core_claim> chains(thread_limit());
  EXPECT_EQ(core_loan(1000).cores(), 0);
  chains.pop_back();
  EXPECT_EQ(core_loan(1000).cores(), std::min(1, thread_limit() - 1));
}

TEST(ParallelLoop, ChainsAndNestedLoopsStayWithinTheLimit) {
  for (const int chains : {1, std::max(1, thread_limit() / 2), thread_limit()}) {
    const std::deque<core_claim> claims(chains);
    std::atomic<int> busy{0};
    std::atomic<bool> too_many{false};
    const auto task = [&](std::size_t) {
      if (++busy > thread_limit()) too_many = true;
      std::this_thread::sleep_for(std::chrono::microseconds(100));
      --busy;
    };
    std::deque<std::jthread> threads;
    for (int chain = 0; chain < chains; ++chain)
      threads.emplace_back([&] { parallel_for(4, [&](std::size_t) { parallel_for(8, task); }); });
    threads.clear();
    EXPECT_FALSE(too_many) << chains << " chains";
  }
}

TEST(ParallelLoop, AForkedChildRunsItAlone) {
  parallel_for(100, [](std::size_t) {});
  const pid_t child = ::fork();
  if (child == 0) {
    int runs = 0;
    parallel_for(100, [&](std::size_t) { ++runs; });
    ::_exit(runs + core_loan(1).cores());
  }
  int status = 0;
  ::waitpid(child, &status, 0);
  EXPECT_EQ(WEXITSTATUS(status), 100);
}

#ifndef __SANITIZE_THREAD__  // The OpenCL driver is not built with it.
/// Of a new process, once it has opened its device.
int threads_under_limit(const char* limit) {
  testing::GTEST_FLAG(death_test_style) = "threadsafe";
  const auto open_and_count = [&] {
    ::setenv("STAN_NUM_THREADS", limit, 1);
    ::unsetenv("POCL_MAX_PTHREAD_COUNT");
    opencl_context.device_name();
    ::_exit(static_cast<int>(std::distance(std::filesystem::directory_iterator("/proc/self/task"), {})));
  };
  int threads = 0;
  EXPECT_EXIT(
      open_and_count(), [&](int status) { return (threads = WEXITSTATUS(status)) > 0; }, "");
  return threads;
}

TEST(Pocl, StartsNoMoreThreadsThanTheLimit) {
  const int with_one = threads_under_limit("1"), with_two = threads_under_limit("2");
  EXPECT_EQ(with_two - with_one, std::min(2, thread_limit()) - 1);
}
#endif

}  // namespace
}  // namespace stan_math_like::detail
