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

TEST(WorkerPool, BackgroundWorkLeavesAThreadForWorkThatIsWaitedFor) {
    std::latch two_started(2), release(1);
    std::atomic<int> started = 0;
    Job::Needs background;
    WorkerPool pool(3);
    for (int i = 0; i < 5; ++i) {
        background.push_back(std::make_shared<Task<bool>>([&] {
            if (++started <= 2) two_started.count_down();
            return release.wait(), true;
        }));
        pool.post(Priority::drawn, background.back());
    }
    two_started.wait();
    const auto urgent = std::make_shared<Task<int>>([&] { return started.load(); });
    pool.post(Priority::waiting, urgent);
    pool.wait(*urgent);
    EXPECT_EQ(urgent->value(), 2);
    release.count_down();
    for (const auto& job : background) pool.wait(*job);
}

TEST(WorkerPool, OptimisingTakesAQuarterOfTheThreadsAndHoldsNothingElseUp) {
    std::latch three_started(3), release(1);
    std::atomic<int> started = 0;
    Job::Needs optimisations;
    WorkerPool pool(13);
    for (int i = 0; i < 8; ++i) {
        optimisations.push_back(make_job([&] {
            if (++started <= 3) three_started.count_down();
            release.wait();
        }));
        pool.post(Priority::optimise, optimisations.back());
    }
    three_started.wait();
    const auto later = std::make_shared<Task<int>>([&] { return started.load(); });
    pool.post(Priority::prewarm, later);
    pool.wait(*later);
    EXPECT_EQ(later->value(), 3);
    release.count_down();
    for (const auto& job : optimisations) pool.wait(*job);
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
