#include "present/mailbox.h"

#include <gtest/gtest.h>

#include <map>
#include <random>
#include <utility>

namespace planish::present {
namespace {

void post_new(Mailbox& mailbox, uint64_t fence) {
    mailbox.post({std::make_unique<backend::SharedFrame>(), fence});
}

TEST(Mailbox, PicksTheNewestFinishedFrame) {
    Mailbox mailbox;
    for (uint64_t fence = 1; fence <= 4; ++fence) post_new(mailbox, fence);
    mailbox.advance(0);
    EXPECT_EQ(mailbox.current().frame, nullptr);

    mailbox.drop_superseded(3);
    mailbox.advance(3);
    EXPECT_EQ(mailbox.current().fence, 3);
    EXPECT_EQ(mailbox.counts().dropped, 2);
    EXPECT_EQ(mailbox.waiting().size(), 1);
}

TEST(Mailbox, CountsAFrameOnceHoweverOftenItIsShown) {
    Mailbox mailbox;
    post_new(mailbox, 1);
    mailbox.advance(1);
    EXPECT_TRUE(mailbox.unsettled());
    EXPECT_TRUE(mailbox.mark_shown());
    EXPECT_FALSE(mailbox.mark_shown());
    EXPECT_EQ(mailbox.counts().shown, 1);
    EXPECT_FALSE(mailbox.unsettled());
}

TEST(Mailbox, NeverHandsOutAFrameInUseAndAccountsForEveryFrame) {
    std::minstd_rand random(7);
    Mailbox mailbox;
    std::map<const backend::SharedFrame*, uint64_t> last_fence;
    uint64_t submitted = 0, finished = 0, last_shown = 0, shown = 0;
    for (int step = 0; step < 20'000; ++step) {
        const uint32_t choice = random() % 4;
        mailbox.drop_superseded(finished);
        if (choice == 0 && submitted - finished < 4) {
            auto frame = mailbox.take_spare();
            if (!frame) frame = std::make_unique<backend::SharedFrame>();
            ASSERT_LE(last_fence[frame.get()], finished);
            ASSERT_NE(frame, mailbox.current().frame);
            last_fence[frame.get()] = ++submitted;
            mailbox.post({std::move(frame), submitted});
        } else if (choice == 1 && finished < submitted) {
            ++finished;
        } else if (choice == 2) {
            mailbox.advance(finished);
            ASSERT_EQ(mailbox.current().fence, finished);
        } else if (choice == 3) {
            const uint64_t current = mailbox.current().fence;
            ASSERT_EQ(mailbox.mark_shown(), current > last_shown);
            shown += current > std::exchange(last_shown, current);
        }
        const FrameCounts& counts = mailbox.counts();
        ASSERT_EQ(counts.shown, shown);
        ASSERT_EQ(counts.shown + counts.dropped + mailbox.waiting().size() + mailbox.current_unshown(), submitted);
    }
    EXPECT_GT(shown, 500);
    EXPECT_LE(last_fence.size(), 6);  // Four unfinished, one finished and one on display.
}

}  // namespace
}  // namespace planish::present
