#include "daemon/base/worker_pool.h"

#include <gmock/gmock.h>

#include <future>

namespace mife {
namespace {

TEST(WorkerPool, RunsEveryJobOnceEvenWhenAllItsThreadsAreAskingForHelp) {
  WorkerPool pool(2);
  std::vector<std::vector<int>> runs(8, std::vector<int>(100));
  for (std::vector<int>& counts : runs) {
    pool.post([&] { pool.for_each(counts.size(), [&](std::size_t job) { ++counts[job]; }); });
  }
  pool.join();
  EXPECT_THAT(runs, testing::Each(testing::Each(1)));
}

TEST(WorkerPool, HandsAJobsExceptionToTheCaller) {
  const WorkerPool pool(2);
  const auto fail_once = [](std::size_t job) {
    if (job == 7) throw std::bad_alloc();
  };
  EXPECT_THROW(pool.for_each(20, fail_once), std::bad_alloc);
}

}  // namespace
}  // namespace mife
