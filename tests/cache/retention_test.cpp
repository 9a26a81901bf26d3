#include "cache/retention.h"

#include "cache/fixture.h"
#include "cache/journal.h"
#include "cache/tables.h"

namespace planish::test {
namespace {

class Retention : public CacheTest {
protected:
    void let_days_pass(int64_t days) {
        const auto age = [&](cache::Database& database) {
            database.run("UPDATE entries SET time = time - ?1, expiry = expiry - ?1", days * 24 * 3600 * 1'000'000);
        };
        cache::Connection(desc_.folder).write(age).value();
    }

    void play_often(const std::string& title, const std::string& label, int64_t runs) {
        const SharedRecipe shader = recipe(Stage::pixel, label);
        for (int64_t run = 0; run < runs; ++run) open(title)->record(shader);
    }

    uint64_t stored(cache::Kind kind, const Digest& owner = {}) {
        uint64_t found = 0;
        cache::Connection(desc_.folder)
            .read([&](cache::Database& database) { found = count(database, kind, owner); })
            .value();
        return found;
    }
};

TEST_F(Retention, ARecipeAgesOutOnlyAfterBothManyDaysAndManyRuns) {
    play("dormant", {"asleep", "shared"});
    play("", {"dead", "shared", "live"});
    cache::Journal(desc_, backend_).store({1}, noise(1, 100));
    play_often("", "live", cache::remembered_runs + 1);
    EXPECT_THAT(planned(), ElementsAre("live", "dead", "shared"));
    EXPECT_EQ(stored(cache::Kind::run, cache::key_of_name("")), cache::remembered_runs);

    let_days_pass(91);
    play("dormant", {"shared"});
    play("", {"live"});
    EXPECT_THAT(planned(), ElementsAre("live"));
    EXPECT_THAT(planned("dormant"), ElementsAre("shared", "asleep"));
    EXPECT_EQ(stored(cache::Kind::shader), 3U);
    EXPECT_EQ(stored(cache::Kind::code), 3U);
    EXPECT_THAT(cache_stats(desc_.folder).value().drivers, IsEmpty());
}

TEST_F(Retention, AFullCacheGivesUpDeadRecipesForFreshWork) {
    desc_.max_bytes = 1 << 20;
    const SharedRecipe vertex = recipe(Stage::vertex, "vertex");
    {
        const auto dead = open();
        for (uint16_t mask = 0; mask < 1500; ++mask) dead->record({.vertex = vertex, .blend = {.sample_mask = mask}});
    }
    ASSERT_GT(cache_stats(desc_.folder).value().file_bytes, desc_.max_bytes * 3 / 4);
    {
        cache::Journal fresh(desc_, backend_);
        for (uint32_t key = 0; key < 100; ++key) fresh.store_translation({key}, noise(key, 3000));
    }
    const CacheStats stats = cache_stats(desc_.folder).value();
    EXPECT_EQ(stats.translations, 100U);
    EXPECT_LE(stats.file_bytes, desc_.max_bytes);
    const Steps kept = steps();
    ASSERT_GT(kept.size(), 100U);
    EXPECT_EQ(kept.back().pipeline.value().blend.sample_mask, 1499);
}

}  // namespace
}  // namespace planish::test
