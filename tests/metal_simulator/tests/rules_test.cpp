// Each rule is broken here in at least one way. behaviour_test.cpp runs the same scenes correctly.
#include "metal_simulator/rules.h"

#include <gtest/gtest.h>
#include <sys/resource.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <functional>
#include <thread>

#include "metal_simulator/tests/scene.h"

namespace planish::simulator::test {
namespace {

struct Misuse {
    /// `act` takes the kind of scene that it needs.
    template <typename Act>
    Misuse(Rule broken, const char* how, Act act) : rule(broken), name(how), run(in_scene(+act)) {}

    template <typename AnyScene>
    static std::function<void()> in_scene(void (*act)(AnyScene&)) {
        return [act] {
            AnyScene scene;
            act(scene);
        };
    }

    Rule rule;
    const char* name;
    std::function<void()> run;
};

constexpr MTLSize one{1, 1, 1}, whole{4, 4, 1};
constexpr MTLOrigin corner{};

// clang-format off
const Misuse misuses[] = {
    {Rule::unknown_selector, "OfAnotherClass", [](Scene& s) { s.a->as<MTLTexture>()->width(); }},
    {Rule::unknown_selector, "OfMetal3OnMetal4", [](Scene4& s) { s.commands->as<MTLCommandBuffer>()->blitEncoder(); }},
    {Rule::wrong_class, "BufferForDescriptor", [](Scene& s) { s.device->newTexture(s.a->as<MTLTextureDescriptor>()); }},
    {Rule::wrong_class, "Metal4PassOnMetal3", [](Scene3& s) {
        s.commands->renderEncoder(s.pass<MTL4RenderPassDescriptor>()->as<MTLRenderPassDescriptor>());
    }},
    {Rule::nil_argument, "Descriptor", [](Scene& s) { s.device->newTexture(nullptr); }},
    {Rule::bad_enumerator, "TextureType", [](Scene& s) { s.shape()->setTextureType(MTLTextureType{10}); }},
    {Rule::index_range, "NinthAttachment", [](Scene& s) { s.pass()->colorAttachments()->at(8); }},
    {Rule::index_range, "PastTheTable", [](Scene4& s) { s.table()->setAddress(s.a->gpuAddress(), 1); }},
    {Rule::dead_object, "Message", [](Scene& s) {
        MTLBuffer* freed = s.buffer(4);
        freed->contents();
    }},
    {Rule::over_release, "Buffer", [](Scene& s) { api.objc_release(s.a); }},
    {Rule::over_release, "AutoreleasedString", [](Scene&) { api.objc_release(to_ns("text")); }},
    {Rule::over_release, "Device", [](Scene& s) { api.objc_release(s.device); }},
    {Rule::leak, "Buffer", [](Scene& s) { s.a.detach(); }},
    {Rule::no_pool, "OnAnotherThread", [](Scene& s) { std::thread([&] { s.device->name(); }).join(); }},
    {Rule::needs_metal4, "Queue", [](Scene& s) {
        settings().gpu = Gpu::metal3;
        s.device->as<MTL4Device>()->newMTL4CommandQueue();
    }},
    {Rule::buffer_length, "Zero", [](Scene& s) { s.buffer(0); }},
    {Rule::storage_mode, "SharedTextureOnMac2", [](Scene& s) {
        settings().gpu = Gpu::mac2;
        auto shape = s.shape();
        shape->setStorageMode(MTLStorageModeShared);
        s.device->newTexture(shape);
    }},
    {Rule::texture_shape, "TooManyLevels", [](Scene& s) {
        auto shape = s.shape();
        shape->setMipmapLevelCount(4);
        s.device->newTexture(shape);
    }},
    {Rule::format_ability, "CompressedTarget", [](Scene& s) { s.device->newTexture(s.shape(MTLPixelFormatBC1_RGBA)); }},
    {Rule::format_ability, "Depth24", [](Scene& s) { s.device->newTexture(s.shape(MTLPixelFormat{255})); }},
    {Rule::texture_view, "CubeOfOneSlice", [](Scene& s) {
        s.image->newView(MTLPixelFormatRGBA8Unorm, MTLTextureTypeCube, NSRange{0, 1}, NSRange{0, 1});
    }},
    {Rule::texture_backing, "SurfaceTooSmall", [](Scene& s) {
        auto shape = s.shape();
        shape->setStorageMode(MTLStorageModeShared);
        s.device->newSurfaceTexture(shape, Surface(2, 2).get(), 0);
    }},
    {Rule::texture_usage, "ViewInAnotherFormat", [](Scene& s) {
        s.image->newView(MTLPixelFormatR32Float, MTLTextureType2D, NSRange{0, 1}, NSRange{0, 1});
    }},
    {Rule::texture_usage, "NotATarget", [](Scene3& s) {
        s.target = s.device->newTexture(s.shape(MTLPixelFormatRGBA8Unorm, MTLTextureUsageShaderRead));
        s.render();
    }},
    {Rule::sampler_state, "ResourceId", [](Scene& s) {
        s.device->newSampler(make<MTLSamplerDescriptor>())->gpuResourceID();
    }},
    {Rule::fast_math, "ByDefault", [](Scene& s) { s.device->newLibrary(to_ns(scene_source), nullptr, nullptr); }},
    {Rule::function_kind, "KernelForVertices", [](Scene& s) {
        auto descriptor = s.describe_pipeline();
        descriptor->setVertexFunction(s.function("count"));
        s.device->newRenderPipeline(descriptor, MTLPipelineOptionNone, nullptr, nullptr);
    }},
    {Rule::vertex_layout, "StrideInAPlainTable", [](Scene4& s) { s.table()->setStream(s.a->gpuAddress(), 16, 0); }},
    {Rule::specialization, "OnMetal3", [](Scene3& s) { s.render(MTLPixelFormatUnspecialized); }},
    {Rule::buffer_state, "CommittedTwice", [](Scene3& s) {
        s.commands->commit();
        s.commands->commit();
    }},
    {Rule::buffer_state, "BegunTwice", [](Scene4& s) { s.commands->begin(s.allocator); }},
    {Rule::encoder_open, "TwoAtOnce", [](Scene3& s) {
        s.commands->blitEncoder();
        s.commands->blitEncoder();
    }},
    {Rule::encoder_open, "Released", [](Scene3& s) { s.commands->blitEncoder(); }},
    {Rule::encoder_ended, "Twice", [](Scene3& s) {
        BlitEncoder* encoder = s.commands->blitEncoder();
        encoder->endEncoding();
        encoder->endEncoding();
    }},
    {Rule::debug_group, "PopWithoutPush", [](Scene3& s) { s.commands->blitEncoder()->popDebugGroup(); }},
    {Rule::attachments, "SmallerThanThePass", [](Scene3& s) {
        auto pass = s.pass();
        pass->setRenderTargetWidth(5);
        s.commands->renderEncoder(pass);
    }},
    {Rule::attachment_map, "Unsupported", [](Scene4& s) {
        s.commands->renderEncoder(s.pass<MTL4RenderPassDescriptor>())
            ->setColorAttachmentMap(make<MTLLogicalToPhysicalColorAttachmentMap>());
    }},
    {Rule::no_pipeline, "Draw", [](Scene3& s) { s.draw(s.commands->renderEncoder(s.pass())); }},
    {Rule::pipeline_mismatch, "Format", [](Scene3& s) { s.draw(s.render(MTLPixelFormatBGRA8Unorm)); }},
    {Rule::depth_state, "WriteWithoutDepth", [](Scene3& s) {
        auto tests = make<MTLDepthStencilDescriptor>();
        tests->setDepthWriteEnabled(true);
        auto* encoder = s.render();
        encoder->setDepthStencilState(s.device->newDepthStencilState(tests));
        s.draw(encoder);
    }},
    {Rule::scissor, "Outside", [](Scene3& s) {
        const MTLScissorRect rect{1, 0, 4, 4};
        s.render()->setScissorRects(&rect, 1);
    }},
    {Rule::visibility, "NoBuffer", [](Scene3& s) {
        s.render()->setVisibilityResultMode(MTLVisibilityResultModeCounting, 0);
    }},
    {Rule::missing_binding, "Buffer", [](Scene3& s) {
        auto* encoder = s.render();
        encoder->setFragmentBuffer(nullptr, 0, 0);
        s.draw(encoder);
    }},
    {Rule::dangling_binding, "FreedBuffer", [](Scene4& s) {
        const auto table = s.table();
        const auto kernel = s.kernel();
        table->setAddress(s.buffer(4)->gpuAddress(), 0);
        auto* encoder = s.commands->computeEncoder();
        encoder->setArgumentTable(table);
        encoder->setComputePipelineState(kernel);
        encoder->dispatch(one, one);
    }},
    {Rule::texture_binding, "IntegersForFloats", [](Scene3& s) {
        s.image = s.device->newTexture(s.shape(MTLPixelFormatR32Uint));
        s.draw(s.render());
    }},
    {Rule::buffer_binding, "TooShort", [](Scene3& s) {
        s.a = s.buffer(12);
        s.draw(s.render());
    }},
    {Rule::buffer_binding, "UnalignedOnMac2", [](Scene3& s) {
        settings().gpu = Gpu::mac2;
        auto* encoder = s.render();
        encoder->setFragmentBuffer(s.a, 16, 0);
        s.draw(encoder);
    }},
    {Rule::empty_work, "NoVertices", [](Scene3& s) { s.draw(s.render(), 0); }},
    {Rule::threadgroup_size, "TooLarge", [](Scene3& s) {
        auto* encoder = s.commands->computeEncoder();
        encoder->setComputePipelineState(s.kernel());
        encoder->dispatch(one, MTLSize{32, 33, 1});
    }},
    {Rule::copy_range, "Overlap", [](Scene3& s) { s.commands->blitEncoder()->copyBuffer(s.a, 0, s.a, 4, 8); }},
    {Rule::copy_range, "LastRowUnpadded", [](Scene3& s) {
        s.commands->blitEncoder()->copyToTexture(s.buffer(112), 0, 32, 0, whole, s.image, 0, 0, corner, MTLBlitOptionNone);
    }},
    {Rule::copy_alignment, "OddOffset", [](Scene3& s) { s.commands->blitEncoder()->copyBuffer(s.a, 2, s.b, 0, 4); }},
    {Rule::copy_format, "DepthWithStencil", [](Scene3& s) {
        s.image = s.device->newTexture(s.shape(MTLPixelFormatDepth32Float_Stencil8));
        s.commands->blitEncoder()->copyFromTexture(s.image, 0, 0, corner, whole, s.a, 0, 32, 0, MTLBlitOptionNone);
    }},
    {Rule::pass_hazard, "SamplesItsTarget", [](Scene3& s) {
        s.image = s.target;
        auto* encoder = s.render();
        s.draw(encoder);
        encoder->endEncoding();
        s.finish();
    }},
    {Rule::missing_barrier, "ReadAfterWrite", [](Scene4& s) {
        s.copy(s.a, s.b);
        s.copy(s.b, s.a);
        s.commit();
    }},
    {Rule::missing_barrier, "BeforeAnotherStage", [](Scene4& s) {
        s.copy(s.a, s.b, MTLStageDispatch);
        s.copy(s.a, s.b);
        s.commit();
    }},
    {Rule::missing_barrier, "BetweenCommandBuffers", [](Scene4& s) {
        settings().paused = true;
        s.copy(s.a, s.b);
        s.commit();
        s.commands->begin(s.allocator);
        s.copy(s.a, s.b);
        s.commit();
    }},
    {Rule::missing_barrier, "InsideAnEncoder", [](Scene4& s) {
        auto* encoder = s.commands->computeEncoder()->as<BlitEncoder>();
        encoder->fillBuffer(s.a, NSRange{0, 8}, 1);
        encoder->as<MTL4CommandEncoder>()->barrierBeforeLaterEncoders(MTLStageBlit, MTLStageBlit, MTL4VisibilityOptionDevice);
        encoder->fillBuffer(s.a, NSRange{4, 8}, 2);
        encoder->endEncoding();
        s.commit();
    }},
    {Rule::queue_race, "TwoWriters", [](Scene3& s) {
        settings().paused = true;
        s.fill();
        s.commands->commit();
        s.commands = s.device->newCommandQueue(1)->commandBuffer();
        s.fill();
        s.commands->commit();
    }},
    {Rule::not_resident, "NeverCommitted", [](Scene4& s) {
        const auto late = s.buffer(4);
        s.resident->addAllocation(late);
        s.copy(s.a, late);
        s.commit();
    }},
    {Rule::not_resident, "RemovedInFlight", [](Scene4& s) {
        settings().paused = true;
        s.copy(s.a, s.b);
        s.commit();
        s.resident->removeAllocation(s.b);
        s.resident->commit();
        settings().paused = false;
        live_objects();
    }},
    {Rule::freed_in_flight, "Buffer", [](Scene4& s) {
        settings().paused = true;
        s.copy(s.a, s.b);
        s.commit();
        s.resident->removeAllocation(s.b);
        s.resident->commit();
        s.b = {};
    }},
    {Rule::allocator_in_use, "ResetEarly", [](Scene4& s) {
        settings().paused = true;
        s.commit();
        s.allocator->reset();
    }},
    {Rule::allocator_in_use, "Shared", [](Scene4& s) { s.device4->newCommandBuffer()->begin(s.allocator); }},
    {Rule::function_table, "BufferInItsPlace", [](Scene3& s) {
        auto descriptor = make<MTLComputePipelineDescriptor>();
        descriptor->setComputeFunction(s.function("call"));
        MTLComputeCommandEncoder* encoder = s.commands->computeEncoder();
        encoder->setComputePipelineState(s.device->newComputePipeline(descriptor, MTLPipelineOptionNone, nullptr, nullptr));
        encoder->setBuffer(s.a, 0, 0);
        encoder->dispatch(one, one);
    }},
    {Rule::threadgroup_size, "NotTheMultiplePromised", [](Scene3& s) {
        auto descriptor = make<MTLComputePipelineDescriptor>();
        descriptor->setComputeFunction(s.function("count"));
        descriptor->setGroupsAreWhole(true);
        MTLComputeCommandEncoder* encoder = s.commands->computeEncoder();
        encoder->setComputePipelineState(s.device->newComputePipeline(descriptor, MTLPipelineOptionNone, nullptr, nullptr));
        encoder->setBuffer(s.a, 0, 0);
        encoder->dispatch(one, MTLSize{48, 1, 1});
    }},
    {Rule::pipeline_mismatch, "MeshDrawWithVertices", [](Scene3& s) { s.render()->drawMesh(one, one, one); }},
    {Rule::pipeline_mismatch, "TileDispatchWithVertices", [](Scene3& s) { s.render()->dispatchTiles(one); }},
    {Rule::damaged_archive, "OneByteChanged", [](Scene& s) {
        const std::string path = testing::TempDir() + "planish-damaged-archive";
        auto descriptor = make<MTLBinaryArchiveDescriptor>();
        s.archive()->serialize(NSURL::fromPath(to_ns(path)), nullptr);
        std::fstream(path, std::ios::in | std::ios::out).seekp(40).put('!');
        descriptor->setUrl(NSURL::fromPath(to_ns(path)));
        s.device->newBinaryArchive(descriptor, nullptr);
    }},
    {Rule::layer_setup, "Format", [](DisplayScene& s) { s.native->setPixelFormat(MTLPixelFormatRGBA8Unorm); }},
    {Rule::presentation, "Twice", [](DisplayScene& s) {
        s.run_loop();
        s.drawables[0]->present();
        s.drawables[0]->present();
    }},
    {Rule::presentation, "WhileBeingDrawn", [](DisplayScene& s) {
        settings().paused = true;
        s.run_loop();
        s.target = Ref<MTLTexture>::retain(s.drawables[0]->texture());
        s.commands->renderEncoder(s.pass())->endEncoding();
        s.commands->commit();
        s.drawables[0]->present();
    }},
    {Rule::one_compiler, "Two", [](Scene4& s) {
        const auto first = s.device4->newCompiler(make<MTL4CompilerDescriptor>(), nullptr);
        s.device4->newCompiler(make<MTL4CompilerDescriptor>(), nullptr);
    }},
    {Rule::archive_race, "CompileOnAnotherThread", [](Scene& s) {
        const auto archive = s.archive();
        const auto descriptor = s.describe_pipeline();
        settings().compile_times = true;
        std::atomic<bool> done = false;
        std::thread compiler([&] {
            const Pool pool;
            for (int i = 0; i < 1000; ++i) s.device->newRenderPipeline(descriptor, MTLPipelineOptionNone, nullptr, nullptr);
            done = true;
        });
        while (!done) archive->serialize(NSURL::fromPath(to_ns(archiver_root() + "/archive")), nullptr);
        compiler.join();
    }},
    {Rule::archiver_folder, "LeftBehind", [](Scene& s) { s.archive(); }},
    {Rule::archiver_folder, "RemovedEarly", [](Scene& s) {
        const auto archive = s.archive();
        std::filesystem::remove_all(archiver_root());
        archive->serialize(NSURL::fromPath(to_ns(archiver_root())), nullptr);
    }},
    {Rule::intel_no_fragment, "DepthOnly", [](Scene& s) {
        settings().gpu = Gpu::intel;
        auto descriptor = s.describe_pipeline();
        descriptor->setFragmentFunction(nullptr);
        s.device->newRenderPipeline(descriptor, MTLPipelineOptionNone, nullptr, nullptr);
    }},
    {Rule::working_set, "OneBufferTooMany", [](Scene4& s) {
        settings().working_set = 2048;
        s.resident->addAllocation(s.buffer(4));
        s.resident->commit();
    }},
    {Rule::index_overrun, "Indirect", [](Scene3& s) {
        const uint32_t arguments[] = {3, 1, 255, 0, 0};
        std::memcpy(s.a->contents(), arguments, sizeof arguments);
        auto* encoder = s.render();
        encoder->drawIndexedIndirect(MTLPrimitiveTypeTriangle, MTLIndexTypeUInt32, s.b, 0, s.a, 0);
        encoder->endEncoding();
        s.finish();
    }},
    {Rule::resolve_target, "SecondSlice", [](Scene3& s) {
        auto samples = s.shape(), layers = s.shape();
        samples->setTextureType(MTLTextureType2DMultisample);
        samples->setSampleCount(4);
        layers->setTextureType(MTLTextureType2DArray);
        layers->setArrayLength(2);
        s.target = s.device->newTexture(samples);
        auto pass = s.pass();
        auto* color = pass->colorAttachments()->at(0);
        color->setStoreAction(MTLStoreActionStoreAndMultisampleResolve);
        color->setResolveTexture(s.device->newTexture(layers));
        color->setResolveSlice(1);
        s.commands->renderEncoder(pass);
    }},
    {Rule::masked_stencil, "Replace", [](Scene3& s) {
        constexpr MTLPixelFormat format = MTLPixelFormatDepth32Float_Stencil8;
        auto pipeline = s.describe_pipeline();
        pipeline->setFragmentFunction(s.function("masked"));
        pipeline->setDepthAttachmentPixelFormat(format);
        pipeline->setStencilAttachmentPixelFormat(format);
        auto stencil = make<MTLStencilDescriptor>();
        stencil->setDepthFailureOperation(MTLStencilOperationReplace);
        auto tests = make<MTLDepthStencilDescriptor>();
        tests->setFrontFaceStencil(stencil);
        s.image = s.mipmapped(format);
        auto pass = s.pass();
        pass->depthAttachment()->setTexture(s.image);
        pass->stencilAttachment()->setTexture(s.image);
        auto* encoder = s.commands->renderEncoder(pass);
        encoder->setRenderPipelineState(s.device->newRenderPipeline(pipeline, MTLPipelineOptionNone, nullptr, nullptr));
        encoder->setDepthStencilState(s.device->newDepthStencilState(tests));
        s.draw(encoder);
    }},
    {Rule::both_aspects, "DepthAlone", [](Scene3& s) {
        settings().gpu = Gpu::intel;
        auto pass = s.pass();
        pass->depthAttachment()->setTexture(s.mipmapped(MTLPixelFormatDepth32Float_Stencil8));
        s.commands->renderEncoder(pass);
    }},
    {Rule::packed_upload, "OnAmd", [](Scene3& s) {
        settings().gpu = Gpu::mac2;
        s.commands->blitEncoder()->copyToTexture(s.a, 0, 16, 0, whole, s.mipmapped(MTLPixelFormatRG11B10Float), 0, 0, corner, MTLBlitOptionNone);
    }},
    {Rule::intel_small_mip, "ThirdLevel", [](Scene3& s) {
        settings().gpu = Gpu::intel;
        s.clear(MTLPixelFormatR8Unorm, 0, 2);
    }},
    {Rule::intel_large_clear, "OneBeyond", [](Scene3& s) {
        settings().gpu = Gpu::intel;
        s.clear(MTLPixelFormatR32Uint, 0x1p24 + 1);
    }},
    {Rule::intel_depth_copy, "FromABuffer", [](Scene3& s) {
        settings().gpu = Gpu::intel;
        s.commands->blitEncoder()->copyToTexture(s.a, 0, 16, 0, whole, s.mipmapped(MTLPixelFormatDepth32Float), 0, 0, corner, MTLBlitOptionNone);
    }},
    {Rule::intel_depth_copy, "ToTheThirdLevel", [](Scene3& s) {
        settings().gpu = Gpu::intel;
        s.image = s.mipmapped(MTLPixelFormatDepth32Float);
        s.commands->blitEncoder()->copyTexture(s.image, 0, 0, corner, one, s.image, 0, 2, corner);
    }},
    {Rule::amd_clear_value, "AHalf", [](Scene3& s) {
        settings().gpu = Gpu::mac2;
        s.clear(MTLPixelFormatR8Unorm, 0.5);
    }},
    {Rule::amd_unread_target, "OnlyATarget", [](Scene& s) {
        settings().gpu = Gpu::mac2;
        auto shape = s.shape(MTLPixelFormatRGBA8Unorm, MTLTextureUsageRenderTarget);
        shape->setTextureType(MTLTextureType2DMultisample);
        shape->setSampleCount(4);
        s.device->newTexture(shape);
    }},
    {Rule::visibility, "Beyond64KiB", [](Scene3& s) {
        auto pass = s.pass();
        pass->setVisibilityResultBuffer(s.buffer(128 << 10));
        s.commands->renderEncoder(pass)->setVisibilityResultMode(MTLVisibilityResultModeCounting, 64 << 10);
    }},
    {Rule::unbalanced, "Transaction", [](Scene&) { CATransaction::commit(); }},
};
// clang-format on

std::string name_of(Rule rule) {
    return std::string(rule_texts[static_cast<size_t>(rule)].name);
}

// One test for all, since a process for each would cost more than they do.
TEST(RulesDeathTest, EachMisuseAbortsWithItsRule) {
    GTEST_FLAG_SET(death_test_style, "threadsafe");
    const rlimit no_core{};
    setrlimit(RLIMIT_CORE, &no_core);
    for (const Misuse& misuse : misuses)
        EXPECT_DEATH((misuse.run(), std::exit(0)), "metal simulator: " + name_of(misuse.rule) + ": ") << misuse.name;
}

TEST(Rules, NoneLacksAMisuse) {
    for (size_t i = 0; i < std::size(rule_texts); ++i)
        EXPECT_GT(std::ranges::count(misuses, static_cast<Rule>(i), &Misuse::rule), 0) << rule_texts[i].name;
}

}  // namespace
}  // namespace planish::simulator::test
