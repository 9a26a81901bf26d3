// What the simulator does for a correct program: when its work runs, and what it pretends to be.
#include <gmock/gmock.h>

#include <thread>

#include "metal_simulator/tests/scene.h"

namespace planish::simulator::test {
namespace {

using namespace std::chrono_literals;
using testing::Each;

template <typename T>
T& contents_of(MTLBuffer* buffer) {
    return *static_cast<T*>(buffer->contents());
}

TEST(Simulator, DrawsAndLeavesNothingBehind) {
    {
        Scene3 s;
        contents_of<std::array<float, 4>>(s.a) = {1, 0.2F, 0, 0.6F};
        auto* encoder = s.render();
        s.draw(encoder);
        encoder->endEncoding();
        BlitEncoder* blit = s.commands->blitEncoder();
        blit->copyFromTexture(s.target, 0, 0, MTLOrigin{}, MTLSize{4, 4, 1}, s.b, 0, 16, 0, MTLBlitOptionNone);
        blit->endEncoding();
        s.finish();
        EXPECT_THAT((contents_of<std::array<uint32_t, 16>>(s.b)), Each(0x990033FF));
        EXPECT_THAT(live_objects(), testing::Contains("MTLCommandQueue"));
    }
    EXPECT_THAT(live_objects(), testing::IsEmpty());
}

TEST(Simulator, RunsWorkAfterTheCommitAndOnAnotherThread) {
    Scene3 s;
    std::promise<std::thread::id> handled;
    const auto note = [promise = &handled](Completion*) { promise->set_value(std::this_thread::get_id()); };
    const BlockOf<Completion, decltype(note)> block(note);
    s.fill();
    s.commands->addCompletedHandler(&block);
    settings().paused = true;
    s.commands->commit();
    auto thread = handled.get_future();
    EXPECT_EQ(thread.wait_for(20ms), std::future_status::timeout);
    EXPECT_EQ(contents_of<uint32_t>(s.a), 0);
    settings().paused = false;
    EXPECT_NE(thread.get(), std::this_thread::get_id());
    EXPECT_EQ(contents_of<uint32_t>(s.a), 0x07070707);
}

TEST(Simulator, ABarrierOrdersLaterEncodersAndCommandBuffers) {
    Scene4 s;
    contents_of<uint32_t>(s.a) = 5;
    settings().paused = true;
    s.copy(s.a, s.b, MTLStageBlit);
    s.copy(s.b, s.a, MTLStageBlit);
    s.commit();
    s.commands->begin(s.allocator);
    s.copy(s.a, s.b);
    s.await([&](const Block* block) {
        s.commit(block);
        settings().paused = false;
    });
    s.allocator->reset();
    EXPECT_EQ(contents_of<uint32_t>(s.b), 5);
}

TEST(Simulator, RunsOutOfDrawables) {
    DisplayScene s;
    for (size_t out = 1; out <= 3; ++out) EXPECT_EQ(s.run_loop(), out);
    EXPECT_EQ(s.run_loop(0.03), 3);
    s.drawables.back()->present();
    s.drawables.pop_back();
    EXPECT_EQ(s.run_loop(0.03), 2) << "the third is on the screen";
    s.drawables.back()->present();
    s.drawables.pop_back();
    EXPECT_EQ(s.run_loop(), 2);
    EXPECT_EQ(s.layer.screen().presents, 2);
}

TEST(Simulator, CountsCompilesAndCanTakeApplesTime) {
    Scene s;
    const auto descriptor = s.describe_pipeline();
    const uint64_t libraries = counts().libraries, pipelines = counts().pipelines;
    settings().compile_times = true;
    const auto start = std::chrono::steady_clock::now();
    EXPECT_TRUE(s.library() && s.device->newRenderPipeline(descriptor, MTLPipelineOptionNone, nullptr, nullptr));
    EXPECT_GE(std::chrono::steady_clock::now() - start, 105ms);
    settings().compile_times = false;
    EXPECT_EQ(counts().libraries, libraries + 1);
    EXPECT_EQ(counts().pipelines, pipelines + 1);
}

TEST(Simulator, WhatAppleWouldNotCompileIsAnError) {
    Scene s;
    NSError* error = nullptr;
    EXPECT_FALSE(s.library("kernel void broken() { nonsense; }", &error));
    EXPECT_THAT(describe(error), testing::HasSubstr("nonsense"));
    EXPECT_FALSE(s.device->newRenderPipeline(s.describe_pipeline(MTLPixelFormatR32Uint), MTLPipelineOptionNone, nullptr,
                                             &error));
    EXPECT_THAT(describe(error), testing::HasSubstr("not compatible with a MTLPixelFormatR32Uint"));
}

TEST(Simulator, OnlyApplesGpusFetchTheFramebufferAndOnlyInItsOwnType) {
    Scene s;
    const auto links = [&](Gpu gpu, MTLPixelFormat format) {
        settings().gpu = gpu;
        const auto descriptor = s.describe_pipeline(format);
        const auto library = s.library("fragment void peek(float4 held [[color(0)]]) {}");
        descriptor->setFragmentFunction(
            library->newFunction(to_ns("peek"), make<MTLFunctionConstantValues>(), nullptr));
        NSError* error = nullptr;
        return static_cast<bool>(s.device->newRenderPipeline(descriptor, MTLPipelineOptionNone, nullptr, &error));
    };
    EXPECT_TRUE(links(Gpu::metal3, MTLPixelFormatRGBA8Unorm));
    EXPECT_FALSE(links(Gpu::metal3, MTLPixelFormatRGBA8Uint));
    EXPECT_FALSE(links(Gpu::mac2, MTLPixelFormatRGBA8Unorm));
}

TEST(Simulator, PosesAsEachGpu) {
    Scene s;
    for (const Gpu gpu : {Gpu::mac2, Gpu::metal3, Gpu::metal4}) {
        settings().gpu = gpu;
        EXPECT_TRUE(s.device->supportsFamily(MTLGPUFamilyMetal3));
        EXPECT_EQ(s.device->supportsFamily(MTLGPUFamilyApple7), gpu != Gpu::mac2);
        EXPECT_EQ(s.device->supportsFamily(MTLGPUFamilyMetal4), gpu == Gpu::metal4);
        EXPECT_EQ(api.objc_getClass("MTL4CompilerDescriptor") != nullptr, gpu == Gpu::metal4);
    }
}

TEST(Simulator, AMessageToNilGivesZero) {
    ASSERT_TRUE(load());
    EXPECT_EQ(Message<NSUInteger()>::send(nullptr, api.sel_registerName("width")), 0);
    EXPECT_EQ(Message<double(double)>::send(nullptr, api.sel_registerName("GPUEndTime"), 1), 0);
}

}  // namespace
}  // namespace planish::simulator::test
