/// Metal 4's queue, which tracks and retains nothing.
#include <algorithm>

#include "backend/metal/encode/queue.h"

namespace planish::backend::metal {
namespace {

class Queue4 final : public Queue {
public:
    explicit Queue4(Gpu& gpu) : gpu_(gpu), device_(gpu.device->as<MTL4Device>()) {}

    bool open() {
        queue_ = device_->newMTL4CommandQueue();
        commands_ = device_->newCommandBuffer();
        auto resident = device_->newResidencySet(make<MTLResidencySetDescriptor>(), nullptr);
        if (!queue_ || !commands_ || !resident) return false;
        queue_->addResidencySet(resident);
        gpu_.residency.use(std::move(resident));

        for (uint32_t first = 0; first < max_targets; ++first) {
            maps_[first] = make<MTLLogicalToPhysicalColorAttachmentMap>();
            for (uint32_t target = 0; target < max_targets; ++target)
                maps_[first]->setPhysicalIndex((first + target) % max_targets, target);
        }
        const auto described = make<MTL4ArgumentTableDescriptor>();
        described->setMaxBufferBindCount(31);
        described->setMaxTextureBindCount(128);
        described->setMaxSamplerStateBindCount(16);
        described->setSupportAttributeStrides(true);
        described->setInitializeBindings(true);
        for (auto& table : tables_) table = device_->newArgumentTable(described, nullptr);
        return std::count(tables_.begin(), tables_.end(), nullptr) == 0;
    }

    NSObject* native() const override { return queue_; }

    bool recycle(Ref<MTL4CommandAllocator>& allocator) override {
        if (allocator) {
            allocator->reset();
        } else {
            allocator = device_->newCommandAllocator();
        }
        return allocator != nullptr;
    }
    bool begin(MTL4CommandAllocator* allocator) override {
        commands_->begin(allocator);
        return true;
    }
    void commit(const Block& on_completion) override {
        commands_->end();
        gpu_.residency.commit();
        const auto options = make<MTL4CommitOptions>();
        options->addFeedbackHandler(&on_completion);
        MTL4CommandBuffer* const buffers[] = {commands_};
        queue_->commit(buffers, 1, options);
    }

    Ref<RenderPassDescriptor> new_pass() override {
        auto pass = make<MTL4RenderPassDescriptor>();
        pass->setSupportColorAttachmentMapping(true);
        return pass;
    }
    RenderEncoder* open_render(RenderPassDescriptor* pass) override {
        render_ = commands_->renderEncoder(pass->as<MTL4RenderPassDescriptor>());
        if (!render_) return nullptr;
        render_->setArgumentTable(table(Stage::vertex), MTLRenderStageVertex);
        render_->setArgumentTable(table(Stage::pixel), MTLRenderStageFragment);
        return render_;
    }
    ComputeEncoder* open_compute() override {
        compute_ = commands_->computeEncoder();
        if (compute_) compute_->setArgumentTable(table(Stage::compute));
        return compute_;
    }
    BlitEncoder* open_blit() override { return reinterpret_cast<BlitEncoder*>(open_compute()); }
    void barrier(CommandEncoder* last, MTLStages after, MTLStages before) override {
        last->as<MTL4CommandEncoder>()->barrierBeforeLaterEncoders(after, before, MTL4VisibilityOptionDevice);
    }
    void map_targets(uint32_t first) override { render_->setColorAttachmentMap(maps_[first]); }
    void set_pipeline_kind(ProgramKind kind) override {
        if (kind == ProgramKind::render) return;
        render_->setArgumentTable(table(Stage::vertex), kind == ProgramKind::tile
                                                            ? MTLRenderStageTile
                                                            : MTLRenderStageObject | MTLRenderStageMesh);
    }

    void set_buffer(Stage stage, uint32_t index, BufferAt at) override {
        table(stage)->setAddress(at.address(), index);
    }
    void set_stream(uint32_t index, BufferAt at, uint32_t stride) override {
        table(Stage::vertex)->setStream(at.address(), stride, index);
    }
    void set_texture(Stage stage, uint32_t index, const Argument<MTLTexture>& texture) override {
        table(stage)->setTexture(texture.id, index);
    }
    void set_sampler(Stage stage, uint32_t index, const Argument<MTLSamplerState>& sampler) override {
        table(stage)->setSampler(sampler.id, index);
    }
    void set_table(Stage stage, uint32_t index, const Argument<MTLVisibleFunctionTable>& functions) override {
        table(stage)->setResource(functions.id, index);
    }

    void draw_indexed(MTLPrimitiveType primitive, MTLIndexType type, BufferAt indices,
                      const DrawIndexed& draw) override {
        render_->drawIndexed(primitive, draw.indices, type, indices.address(), indices.buffer->length - indices.offset,
                             draw.instances, draw.base_vertex, draw.first_instance);
    }
    void draw_indirect(MTLPrimitiveType primitive, BufferAt arguments) override {
        render_->drawIndirect(primitive, arguments.address());
    }
    void draw_indexed_indirect(MTLPrimitiveType primitive, MTLIndexType type, BufferAt indices,
                               BufferAt arguments) override {
        render_->drawIndexedIndirect(primitive, type, indices.address(), indices.buffer->length - indices.offset,
                                     arguments.address());
    }
    void dispatch_indirect(BufferAt arguments, MTLSize threads) override {
        compute_->dispatchIndirect(arguments.address(), threads);
    }

private:
    MTL4ArgumentTable* table(Stage stage) const { return tables_[static_cast<size_t>(stage)]; }

    Gpu& gpu_;
    MTL4Device* device_;
    Ref<MTL4CommandQueue> queue_;
    Ref<MTL4CommandBuffer> commands_;               ///< It can be begun again as soon as it is committed.
    std::array<Ref<MTL4ArgumentTable>, 3> tables_;  ///< By Stage. Each draw takes a copy.
    std::array<Ref<MTLLogicalToPhysicalColorAttachmentMap>, max_targets> maps_;
    MTL4RenderCommandEncoder* render_ = nullptr;
    MTL4ComputeCommandEncoder* compute_ = nullptr;
};

}  // namespace

Result<Driver> open_metal4(Gpu& gpu) {
    auto compiler = make_compiler4(gpu);
    auto queue = std::make_unique<Queue4>(gpu);
    if (!compiler || !queue->open()) return out_of_memory("a queue");
    return Driver{std::move(compiler), std::move(queue)};
}

}  // namespace planish::backend::metal
