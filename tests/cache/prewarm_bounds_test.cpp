// What bounds the cost of a large cache, as a program sees it.
#include "cache/database.h"
#include "cache/fixture.h"
#include "cache/folder.h"
#include "pipeline/gate.h"

namespace planish::test {
namespace {

class PrewarmBounds : public GatedCompiles {
protected:
    PrewarmBounds() { desc_.linking = Linking::fast; }

    /// Starts a run, and returns how many shaders it prewarmed.
    uint64_t start() {
        close();
        device().wait_for_prewarm();
        return gpu().statistics().compiled_shaders;
    }

    /// Returns how many of the shaders were not ready.
    uint64_t play(int first, int count) {
        const uint64_t before = gpu().statistics().compiled_shaders;
        gpu().set_target(target());
        for (int number = first; number < first + count; ++number) {
            use_pixel_shader(numbered(number));
            draw_once();
        }
        return gpu().statistics().compiled_shaders - before;
    }

    Scratch scratch_;
    const std::string folder_ = scratch_.path("cache");
    const Variable chosen_{"PLANISH_CACHE", folder_.c_str()};
};

TEST_F(PrewarmBounds, OnlyWhatTheLatestRunUsedStaysAndTheRestIsCompiledOnce) {
    desc_.cache.prewarm_bytes = 1 << 20;
    start();
    play(0, 150);
    start();
    play(140, 5);

    EXPECT_LT(start(), 32U) << "the run before has left the driver data of the rest";
    EXPECT_LT(null().live_objects, 100);
    EXPECT_EQ(play(140, 5), 0U);
    EXPECT_EQ(play(100, 5), 5U);
}

TEST_F(PrewarmBounds, WhatIsNotHeldIsStillCompiledAndThenFreed) {
    start();
    play(0, 100);
    desc_.cache.prewarm_bytes = 0;
    EXPECT_GE(start(), 101U);
    EXPECT_EQ(gpu().statistics().linked_pipelines, 100U);
    EXPECT_TRUE(device().prewarm_progress().finished());
    EXPECT_EQ(start(), 0U);
}

TEST_F(PrewarmBounds, NothingStartsOnceTheTimeIsUp) {
    start();
    play(0, 3);
    desc_.cache.prewarm_time = {};
    EXPECT_EQ(start(), 0U);
    desc_.cache.prewarm_time = std::chrono::seconds::max();
    EXPECT_EQ(start(), 4U);
}

TEST_F(PrewarmBounds, AProcessThatStopsInACommitHoldsUpOnlyThePrewarming) {
    start();
    play(0, 3);
    close();
    desc_.compile_threads = 1;
    {
        cache::Patience patience;
        const cache::FolderLock lock(folder_, patience);
        cache::Database stopped(cache::Folder(folder_).database, cache::Database::Access::write, patience);
        stopped.execute("BEGIN EXCLUSIVE");
        device().create_shader(compile(numbered(7), Stage::pixel)).value();
        device().wait_for_compiles();
        EXPECT_FALSE(device().prewarm_progress().finished());
    }
    device().wait_for_prewarm();
    EXPECT_EQ(play(0, 3), 0U);
}

}  // namespace
}  // namespace planish::test
