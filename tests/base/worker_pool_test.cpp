#include "base/worker_pool.h"

#include <gtest/gtest.h>

#include <future>

namespace planish {
namespace {

TEST(WorkerPool, RunsByPrioritySkipsAbandonedJobsAndComputesOnce) {
    std::promise<void> release, finished;
    std::string order;
    const auto note = [&](char letter) {
        return std::make_shared<Task<size_t>>([&order, letter] { return (order += letter).size(); });
    };
    const auto blocker = std::make_shared<Task<bool>>([&] { return release.get_future().wait(), true; });
    const auto last = std::make_shared<Task<bool>>([&] { return finished.set_value(), true; });
    const auto later = note('l'), sooner = note('s'), taken = note('t');

    WorkerPool pool(1);
    pool.post(Priority::soon, blocker);
    pool.post(Priority::background, later);
    pool.post(Priority::soon, note('x'));
    pool.post(Priority::soon, taken);
    pool.post(Priority::soon, sooner);
    pool.post(Priority::background, last);
    EXPECT_EQ(taken->get(), 1);
    EXPECT_FALSE(sooner->ready());
    release.set_value();
    finished.get_future().wait();
    EXPECT_EQ(order, "tsl");
}

}  // namespace
}  // namespace planish
