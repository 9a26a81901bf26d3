/// Metal 3's queue, which tracks hazards and residency itself.
#include "backend/metal/encode/queue.h"

namespace planish::backend::metal {
namespace {

class Queue3 final : public Queue {
public:
    explicit Queue3(Ref<MTLCommandQueue> queue) : queue_(std::move(queue)) {}

    NSObject* native() const override { return queue_; }

    bool recycle(Ref<MTL4CommandAllocator>&) override { return true; }
    bool begin(MTL4CommandAllocator*) override {
        commands_ = queue_->commandBuffer();
        return commands_ != nullptr;
    }
    void commit(const Block& on_completion) override {
        commands_->addCompletedHandler(&on_completion);
        commands_->commit();
    }

    Ref<RenderPassDescriptor> new_pass() override { return make<MTLRenderPassDescriptor>(); }
    RenderEncoder* open_render(RenderPassDescriptor* pass) override {
        pipeline_kind_ = ProgramKind::render;
        render_ = commands_->renderEncoder(pass->as<MTLRenderPassDescriptor>());
        return render_;
    }
    ComputeEncoder* open_compute() override {
        compute_ = commands_->computeEncoder();
        return compute_;
    }
    BlitEncoder* open_blit() override { return commands_->blitEncoder(); }
    void barrier(CommandEncoder*, MTLStages, MTLStages) override {}
    void map_targets(uint32_t) override {}
    void set_pipeline_kind(ProgramKind kind) override { pipeline_kind_ = kind; }

    void set_buffer(Stage stage, uint32_t index, BufferAt at) override {
        switch (stage) {
        case Stage::vertex:
            if (pipeline_kind_ == ProgramKind::render)
                return render_->setVertexBuffer(at.buffer->object, at.offset, index);
            if (pipeline_kind_ == ProgramKind::tile) return render_->setTileBuffer(at.buffer->object, at.offset, index);
            render_->setObjectBuffer(at.buffer->object, at.offset, index);
            return render_->setMeshBuffer(at.buffer->object, at.offset, index);
        case Stage::pixel: return render_->setFragmentBuffer(at.buffer->object, at.offset, index);
        case Stage::compute: return compute_->setBuffer(at.buffer->object, at.offset, index);
        case Stage::geometry: return;
        }
    }
    void set_stream(uint32_t index, BufferAt at, uint32_t stride) override {
        render_->setVertexStream(at.buffer->object, at.offset, stride, index);
    }
    void set_texture(Stage stage, uint32_t index, const Argument<MTLTexture>& texture) override {
        switch (stage) {
        case Stage::vertex:
            if (pipeline_kind_ == ProgramKind::render) return render_->setVertexTexture(texture.object, index);
            if (pipeline_kind_ == ProgramKind::tile) return render_->setTileTexture(texture.object, index);
            render_->setObjectTexture(texture.object, index);
            return render_->setMeshTexture(texture.object, index);
        case Stage::pixel: return render_->setFragmentTexture(texture.object, index);
        case Stage::compute: return compute_->setTexture(texture.object, index);
        case Stage::geometry: return;
        }
    }
    void set_sampler(Stage stage, uint32_t index, const Argument<MTLSamplerState>& sampler) override {
        switch (stage) {
        case Stage::vertex:
            if (pipeline_kind_ == ProgramKind::render) return render_->setVertexSampler(sampler.object, index);
            if (pipeline_kind_ == ProgramKind::tile) return render_->setTileSampler(sampler.object, index);
            render_->setObjectSampler(sampler.object, index);
            return render_->setMeshSampler(sampler.object, index);
        case Stage::pixel: return render_->setFragmentSampler(sampler.object, index);
        case Stage::compute: return compute_->setSampler(sampler.object, index);
        case Stage::geometry: return;
        }
    }
    void set_table(Stage stage, uint32_t index, const Argument<MTLVisibleFunctionTable>& table) override {
        switch (stage) {
        case Stage::vertex:
            if (pipeline_kind_ == ProgramKind::tile) return render_->setTileTable(table.object, index);
            return render_->setVertexTable(table.object, index);
        case Stage::pixel: return render_->setFragmentTable(table.object, index);
        case Stage::compute: return compute_->setTable(table.object, index);
        case Stage::geometry: return;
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
    ProgramKind pipeline_kind_ = ProgramKind::render;
};

}  // namespace

Result<Driver> open_metal3(Gpu& gpu) {
    // The core decides how far the CPU runs ahead, so the queue's own limit of 64 is raised out of its way.
    auto queue = gpu.device->newCommandQueue(1024);
    if (!queue) return out_of_memory("a queue");
    return Driver{make_compiler3(gpu), std::make_unique<Queue3>(std::move(queue))};
}

}  // namespace planish::backend::metal
