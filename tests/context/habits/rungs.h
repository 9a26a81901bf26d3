/// A fixture for what must be drawn alike by a compiled pipeline and by the interpreter.
#pragma once

#include "planish/program.h"
#include "support/device.h"

namespace planish::test {

class OnEachRung : public DeviceTest, public testing::WithParamInterface<Force> {
protected:
    explicit OnEachRung(Conventions conventions = Conventions::direct3d) {
        desc_.conventions = conventions;
        desc_.force = GetParam();
        desc_.stalls = StallPolicy::wait;
    }

    void SetUp() override { gpu().set_target(out = target(1, 1, Format::rgba32_float)); }

    /// Draws twice, since a warning comes only once, and gives what the second draw wrote over minus ones.
    Float4 drawn(uint32_t vertices = 3, uint32_t first = 0) {
        gpu().draw(vertices, first);
        gpu().clear(out, {-1, -1, -1, -1});
        gpu().draw(vertices, first);
        return read<Float4>(out)[0];
    }

    Texture texel(const Float4& color) { return texture({.format = Format::rgba32_float, .data = color}); }

    Texture out;
};

inline std::string name_rung(const testing::TestParamInfo<Force>& rung) {
    return rung.param == Force::none ? "compiled" : "interpreted";
}

#define PLANISH_ON_EACH_RUNG(suite) \
    INSTANTIATE_TEST_SUITE_P(, suite, testing::Values(Force::none, Force::interpreter), name_rung)

}  // namespace planish::test
