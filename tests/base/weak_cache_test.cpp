#include "base/weak_cache.h"

#include <gtest/gtest.h>

#include <atomic>
#include <future>
#include <thread>
#include <vector>

namespace planish {
namespace {

constexpr Digest first_key{0, 1}, second_key{0, 2};

TEST(WeakCache, SharesAValueOnlyWhileItIsHeld) {
    WeakCache<const int> cache;
    int made = 0;
    const auto make = [&]() -> Result<int> { return ++made; };
    std::shared_ptr<const int> held = *cache.get(first_key, make);
    EXPECT_EQ(*cache.get(first_key, make), held);
    EXPECT_EQ(**cache.get(second_key, make), 2);
    held = nullptr;
    EXPECT_EQ(**cache.get(first_key, make), 3);
}

TEST(WeakCache, KeepsNoFailureAndNothingErased) {
    WeakCache<int> cache;
    const auto failed = cache.get(first_key, []() -> Result<int> { return Error{ErrorCode::out_of_memory, "full"}; });
    ASSERT_FALSE(failed);
    EXPECT_EQ(failed.error().code, ErrorCode::out_of_memory);
    const auto held = cache.get(first_key, []() -> Result<std::unique_ptr<int>> { return std::make_unique<int>(7); });
    cache.erase(first_key);
    EXPECT_EQ(**cache.get(first_key, []() -> Result<int> { return 8; }), 8);
    EXPECT_EQ(**held, 7);
}

TEST(WeakCache, ASlowValueIsMadeOnceAndHoldsUpNoOther) {
    WeakCache<int> cache;
    std::promise<void> begun, release;
    std::atomic<int> made = 0;
    const auto slow = [&]() -> Result<int> {
        begun.set_value();
        release.get_future().wait();
        return ++made;
    };
    std::vector<std::shared_ptr<int>> values(4);
    std::vector<std::thread> threads;
    threads.reserve(values.size());
    for (std::shared_ptr<int>& value : values) threads.emplace_back([&] { value = *cache.get(first_key, slow); });
    begun.get_future().wait();
    EXPECT_EQ(**cache.get(second_key, []() -> Result<int> { return 5; }), 5);
    release.set_value();
    for (std::thread& thread : threads) thread.join();
    EXPECT_EQ(made, 1);
    EXPECT_EQ(values, std::vector(4, values[0]));
}

}  // namespace
}  // namespace planish
