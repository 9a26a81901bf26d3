/// Metal 3, which tracks hazards and residency itself.
#include "backend/metal/enums.h"
#include "backend/metal/queue.h"
#include "backend/texels.h"

namespace planish::backend::metal {
namespace {

class Compiler3 final : public Compiler {
public:
    explicit Compiler3(MTLDevice* device) : device_(device) {}

    Result<Ref<MTLRenderPipelineState>> compile(const RenderProgram& program) override {
        const PipelineDesc& desc = program.desc;
        const auto described = make<MTLRenderPipelineDescriptor>();
        describe_render(described, program);
        described->setVertexFunction(program.vertex->object->as<MTLFunction>());
        if (program.fragment) described->setFragmentFunction(program.fragment->object->as<MTLFunction>());
        described->setAlphaToCoverageEnabled(desc.blend.alpha_to_coverage);
        described->setDepthAttachmentPixelFormat(to_metal(desc.targets.depth));
        if (has_stencil(desc.targets.depth)) described->setStencilAttachmentPixelFormat(to_metal(desc.targets.depth));
        for (uint32_t target = 0; target < max_targets; ++target) {
            if (!blends(desc.blend.targets[target])) continue;
            BlendDescriptor* attachment = described->colorAttachments()->at(target);
            attachment->as<MTLRenderPipelineColorAttachmentDescriptor>()->setBlendingEnabled(true);
        }
        NSError* error = nullptr;
        return made_or_refused(device_->newRenderPipeline(described, &error), program.label, error);
    }

    Result<Ref<MTLComputePipelineState>> compile(const Function& kernel, uint32_t threads,
                                                 std::string_view label) override {
        const auto described = make<MTLComputePipelineDescriptor>();
        describe_compute(described, threads, label);
        described->setComputeFunction(kernel.object->as<MTLFunction>());
        NSError* error = nullptr;
        return made_or_refused(device_->newComputePipeline(described, MTLPipelineOptionNone, nullptr, &error), label,
                               error);
    }

private:
    Ref<NSObject> new_function(const Source& source, MTLCompileOptions* options, NSError** error) override {
        const auto library = device_->newLibrary(to_ns(source.text), options, error);
        if (!library) return {};
        const auto none = make<MTLFunctionConstantValues>();
        return library->newFunction(to_ns(source.entry_point), source.constants ? source.constants : none.get(), error);
    }

    MTLDevice* device_;
};

class Queue3 final : public Queue {
public:
    explicit Queue3(Ref<MTLCommandQueue> queue) : queue_(std::move(queue)) {}

    NSObject* native() const override { return queue_; }

    bool recycle(Ref<MTL4CommandAllocator>&) override { return true; }
    bool begin(MTL4CommandAllocator*) override { return (commands_ = queue_->commandBuffer()) != nullptr; }
    void commit(const Block& on_completion) override {
        commands_->addCompletedHandler(&on_completion);
        commands_->commit();
    }

    Ref<RenderPassDescriptor> new_pass() override { return make<MTLRenderPassDescriptor>(); }
    RenderEncoder* open_render(RenderPassDescriptor* pass) override {
        return render_ = commands_->renderEncoder(pass->as<MTLRenderPassDescriptor>());
    }
    ComputeEncoder* open_compute() override { return compute_ = commands_->computeEncoder(); }
    BlitEncoder* open_blit() override { return commands_->blitEncoder(); }
    void barrier(CommandEncoder*) override {}
    void map_targets(uint32_t) override {}

    void set_buffer(Stage stage, uint32_t index, BufferAt at) override {
        switch (stage) {
        case Stage::vertex: return render_->setVertexBuffer(at.buffer->object, at.offset, index);
        case Stage::pixel: return render_->setFragmentBuffer(at.buffer->object, at.offset, index);
        case Stage::compute: return compute_->setBuffer(at.buffer->object, at.offset, index);
        }
    }
    void set_stream(uint32_t index, BufferAt at, uint32_t stride) override {
        render_->setVertexStream(at.buffer->object, at.offset, stride, index);
    }
    void set_texture(Stage stage, uint32_t index, const Argument<MTLTexture>& texture) override {
        switch (stage) {
        case Stage::vertex: return render_->setVertexTexture(texture.object, index);
        case Stage::pixel: return render_->setFragmentTexture(texture.object, index);
        case Stage::compute: return compute_->setTexture(texture.object, index);
        }
    }
    void set_sampler(Stage stage, uint32_t index, const Argument<MTLSamplerState>& sampler) override {
        switch (stage) {
        case Stage::vertex: return render_->setVertexSampler(sampler.object, index);
        case Stage::pixel: return render_->setFragmentSampler(sampler.object, index);
        case Stage::compute: return compute_->setSampler(sampler.object, index);
        }
    }

    void draw_indexed(MTLPrimitiveType primitive, MTLIndexType type, BufferAt indices,
                      const DrawIndexed& draw) override {
        render_->drawIndexed(primitive, draw.indices, type, indices.buffer->object, indices.offset, draw.instances,
                             draw.base_vertex, draw.first_instance);
    }
    void draw_indirect(MTLPrimitiveType primitive, BufferAt arguments) override {
        render_->drawIndirect(primitive, arguments.buffer->object, arguments.offset);
    }
    void draw_indexed_indirect(MTLPrimitiveType primitive, MTLIndexType type, BufferAt indices,
                               BufferAt arguments) override {
        render_->drawIndexedIndirect(primitive, type, indices.buffer->object, indices.offset, arguments.buffer->object,
                                     arguments.offset);
    }
    void dispatch_indirect(BufferAt arguments, MTLSize threads) override {
        compute_->dispatchIndirect(arguments.buffer->object, arguments.offset, threads);
    }

private:
    Ref<MTLCommandQueue> queue_;
    MTLCommandBuffer* commands_ = nullptr;
    MTLRenderCommandEncoder* render_ = nullptr;
    MTLComputeCommandEncoder* compute_ = nullptr;
};

}  // namespace

Result<Driver> open_metal3(Gpu& gpu) {
    // The core decides how far the CPU runs ahead, so the queue's own limit of 64 is raised out of its way.
    auto queue = gpu.device->newCommandQueue(1024);
    if (!queue) return out_of_memory("a queue");
    return Driver{std::make_unique<Compiler3>(gpu.device), std::make_unique<Queue3>(std::move(queue))};
}

}  // namespace planish::backend::metal
