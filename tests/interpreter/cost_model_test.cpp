#include "interpreter/cost_model.h"

#include <gtest/gtest.h>

#include <random>

namespace planish::interpreter {
namespace {

constexpr double full_hd = 1920 * 1080;
constexpr Milliseconds vulkan_wait{7}, metal_wait{100};

/// The model starts at about 0.17 ms for each over the whole screen.
Workload on_screen(double pixel_steps, double triangles, std::optional<double> counted = {}) {
    return {30 * triangles, pixel_steps, triangles, full_hd, triangles * full_hd, counted};
}

TEST(CostModel, AShaderIsInterpretedOnlyIfThatIsQuickerThanWaiting) {
    const CostModel model;
    EXPECT_EQ(model.judge(on_screen(20, 2), vulkan_wait), Verdict::interpret);
    EXPECT_EQ(model.judge(on_screen(100, 2), metal_wait), Verdict::interpret);
    EXPECT_EQ(model.judge(on_screen(100, 2), vulkan_wait), Verdict::count_first);
    EXPECT_EQ(model.judge(on_screen(100, 2, full_hd), vulkan_wait), Verdict::too_heavy);
    EXPECT_EQ(model.judge(on_screen(100, 2, 64 * 64), vulkan_wait), Verdict::interpret);
    EXPECT_EQ(model.judge(on_screen(1, 1e7), vulkan_wait), Verdict::too_heavy);
}

TEST(CostModel, AFrameHasABudget) {
    CostModel model;
    const Workload pass = on_screen(20, 2, full_hd);
    int draws = 0;
    for (; model.judge(pass, vulkan_wait) == Verdict::interpret; ++draws) model.spend(pass);
    EXPECT_EQ(draws, 2);
    EXPECT_EQ(model.judge(pass, vulkan_wait), Verdict::over_budget);
    // Each takes 3.5 ms. A longer wait is worth more of them, up to two frames.
    for (; model.judge(pass, Milliseconds(16)) == Verdict::interpret; ++draws) model.spend(pass);
    EXPECT_EQ(draws, 4);
    for (; model.judge(pass, metal_wait) == Verdict::interpret; ++draws) model.spend(pass);
    EXPECT_EQ(draws, 9);
    model.begin_frame();
    EXPECT_EQ(model.judge(pass, vulkan_wait), Verdict::interpret);
}

TEST(CostModel, TimesTellTheSpeedOfCountedDrawsAndTheCoverageOfTheRest) {
    CostModel model;
    const Workload counted = on_screen(20, 2, full_hd), guessed = on_screen(20, 4);
    for (int i = 0; i < 20; ++i) model.correct(counted, Milliseconds(1));
    EXPECT_NEAR(model.expected(counted).count(), 1, 0.01);
    for (int i = 0; i < 20; ++i) model.correct(guessed, Milliseconds(0.1));
    EXPECT_NEAR(model.expected(guessed).count(), 0.1, 0.01);
    EXPECT_NEAR(model.expected(counted).count(), 1, 0.01);
    // Four triangles cannot cover the screen twenty times, so the GPU must be slower.
    for (int i = 0; i < 20; ++i) model.correct(guessed, Milliseconds(20));
    EXPECT_GT(model.expected(counted).count(), 4);
}

TEST(CostModel, DrawsWhosePixelsWereNeverShadedDoNotLoosenIt) {
    CostModel model;
    Workload hidden = on_screen(20, 2, full_hd);
    const Milliseconds before = model.expected(hidden);
    hidden.may_be_rejected = true;
    for (int i = 0; i < 100; ++i) model.correct(hidden, Milliseconds(0.001));
    EXPECT_EQ(model.expected(hidden), before);
    model.correct(hidden, 2 * before);
    EXPECT_GT(model.expected(hidden), before);

    // Nothing tells it of those that lie beyond the far plane.
    hidden.may_be_rejected = false;
    for (int i = 0; i < 100; ++i) model.correct(hidden, Milliseconds(0.001));
    EXPECT_EQ(model.judge(on_screen(1000, 20, 20 * full_hd), metal_wait), Verdict::too_heavy);
}

TEST(CostModel, TheLoadAndStoreOfASplitPassAreNotTheDrawsTime) {
    constexpr double bytes_4k = 3840 * 2160 * 12.0;
    constexpr Milliseconds transfer(2 * bytes_4k / 68e6);
    for (Workload work : {on_screen(20, 2, 256 * 256), on_screen(20, 1000)}) {
        work.target_bytes = bytes_4k;
        CostModel model;
        const Milliseconds own = model.expected(work);
        EXPECT_FALSE(model.spend(work)) << "timing it would cost more than drawing it";
        for (int i = 0; i < 20; ++i) model.correct(work, own + transfer);
        EXPECT_NEAR(model.expected(work).count(), own.count(), 1e-6);
        for (int i = 0; i < 40; ++i) model.correct(work, Milliseconds(20) + transfer);
        EXPECT_NEAR(model.expected(work).count(), 20, 1.1);
    }
}

TEST(CostModel, AMeshIsCountedIfAHundredLayersOfItCouldTripATimeout) {
    for (double steps = 1; steps < 2048; ++steps) {
        Workload mesh = on_screen(steps, 1000);
        mesh.most_pixels = 8 * full_hd;
        mesh.most_is_assumed = true;
        const CostModel model;
        const double layer_ms = model.expected(on_screen(steps, 2)).count();
        if (layer_ms > 15 && 100 * layer_ms < 2000) continue;
        ASSERT_EQ(model.judge(mesh, metal_wait), layer_ms > 15 ? Verdict::count_first : Verdict::interpret) << steps;
    }
}

// Whatever the model has come to believe, and however much each draw really covers.
TEST(CostModel, NoBatchCanOutlastTheGuard) {
    std::mt19937 random(9);
    const auto up_to = [&](double most) { return std::pow(most, std::uniform_real_distribution(0.0, 1.0)(random)); };
    CostModel model;
    double batch_ms = 0;
    int interpreted = 0;
    for (int draw = 0; draw < 20000; ++draw) {
        model.begin_frame();
        model.note_coverage(on_screen(1, 100), 0);
        Workload work = on_screen(up_to(1000), std::floor(up_to(1e6)));
        const double pixels = work.primitives * up_to(full_hd);
        Verdict verdict = model.judge(work, metal_wait);
        if (verdict == Verdict::count_first) work.counted = pixels, verdict = model.judge(work, metal_wait);
        if (verdict == Verdict::submit_first)
            model.begin_batch(), batch_ms = 0, verdict = model.judge(work, metal_wait);
        if (verdict != Verdict::interpret) continue;
        ++interpreted;
        model.spend(work);
        batch_ms += (work.vertex_steps + pixels * work.pixel_steps) / 1.2e7;
        ASSERT_LE(batch_ms, CostModel::timeout_guard.count());
    }
    EXPECT_GT(interpreted, 10000);
}

}  // namespace
}  // namespace planish::interpreter
