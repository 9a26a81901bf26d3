#include "planish/program.h"

#include "support/null_backend.h"

namespace planish::test {
namespace {

const GlslSource covering_vertices{R"(#version 330
    void main() { gl_Position = vec4(gl_VertexID == 1 ? 3 : -1, gl_VertexID == 2 ? 3 : -1, 0, 1); })",
                                   Stage::vertex};

using Programs = DeviceTest;

TEST_F(Programs, OneThatIsNotInUseKeepsItsResourcesToItself) {
    const GlslSource pixel{R"(#version 330
        uniform usampler2D image; uniform Block { uint word; }; out uvec2 color;
        void main() { color = uvec2(texelFetch(image, ivec2(0), 0).x, word); })",
                           Stage::pixel};
    const auto give = [&](Program& program, uint32_t value) {
        EXPECT_TRUE(program.set_texture("image", texture({.format = Format::r32_uint, .data = value})));
        EXPECT_TRUE(program.set_buffer("Block", buffer({.size = 16, .data = value})));
    };
    Program active = Program::link(device(), {covering_vertices, pixel}).value();
    Program idle = Program::link(device(), {covering_vertices, pixel}).value();
    const Texture out = target(1, 1, Format::rg32_uint);
    gpu().set_target(out);
    active.use();
    give(active, 1);
    give(idle, 2);
    EXPECT_FALSE(active.set_buffer("image", {}));
    EXPECT_FALSE(active.set_texture("Block", {}));
    gpu().draw(3);
    EXPECT_THAT(read<uint32_t>(out), testing::Each(1));
    idle.use();
    gpu().draw(3);
    EXPECT_THAT(read<uint32_t>(out), testing::Each(2));
}

using ProgramsOnTheNullBackend = NullDeviceTest;

TEST_F(ProgramsOnTheNullBackend, PassOnTheRequestToValidate) {
    const auto program = Program::link(device(), {covering_vertices}, {}, {.validate = true});
    ASSERT_FALSE(program);
    EXPECT_THAT(program.error().message, testing::HasSubstr("validates single shaders"));
}

}  // namespace
}  // namespace planish::test
