/// A small, correct Metal program, written against the binding, for tests to get wrong in one way each.
#pragma once

#include <array>
#include <future>

#include "backend/metal/binding/binding.h"
#include "metal_simulator/simulator.h"

namespace planish::simulator::test {

using namespace mtl;

inline constexpr const char* scene_source = R"(
#include <metal_stdlib>
using namespace metal;

struct Corner {
    float4 position [[position]];
};

struct Color {
    float4 value [[color(0)]];
};

vertex Corner cover(uint id [[vertex_id]]) {
    Corner out = {};
    out.position = float4(id == 1 ? 3.0 : -1.0, id == 2 ? -3.0 : 1.0, 0.5, 1.0);
    return out;
}

fragment Color tint(constant float4& color [[buffer(0)]], texture2d<float> image [[texture(0)]]) {
    Color out = {};
    out.value = color + 0.0 * image.read(uint2(0, 0));
    return out;
}

struct Masked {
    float depth [[depth(any)]];
    uint mask [[sample_mask]];
};

fragment Masked masked(float4 at [[position]]) {
    if (at.x < 0.0) discard_fragment();
    Masked out = {};
    return out;
}

kernel void count(device uint* total [[buffer(0)]]) {
    total[0] += 1u;
}

kernel void call(visible_function_table<void()> functions [[buffer(0)]]) {
    functions[0]();
})";

struct Scene {
    Result<> loaded = load();
    Pool pool;
    Ref<MTLDevice> device = Ref<MTLDevice>::adopt(api.MTLCreateSystemDefaultDevice());
    Ref<MTLBuffer> a = buffer(1024), b = buffer(1024);
    Ref<MTLTexture> target = device->newTexture(shape()), image = device->newTexture(shape());

    Ref<MTLBuffer> buffer(NSUInteger length) { return device->newBuffer(length, MTLResourceStorageModeShared); }

    static Ref<MTLTextureDescriptor> shape(MTLPixelFormat format = MTLPixelFormatRGBA8Unorm,
                                           MTLTextureUsage usage = MTLTextureUsageShaderRead |
                                                                   MTLTextureUsageRenderTarget) {
        auto descriptor = make<MTLTextureDescriptor>();
        descriptor->setPixelFormat(format);
        descriptor->setWidth(4);
        descriptor->setHeight(4);
        descriptor->setUsage(usage);
        descriptor->setStorageMode(MTLStorageModePrivate);
        return descriptor;
    }

    Ref<MTLLibrary> library(const char* source = scene_source, NSError** error = nullptr) {
        auto options = make<MTLCompileOptions>();
        options->setFastMathEnabled(false);
        return device->newLibrary(to_ns(source), options, error);
    }

    Ref<MTLFunction> function(const char* name) {
        return library()->newFunction(to_ns(name), make<MTLFunctionConstantValues>(), nullptr);
    }

    Ref<MTLRenderPipelineDescriptor> describe_pipeline(MTLPixelFormat format = MTLPixelFormatRGBA8Unorm) {
        auto descriptor = make<MTLRenderPipelineDescriptor>();
        descriptor->setVertexFunction(function("cover"));
        descriptor->setFragmentFunction(function("tint"));
        descriptor->colorAttachments()->at(0)->setPixelFormat(format);
        return descriptor;
    }

    /// Of 4 by 4, with all its levels.
    Ref<MTLTexture> mipmapped(MTLPixelFormat format) {
        auto descriptor = shape(format);
        descriptor->setMipmapLevelCount(3);
        return device->newTexture(descriptor);
    }

    /// It holds one pipeline.
    Ref<MTLBinaryArchive> archive() {
        auto made = device->newBinaryArchive(make<MTLBinaryArchiveDescriptor>(), nullptr);
        made->addRender(describe_pipeline(), nullptr);
        return made;
    }

    Ref<MTLComputePipelineState> kernel() {
        auto descriptor = make<MTLComputePipelineDescriptor>();
        descriptor->setComputeFunction(function("count"));
        return device->newComputePipeline(descriptor, MTLPipelineOptionNone, nullptr, nullptr);
    }

    template <typename Descriptor = MTLRenderPassDescriptor>
    Ref<Descriptor> pass() {
        auto descriptor = make<Descriptor>();
        descriptor->colorAttachments()->at(0)->setTexture(target);
        return descriptor;
    }

    static void draw(RenderEncoder* encoder, NSUInteger vertices = 3) {
        encoder->draw(MTLPrimitiveTypeTriangle, 0, vertices, 1, 0);
    }

    /// Calls `commit(block)`, and waits for the block.
    template <typename Commit>
    static void await(Commit commit) {
        std::promise<void> done;
        const auto finish = [promise = &done](Completion*) { promise->set_value(); };
        const BlockOf<Completion, decltype(finish)> block(finish);
        commit(&block);
        done.get_future().wait();
    }
};

struct Scene3 : Scene {
    Ref<MTLCommandQueue> queue = device->newCommandQueue(4);
    MTLCommandBuffer* commands = queue->commandBuffer();

