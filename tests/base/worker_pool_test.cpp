#include "base/worker_pool.h"

#include <gtest/gtest.h>
#include <pthread.h>

#include <future>
#include <latch>
#include <string>

namespace planish {
namespace {

/// One thread, held up until `release`, and jobs that note the order in which they ran.
class OneWorker : public ::testing::Test {
protected:
    OneWorker() { pool_.post(Priority::waiting, blocker_); }

    std::shared_ptr<Task<size_t>> note(char letter, Job::Needs needs = {}) {
        return std::make_shared<Task<size_t>>([this, letter] { return (order_ += letter).size(); }, std::move(needs));
    }
    std::string order() {
        const auto last = note('.');
        pool_.post(Priority::prewarm, last);
        release_.set_value();
        pool_.wait(*last);
        return order_;
    }

    std::string order_;
    std::promise<void> release_;
    std::shared_ptr<Job> blocker_ = std::make_shared<Task<bool>>([this] { return release_.get_future().wait(), true; });
    WorkerPool pool_{1};
};

TEST_F(OneWorker, RunsByPriorityThenInOrderAndSkipsAbandonedJobs) {
    const auto a = note('a'), b = note('b'), c = note('c'), d = note('d');
    pool_.post(Priority::prewarm, d);
    pool_.post(Priority::created, b);
    pool_.post(Priority::created, note('x'));
    pool_.post(Priority::created, c);
    pool_.post(Priority::waiting, a);
    EXPECT_EQ(order(), "abcd.");
    EXPECT_EQ(c->value(), 3);
}

TEST_F(OneWorker, PromotionReachesWhatAJobNeedsAndNothingRunsTwice) {
    const auto other = note('o'), part = note('p'), link = note('l', {part});
    pool_.post(Priority::created, other);
    pool_.post(Priority::prewarm, link);
    pool_.post(Priority::drawn, link);
    pool_.post(Priority::prewarm, link);
    EXPECT_EQ(order(), "plo.");
}

/// Posts `jobs` that block and, once `at_least` have started, one at another priority. Gives how many that one saw.
int started_beside(WorkerPool& pool, Priority blocking, int jobs, int at_least, Priority other) {
    std::latch enough_started(at_least), release(1);
    std::atomic<int> started = 0;
    Job::Needs blockers;
    for (int i = 0; i < jobs; ++i) {
        blockers.push_back(make_job([&] {
            if (++started <= at_least) enough_started.count_down();
            release.wait();
        }));
        pool.post(blocking, blockers.back());
    }
    enough_started.wait();
    const auto observer = std::make_shared<Task<int>>([&] { return started.load(); });
    pool.post(other, observer);
    pool.wait(*observer);
    release.count_down();
    for (const auto& job : blockers) pool.wait(*job);
    return observer->value();
}

TEST(WorkerPool, BackgroundWorkLeavesAThreadForWorkThatIsWaitedFor) {
    WorkerPool pool(3);
    EXPECT_EQ(started_beside(pool, Priority::drawn, 5, 2, Priority::waiting), 2);
}

TEST(WorkerPool, OptimisingTakesAQuarterOfTheThreadsAndHoldsNothingElseUp) {
    WorkerPool pool(13);
    EXPECT_EQ(started_beside(pool, Priority::optimise, 8, 3, Priority::prewarm), 3);
}

#ifdef __GLIBC__
TEST(WorkerPool, GoesOnWithTheThreadsItHasWhenTheSystemRefusesAnother) {
    WorkerPool pool(8);
    std::latch both_running(2);
    const auto start = [&](const std::function<bool()>& work) {
        auto job = std::make_shared<Task<bool>>(work);
        pool.post(Priority::waiting, job);
        return job;
    };
    pool.wait(*start([] { return true; }));  // It now has that job's thread, and a spare.

    pthread_attr_t usual, impossible;
    pthread_getattr_default_np(&usual);
    pthread_attr_init(&impossible);
    pthread_attr_setstacksize(&impossible, size_t{1} << 60);
    ASSERT_EQ(pthread_setattr_default_np(&impossible), 0);
    const auto meet = [&] { return both_running.arrive_and_wait(), true; };
    for (const auto& job : {start(meet), start(meet)}) {
        pool.wait(*job);
        EXPECT_TRUE(job->value());
    }
    pthread_setattr_default_np(&usual);
}
#endif

}  // namespace
}  // namespace planish
