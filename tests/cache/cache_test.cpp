#include "cache/fixture.h"
#include "cache/journal.h"
#include "pipeline/prewarmer.h"

namespace planish::test {
namespace {

using Recipes = CacheTest;

TEST_F(Recipes, ComeBackFromTheLatestRunFirstAndAreExportedInOrderOfFirstUse) {
    EXPECT_THAT(planned(), IsEmpty());
    {
        const auto cache = open();
        cache->record(recipe("sky", "clouds"));
        cache->record(recipe(Stage::pixel, "blur"));
        cache->record(recipe("sky", "stars"));
    }
    play("", {"fog", "clouds"});
    EXPECT_THAT(planned(), ElementsAre("fog", "clouds", "sky", "sky+clouds", "blur", "stars", "sky+stars"));
    const Steps all = steps();
    EXPECT_EQ(all.at(3).pipeline.value().vertex, all[2].shader);
    EXPECT_EQ(all.at(6).pipeline.value().pixel, all[5].shader);

    write("shipped", export_cache(desc_.folder).value().bytes);
    desc_ = {.mode = CacheMode::off, .manifests = {path("shipped")}};
    EXPECT_THAT(planned(), ElementsAre("sky", "clouds", "sky+clouds", "blur", "stars", "sky+stars", "fog"));
}

TEST_F(Recipes, ALongPlanKeepsItsOrderAndCountsDown) {
    const SharedRecipe vertex = recipe(Stage::vertex, "vertex");
    {
        const auto cache = open();
        for (uint16_t mask = 0; mask < 600; ++mask) cache->record({.vertex = vertex, .blend = {.sample_mask = mask}});
    }
    const auto cache = open();
    const auto plan = cache->plan();
    ASSERT_TRUE(plan->next().value().shader);
    for (uint16_t mask = 0; mask < 600; ++mask) {
        ASSERT_NEAR(plan->remaining(), 600U - mask, 1);
        ASSERT_EQ(plan->next().value().pipeline.value().blend.sample_mask, mask);
    }
    EXPECT_FALSE(plan->next());
}

TEST_F(Recipes, ALabelIsNoPartOfAShader) {
    auto renamed = std::make_shared<cache::ShaderRecipe>(*recipe(Stage::pixel, "first"));
    renamed->label = "second";
    play("", {"first"});
    open()->record(renamed);
    EXPECT_THAT(planned(), ElementsAre("first"));
}

TEST_F(Recipes, WhatTheDeviceCannotDrawIsLeftOut) {
    cache::PipelineRecipe eight_samples = recipe("a", "b"), far_attribute = recipe("a", "b");
    eight_samples.setup.targets.samples = 8;
    far_attribute.layout = {{.semantic = "POSITION", .offset = 4096}};
    EXPECT_TRUE(pipeline::suits(backend_, {.pipeline = recipe("a", "b")}));
    EXPECT_FALSE(pipeline::suits(backend_, {.pipeline = eight_samples}));
    EXPECT_FALSE(pipeline::suits(backend_, {.pipeline = far_attribute}));
}

TEST_F(Recipes, ANewTitleGetsTheMostSharedFirst) {
    play("racing", {"track", "menu", "text"});
    EXPECT_THAT(planned("puzzle"), ElementsAre("track?", "menu?", "text?"));
    play("golf", {"grass", "text", "menu"});
    play("chess", {"text"});
    EXPECT_THAT(planned("puzzle"), ElementsAre("text?", "menu?", "track?", "grass?"));
}

TEST_F(Recipes, GuessesStopAtTheirLimit) {
    const SharedRecipe vertex = recipe(Stage::vertex, "vertex");
    {
        const auto cache = open("large");
        for (uint16_t mask = 0; mask < 2100; ++mask) cache->record({.vertex = vertex, .blend = {.sample_mask = mask}});
    }
    const Steps all = steps("new");
    ASSERT_EQ(all.size(), 2000U);
    for (size_t step = 1; step < all.size(); ++step) ASSERT_EQ(all[step].pipeline.value().blend.sample_mask, step - 1);
}

TEST_F(Recipes, AKnownTitleGetsItsOwnAndThenWhatTwoOthersShare) {
    play("racing", {"track", "menu", "text"});
    play("golf", {"grass", "text", "menu"});
    play("puzzle", {"tiles", "text"});
    EXPECT_THAT(planned("puzzle"), ElementsAre("tiles", "text", "menu?"));
}

TEST_F(Recipes, AnyTitleAndFolderNameIsText) {
    const std::string title = "'); DROP TABLE entries; -- \xE6\x97\xA5" + std::string(1, '\0') + "end";
    desc_.folder = path("50% off?mode=memory#caf\xC3\xA9");
    play(title, {"a"});
    EXPECT_THAT(planned(title), ElementsAre("a"));
    EXPECT_EQ(cache_stats(desc_.folder).value().titles.at(0).name, title);
}

TEST_F(Recipes, OffAndColdNeitherReadNorWrite) {
    play("", {"kept"});
    for (const CacheMode mode : {CacheMode::off, CacheMode::cold}) {
        desc_.mode = mode;
        play("", {"forgotten"});
        EXPECT_THAT(planned(), IsEmpty());
    }
    desc_.mode = CacheMode::on;
    EXPECT_THAT(planned(), ElementsAre("kept"));
}

TEST_F(Recipes, ClearingTakesOnlyTheCachesFilesAndARunningProgramCarriesOn) {
    const auto cache = open();
    cache->record(recipe(Stage::pixel, "before"));
    cache->flush().value();
    write("cache/planish-notes.sqlite", "mine");
    clear_cache(desc_.folder).value();
    EXPECT_EQ(run("ls cache").out, "planish-notes.sqlite\n");
    cache->record(recipe(Stage::pixel, "after"));
    cache->flush().value();
    EXPECT_THAT(planned(), ElementsAre("after"));
}

TEST_F(Recipes, AreCommittedWithoutBeingAsked) {
    const auto cache = open();
    cache->record(recipe("a", "b"));
    for (int tries = 0; tries < 3000 && cache_stats(desc_.folder).value().recipes.pipelines == 0; ++tries)
        std::this_thread::sleep_for(std::chrono::milliseconds(10));
    EXPECT_EQ(cache_stats(desc_.folder).value().recipes.pipelines, 1U);
}

class DriverData : public CacheTest {
protected:
    /// It has finished opening, so a load cannot run out of patience.
    std::unique_ptr<cache::Journal> journal() {
        auto opened = std::make_unique<cache::Journal>(desc_, backend_);
        opened->flush().value();
        return opened;
    }
};

TEST_F(DriverData, OfAnySizeIsSeenAtOnceAndInTheNextRun) {
    const std::vector<uint32_t> sizes{0, 1, 3999, 4000, 4001, 8000, 300'000};
    auto first = journal();
    for (const uint32_t size : sizes) {
        first->store({size}, noise(0, 7));
        first->flush().value();
        first->store({size}, noise(size, size));
        EXPECT_EQ(first->load({size}), noise(size, size));
    }
    first.reset();
    const auto second = journal();
    for (const uint32_t size : sizes) EXPECT_EQ(second->load({size}), noise(size, size));
    EXPECT_FALSE(second->load({2}));
}

TEST_F(DriverData, TheCapEvictsWhatIsLongestUnusedAndSparesRecipes) {
    desc_.max_bytes = 1 << 20;
    play("", {"oldest"});
    {
        const auto cache = journal();
        for (uint32_t key = 0; key < 60; ++key) {
            cache->store({key}, noise(key, 50'000));
            ASSERT_TRUE(cache->load({0})) << key;
            cache->flush().value();
        }
        cache->store({99}, noise(99, 600'000));
    }
    EXPECT_LE(cache_stats(desc_.folder).value().file_bytes, desc_.max_bytes);
    const auto cache = journal();
    for (const uint32_t key : {0, 50, 59}) EXPECT_EQ(cache->load({key}), noise(key, 50'000)) << key;
    for (const uint32_t key : {1, 30, 99}) EXPECT_FALSE(cache->load({key})) << key;
    EXPECT_THAT(planned(), ElementsAre("oldest"));
}

TEST_F(DriverData, TheScratchFolderIsPrivateAndGoesWithTheDevice) {
    auto first = journal();
    const std::string folder = first->scratch_folder();
    EXPECT_EQ(std::filesystem::status(folder).permissions(), std::filesystem::perms::owner_all);
    // Age alone does not make it another device's to remove.
    std::filesystem::last_write_time(folder, std::filesystem::last_write_time(folder) - std::chrono::hours(1));
    EXPECT_NE(journal()->scratch_folder(), folder);
    EXPECT_TRUE(std::filesystem::exists(folder));
    first.reset();
    EXPECT_FALSE(std::filesystem::exists(folder));
}

TEST(ResolveCache, EachAppHasItsOwnFolderInsideThePlatforms) {
    const Variable chosen("PLANISH_CACHE", nullptr), home("HOME", "/home/ada"), relative("XDG_CACHE_HOME", "here");
#ifdef __APPLE__
    const std::string root = "/home/ada/Library/Caches/planish/";
#else
    const std::string root = "/home/ada/.cache/planish/";
    {
        const Variable absolute("XDG_CACHE_HOME", "/fast");
        EXPECT_EQ(resolve_cache("game").folder, "/fast/planish/game");
    }
#endif
    EXPECT_EQ(resolve_cache("My Game").folder, root + "My Game");
    EXPECT_EQ(resolve_cache("../x").folder, root + "%2E.%2Fx");
    EXPECT_EQ(resolve_cache("").folder, root + "test-cache");
    EXPECT_EQ(resolve_cache("game").mode, CacheMode::on);
    EXPECT_EQ(resolve_cache("game", {.folder = "saves"}).folder, std::filesystem::current_path() / "saves");
    const Variable homeless("HOME", nullptr);
    EXPECT_EQ(resolve_cache("game").mode, CacheMode::off);
}

TEST(ResolveCache, TheVariableOverridesTheProgram) {
    const auto under = [](const char* value, CacheMode mode) {
        const Variable chosen("PLANISH_CACHE", value);
        const CacheDesc desc = resolve_cache("game", {.mode = mode, .folder = "/own"});
        return std::pair(desc.mode, desc.folder);
    };
    using Resolved = std::pair<CacheMode, std::string>;
    EXPECT_EQ(under("off", CacheMode::on), Resolved(CacheMode::off, "/own"));
    EXPECT_EQ(under("ON", CacheMode::off), Resolved(CacheMode::on, "/own"));
    EXPECT_EQ(under("cold", CacheMode::on), Resolved(CacheMode::cold, "/own"));
    EXPECT_EQ(under("/other", CacheMode::off), Resolved(CacheMode::on, "/other"));
    EXPECT_EQ(under("", CacheMode::cold), Resolved(CacheMode::cold, "/own"));
    for (const char* no : {"0", "false", "FALSE", "No", "n", "none", "disabled", " off\r", "\"false\""})
        EXPECT_EQ(under(no, CacheMode::on), Resolved(CacheMode::off, "/own")) << no;
    for (const char* yes : {"1", "true", "True", "yes", "Y", "enabled"})
        EXPECT_EQ(under(yes, CacheMode::off), Resolved(CacheMode::on, "/own")) << yes;
    const Variable home("HOME", "/home/ada");
    EXPECT_EQ(under("~/shaders", CacheMode::on), Resolved(CacheMode::on, "/home/ada/shaders"));
}

}  // namespace
}  // namespace planish::test