    /// Ready to draw.
    MTLRenderCommandEncoder* render(MTLPixelFormat format = MTLPixelFormatRGBA8Unorm) {
        MTLRenderCommandEncoder* encoder = commands->renderEncoder(pass());
        encoder->setRenderPipelineState(
            device->newRenderPipeline(describe_pipeline(format), MTLPipelineOptionNone, nullptr, nullptr));
        encoder->setFragmentBuffer(a, 0, 0);
        encoder->setFragmentTexture(image, 0);
        return encoder;
    }

    void clear(MTLPixelFormat format, double red, NSUInteger level = 0) {
        target = mipmapped(format);
        const auto descriptor = pass();
        MTLRenderPassColorAttachmentDescriptor* color = descriptor->colorAttachments()->at(0);
        color->setLevel(level);
        color->setLoadAction(MTLLoadActionClear);
        color->setClearColor(MTLClearColor{red, 0, 0, 0});
        commands->renderEncoder(descriptor)->endEncoding();
    }

    void fill() {
        BlitEncoder* encoder = commands->blitEncoder();
        encoder->fillBuffer(a, NSRange{0, 4}, 7);
        encoder->endEncoding();
    }

    void finish() {
        await([&](const Block* block) {
            commands->addCompletedHandler(block);
            commands->commit();
        });
    }
};

struct Scene4 : Scene {
    MTL4Device* device4 = device->as<MTL4Device>();
    Ref<MTLResidencySet> resident = device4->newResidencySet(make<MTLResidencySetDescriptor>(), nullptr);
    Ref<MTL4CommandQueue> queue = device4->newMTL4CommandQueue();
    Ref<MTL4CommandAllocator> allocator = device4->newCommandAllocator();
    Ref<MTL4CommandBuffer> commands = device4->newCommandBuffer();

    Scene4() {
        resident->addAllocation(a);
        resident->addAllocation(b);
        resident->commit();
        queue->addResidencySet(resident);
        commands->begin(allocator);
    }

    /// In an encoder of its own, which ends with a barrier before those stages.
    void copy(MTLBuffer* from, MTLBuffer* to, MTLStages before = {}) {
        MTL4ComputeCommandEncoder* encoder = commands->computeEncoder();
        encoder->as<BlitEncoder>()->copyBuffer(from, 0, to, 0, 4);
        if (before)
            encoder->as<MTL4CommandEncoder>()->barrierBeforeLaterEncoders(MTLStageBlit, before,
                                                                          MTL4VisibilityOptionDevice);
        encoder->endEncoding();
    }

    void commit(const Block* handler = nullptr) {
        commands->end();
        auto options = make<MTL4CommitOptions>();
        if (handler) options->addFeedbackHandler(handler);
        const std::array list{commands.get()};
        queue->commit(list.data(), 1, options);
    }

    Ref<MTL4ArgumentTable> table() {
        auto descriptor = make<MTL4ArgumentTableDescriptor>();
        descriptor->setMaxBufferBindCount(1);
        return device4->newArgumentTable(descriptor, nullptr);
    }
};

/// A layer, and a display link whose delegate keeps every drawable that it is given.
struct DisplayScene : Scene3 {
    static inline std::vector<Ref<CAMetalDrawable>> drawables;
    Layer layer;
    CAMetalLayer* native = static_cast<CAMetalLayer*>(layer.get());
    Ref<NSObject> delegate = instantiate(delegate_class());
    Ref<CAMetalDisplayLink> link =
        allocate(api.objc_getClass("CAMetalDisplayLink"))->as<CAMetalDisplayLink>()->initWithLayer(native);

    DisplayScene() {
        native->setDevice(device);
        native->setDrawableSize(CGSize{4, 4});
        link->setDelegate(delegate);
        link->addToRunLoop(NSRunLoop::current(), *api.NSDefaultRunLoopMode);
    }
    ~DisplayScene() {
        link->invalidate();
        drawables.clear();
    }

    static Class delegate_class() {
        static const Class made = [] {
            const Class type = api.objc_allocateClassPair(api.objc_getClass("NSObject"), "KeepsDrawables", 0);
            const auto update = +[](NSObject*, Selector, NSObject*, CAMetalDisplayLinkUpdate* given) {
                drawables.push_back(Ref<CAMetalDrawable>::retain(given->drawable()));
            };
            api.class_addMethod(type, api.sel_registerName("metalDisplayLink:needsUpdate:"),
                                reinterpret_cast<Implementation>(update), "v@:@@");
            api.objc_registerClassPair(type);
            return type;
        }();
        return made;
    }

    /// Gives how many drawables are out then.
    static size_t run_loop(double seconds = 60) {
        const Pool pool;
        NSRunLoop::current()->run(*api.NSDefaultRunLoopMode, NSDate::fromNow(seconds));
        return drawables.size();
    }
};

}  // namespace planish::simulator::test
