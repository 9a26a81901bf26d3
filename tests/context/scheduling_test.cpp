/// What the context records and when it waits, seen on a GPU that finishes nothing until it is waited for.
#include "support/null_backend.h"

namespace planish::test {
namespace {

class Scheduling : public NullDeviceTest {
protected:
    /// The totals since the last call, once everything recorded has been submitted.
    Statistics recorded() {
        gpu().flush();
        const Statistics before = std::exchange(totals_, gpu().statistics());
        return {.render_passes = totals_.render_passes - before.render_passes,
                .folded_clears = totals_.folded_clears - before.folded_clears,
                .barriers = totals_.barriers - before.barriers,
                .gpu_waits = totals_.gpu_waits - before.gpu_waits};
    }

private:
    Statistics totals_;
};

TEST_F(Scheduling, ClearsBecomeLoadActionsEvenWhenIssuedEarly) {
    const Texture first = target(), second = target(), depth = target(1, 1, Format::d24_unorm_s8_uint);
    recorded();
    gpu().clear(second);
    gpu().clear(first);
    gpu().clear_depth_stencil(depth, 1.0F);
    gpu().clear_depth_stencil(depth, {}, 0);
    gpu().set_target(first, depth);
    draw_tint({});
    gpu().set_target(second);
    draw_tint({});
    const Statistics frame = recorded();
    EXPECT_EQ(frame.render_passes, 2);
    EXPECT_EQ(frame.folded_clears, 3);
}

TEST_F(Scheduling, UploadsAndNewResourcesDoNotSplitAPass) {
    const Buffer constants = buffer({.size = 32}), dynamic = buffer({.size = 16, .memory = Memory::dynamic});
    const Texture out = target();
    use_pixel_shader(R"(cbuffer A : register(b0) { float4 a; }; cbuffer B : register(b1) { float4 b; }; Texture2D image;
                        float4 main() : SV_Target { return a + b + image.Load(0); })");
    gpu().set_constant_buffer(Stage::pixel, 0, constants);
    gpu().set_constant_buffer(Stage::pixel, 1, dynamic);
    for (int i = 0; i < 10; ++i) {
        const Texture image = texture({});
        gpu().set_target({});
        gpu().set_target(out);
        gpu().update(image, {i});
        gpu().update(constants, std::vector<int>(i % 2 ? 8 : 1, i));
        gpu().map(dynamic, Map::discard).write(i);
        gpu().set_texture(Stage::pixel, 0, image);
        gpu().draw(3);
    }
    EXPECT_EQ(recorded().render_passes, 1);
}

TEST_F(Scheduling, IndependentWorkSharesOneBarrier) {
    const Texture layers = texture({.layers = 8, .target = true}), out = target();
    recorded();
    for (uint16_t layer = 0; layer < 8; ++layer) {
        gpu().set_target(TextureView(layers).layer(layer));
        draw_tint({});
    }
    gpu().set_target(out);
    use_pixel_shader(sample_hlsl);
    for (uint16_t layer = 0; layer < 8; ++layer) {
        gpu().set_texture(Stage::pixel, 0, TextureView(layers).layer(layer));
        gpu().draw(3);
    }
    EXPECT_EQ(recorded().barriers, 1);
}

TEST_F(Scheduling, WriteMapsNeverWait) {
    const Buffer dynamic = buffer({.size = 16, .memory = Memory::dynamic}), sink = buffer({.size = 16});
    const Texture image = texture({.memory = Memory::dynamic});
    for (const Map mode : {Map::discard, Map::write, Map::no_overwrite}) {
        gpu().copy(sink, dynamic);
        gpu().flush();
        EXPECT_TRUE(gpu().map(dynamic, mode));
        EXPECT_TRUE(gpu().map(image, mode));
        EXPECT_TRUE(gpu().map(sink, Map::discard));
    }
    EXPECT_EQ(null().last_waited_for, 0);
}

TEST_F(Scheduling, AReadWaitsOnlyForTheBatchThatWroteIt) {
    const Texture out = target(), staging = texture({.memory = Memory::readback});
    const uint64_t before = gpu().flush().value;
    gpu().copy(staging, out);
    gpu().set_target(out);
    draw_tint({});
    EXPECT_FALSE(gpu().map(staging, Map::read_if_ready));
    EXPECT_EQ(null().last_waited_for, 0);

    const Fence drawn = gpu().flush();
    EXPECT_TRUE(gpu().map(staging, Map::read));
    EXPECT_EQ(null().last_waited_for, before + 1);
    EXPECT_FALSE(device().passed(drawn));
    EXPECT_TRUE(gpu().map(staging, Map::read_if_ready));
}

TEST_F(Scheduling, ThreeFramesAreInFlight) {
    gpu().set_target(target());
    std::vector<Fence> frames;
    for (size_t frame = 0; frame < 6; ++frame) {
        draw_tint({});
        frames.push_back(gpu().end_frame());
        EXPECT_EQ(null().last_waited_for, frame < 3 ? 0 : frames[frame - 3].value);
    }
}

TEST_F(Scheduling, ALongPassIsSentEarlyOnlyToADiscreteGpuThatIsIdle) {
    const auto batches_of_slow_draws = [&] {
        const uint64_t before = gpu().statistics().submissions;
        for (int draw = 0; draw < 400; ++draw) {
            draw_tint({static_cast<float>(draw)});
            if (draw % 100 == 0) std::this_thread::sleep_for(std::chrono::milliseconds(3));
        }
        return gpu().statistics().submissions - before;
    };
    gpu().set_target(target());
    draw_tint({});
    gpu().finish();
    EXPECT_EQ(batches_of_slow_draws(), 0);
    gpu().finish();

    null().become_discrete();
    EXPECT_EQ(batches_of_slow_draws(), 1) << "the GPU is busy with that one";
    gpu().finish();
    null().lag = 0;
    EXPECT_GE(batches_of_slow_draws(), 2);
}

TEST_F(Scheduling, AThreadThatWillWaitSendsItsOwnBatch) {
    desc_.submission = Submission::own_thread;
    gpu().set_target(target());
    draw_tint({});
    device().wait(gpu().flush());
    EXPECT_NE(null().last_sender, std::this_thread::get_id());
    draw_tint({});
    gpu().finish();
    EXPECT_EQ(null().last_sender, std::this_thread::get_id());
}

TEST_F(Scheduling, DestructionWaitsForTheGpu) {
    const Texture out = target();
    const Shader pixel = use_pixel_shader(tint_hlsl);
    gpu().set_target(out);
    gpu().draw(3);
    device().wait_for_compiles();
    const int64_t alive = null().live_objects;
    gpu().reset_state();
    device().destroy(out);
    gpu().flush();
    gpu().flush();
    EXPECT_GE(null().live_objects, alive);
    device().destroy(pixel);
    gpu().finish();
    EXPECT_LT(null().live_objects, alive);
}

TEST_F(Scheduling, TheUploadRingStaysWithinItsBudget) {
    desc_.upload_budget = 8 << 20;
    const Buffer sink = buffer({.size = 1 << 20});
    const std::vector<char> bytes(1 << 20);
    for (uint32_t i = 0; i < 1000; ++i) {
        gpu().update(sink, std::span(bytes).first(1 + i * 7919 % (i % 8 ? 50000 : bytes.size())));
        ASSERT_LE(gpu().statistics().upload_ring_bytes, desc_.upload_budget);
    }
}

TEST_F(Scheduling, DynamicBuffersThatFallIdleDoNotPinTheRing) {
    desc_.upload_budget = 4 << 20;
    const Buffer sink = buffer({.size = 16 << 10});
    std::vector<Buffer> idle;
    for (uint32_t i = 0; i < 200; ++i) {
        idle.push_back(buffer({.size = 4, .memory = Memory::dynamic}));
        gpu().copy(sink, idle.back());
        gpu().update(idle.back(), i);
        for (int n = 0; n < 8; ++n) gpu().update(sink, std::vector<char>(16 << 10));
        gpu().end_frame();
    }
    EXPECT_LE(gpu().statistics().upload_ring_bytes, desc_.upload_budget / 2);
    for (uint32_t i = 0; i < idle.size(); ++i) EXPECT_EQ(read<uint32_t>(idle[i])[0], i);
}

TEST_F(Scheduling, RunningOutOfMemoryIsReportedAndPasses) {
    const std::vector<char> bytes(8 << 20);  // More than the page that the ring has ready.
    const Buffer sink = buffer({.size = 8 << 20});
    null().memory_is_full = true;
    EXPECT_EQ(device().create_texture({}).error().code, ErrorCode::out_of_memory);
    EXPECT_EQ(gpu().read(sink).error().code, ErrorCode::out_of_memory);
    gpu().update(sink, bytes);
    EXPECT_EQ(take_errors().at(0).code, ErrorCode::out_of_memory);
    null().memory_is_full = false;
    gpu().update(sink, bytes);
    EXPECT_TRUE(gpu().read(sink));
}

TEST_F(Scheduling, TheUploadRingGrowsByAPageThatItHadReady) {
    const Buffer sink = buffer({.size = 4});
    gpu().finish();
    null().memory_is_full = true;
    gpu().update(sink, 1);
    gpu().finish();
    EXPECT_THAT(take_errors(), testing::IsEmpty());

    // The next one could not be made ahead, so it is made when it is needed.
    null().memory_is_full = false;
    const uint64_t first = gpu().statistics().upload_ring_bytes;
    const Buffer large = buffer({.size = 1 << 16});
    for (uint64_t bytes = 0; bytes < first; bytes += 1 << 16) gpu().update(large, std::vector<char>(1 << 16));
    EXPECT_EQ(gpu().statistics().upload_ring_bytes, 3 * first) << "a page that fills so soon is followed by a larger";
}

TEST_F(Scheduling, ABatchThatCannotBeSentFreesNothingInFlight) {
    const Buffer busy = buffer({.size = 4});
    gpu().flush();
    device().destroy(busy);
    null().has_command_buffers = false;
    gpu().flush();
    EXPECT_EQ(null().last_waited_for, 1);
    EXPECT_TRUE(device().lost());
    EXPECT_THAT(take_errors(), testing::ElementsAre(testing::Field(&Error::code, ErrorCode::out_of_memory),
                                                    testing::Field(&Error::code, ErrorCode::device_lost)));
}

TEST_F(Scheduling, RunningOutOfHeapWhileSendingLosesTheDeviceAndNothingHangs) {
    desc_.submission = Submission::own_thread;
    gpu().set_target(target());
    draw_tint({});
    null().has_heap_to_submit = false;
    gpu().finish();
    EXPECT_TRUE(device().lost());
    draw_tint({});
    device().wait(gpu().flush());
    EXPECT_THAT(take_errors(), testing::ElementsAre(testing::Field(&Error::code, ErrorCode::out_of_memory),
                                                    testing::Field(&Error::code, ErrorCode::device_lost)));
}

TEST_F(Scheduling, DeviceLossIsReportedOnceAndNothingHangs) {
    desc_.submission = Submission::own_thread;
    const Texture out = target();
    gpu().set_target(out);
    null().is_lost = true;
    for (int frame = 0; frame < 300; ++frame) {
        draw_tint({});
        gpu().end_frame();
    }
    EXPECT_TRUE(device().lost());
    EXPECT_EQ(gpu().read(out).error().code, ErrorCode::device_lost);
    EXPECT_THAT(take_errors(), testing::ElementsAre(testing::Field(&Error::code, ErrorCode::device_lost)));
}

}  // namespace
}  // namespace planish::test
