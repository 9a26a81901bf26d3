#include <future>
#include <thread>

#include "support/null_backend.h"

namespace planish::test {
namespace {

class Pipelines : public NullDeviceTest {
protected:
    /// Draws in a new batch, and says how its pipeline was made.
    char draw_once() {
        gpu().draw(3);
        gpu().flush();
        return null().drawn_with.back();
    }
};

TEST_F(Pipelines, ShadersCompileElsewhereFromTheMomentTheyAreCreated) {
    std::promise<std::thread::id> compiler;
    null().on_compile = [&](std::string_view) { compiler.set_value(std::this_thread::get_id()); };
    shader(Stage::pixel, tint_hlsl);
    EXPECT_NE(compiler.get_future().get(), std::this_thread::get_id());
}

TEST_F(Pipelines, ADrawLinksAtOnceAndTheOptimisedPipelineFollows) {
    std::promise<void> release;
    null().on_compile = [released = release.get_future().share()](std::string_view what) {
        if (what == "whole") released.wait();
    };
    gpu().set_target(target());
    use_pixel_shader(tint_hlsl);
    EXPECT_EQ(draw_once(), 'l');
    const uint64_t waits = gpu().statistics().compile_waits;

    gpu().set_blend({.targets = {{{.write_mask = 1}}}});
    EXPECT_EQ(draw_once(), 'l');
    release.set_value();
    while (draw_once() != 'w') std::this_thread::yield();
    EXPECT_EQ(gpu().statistics().linked_pipelines, 2);
    EXPECT_EQ(gpu().statistics().compile_waits, waits);
}

TEST_F(Pipelines, ADrawDoesNotQueueBehindOtherCompiles) {
    std::promise<void> release;
    null().on_compile = [released = release.get_future().share()](std::string_view what) {
        if (what == "compute") released.wait();
    };
    const ShaderCode slow = compile("[numthreads(1, 1, 1)] void main() {}", Stage::compute);
    for (unsigned i = 0; i <= std::thread::hardware_concurrency(); ++i) ASSERT_TRUE(device().create_shader(slow));
    gpu().set_target(target());
    use_pixel_shader(tint_hlsl);
    EXPECT_EQ(draw_once(), 'l');
    EXPECT_EQ(gpu().statistics().compile_waits, 2);
    release.set_value();
}

TEST_F(Pipelines, EqualLayoutsShareAPipelineAndDestroyedShadersLeaveNothing) {
    desc_.linking = Linking::whole;
    gpu().set_target(target());
    const Shader vertex = shader(Stage::vertex, "float4 main(float4 at : POSITION) : SV_Position { return at; }");
    int64_t objects = 0;
    for (uint64_t round = 1; round <= 3; ++round) {
        const Shader pixel = shader(Stage::pixel, tint_hlsl);
        gpu().set_shaders(vertex, pixel);
        for (const char* semantic : {"POSITION", "position"}) {
            gpu().set_input_layout(layout({{semantic}}));
            EXPECT_EQ(draw_once(), 'w');
        }
        EXPECT_EQ(gpu().statistics().compiled_pipelines, round);
        device().destroy(pixel);
        gpu().finish();
        if (round == 1) objects = null().live_objects;
        EXPECT_EQ(null().live_objects, objects);
    }
}

}  // namespace
}  // namespace planish::test
