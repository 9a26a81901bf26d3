/// A fixture that makes the same draws compiled and interpreted.
#pragma once

#include <functional>

#include "context/immediate_context.h"
#include "support/device.h"

namespace planish::test {

class BothWays : public DeviceTest {
protected:
    BothWays() {
        desc_.force = Force::interpreter;
        desc_.stalls = StallPolicy::wait;
    }

    context::ImmediateContext& inside() { return context::ImmediateContext::of(gpu()); }
    pipeline::InterpreterPlanner* interpreting() { return inside().pipelines.planner.interpreter(); }

    void interpret(bool on) {
        inside().pipelines.planner.set_policy(
            pipeline::Policy::create(desc_.stalls, on ? Force::interpreter : Force::none));
        inside().state.dirty |= context::dirty_pipeline;
    }

    /// The shaders that forced draws have left compiled, each with the reason.
    std::map<std::string, std::string> refusals() {
        std::map<std::string, std::string> reasons;
        for (const Stall& stall : device().stall_report().stalls) {
            if (stall.ns == 0) reasons[stall.shader] = stall.detail;
        }
        return reasons;
    }

    /// What `draw` leaves in a cleared target: compiled, then interpreted.
    template <typename T>
    std::array<std::vector<T>, 2> pictures(Texture picture, const std::function<void()>& draw) {
        std::array<std::vector<T>, 2> both;
        for (const bool interpreted : {false, true}) {
            interpret(interpreted);
            gpu().clear(picture, {});
            draw();
            both[interpreted] = read<T>(picture);
        }
        return both;
    }

    /// Also expects that the picture is not blank, and that no shader was refused.
    void expect_alike(Texture picture, float tolerance, const std::function<void()>& draw) {
        const uint64_t before = gpu().statistics().interpreted_draws;
        const auto [compiled, interpreted] = pictures<float>(picture, draw);
        EXPECT_GT(gpu().statistics().interpreted_draws, before);
        EXPECT_THAT(refusals(), testing::IsEmpty());
        EXPECT_THAT(compiled, testing::Contains(testing::Ne(0)));
        EXPECT_THAT(interpreted, testing::Pointwise(testing::NanSensitiveFloatNear(tolerance), compiled));
    }

    Texture float_target(uint32_t width, uint32_t height) {
        const Texture picture = target(width, height, Format::rgba32_float);
        gpu().set_target(picture);
        return picture;
    }
};

}  // namespace planish::test
