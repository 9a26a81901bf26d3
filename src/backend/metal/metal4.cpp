/// Metal 4, which tracks and retains nothing.
#include <algorithm>

#include "backend/metal/enums.h"
#include "backend/metal/queue.h"

namespace planish::backend::metal {
namespace {

MTL4RenderPipelineColorAttachmentDescriptor* attachment_of(MTL4RenderPipelineDescriptor* described, uint32_t target) {
    return described->colorAttachments()->at(target)->as<MTL4RenderPipelineColorAttachmentDescriptor>();
}

Ref<MTL4RenderPipelineDescriptor> describe_whole(const RenderProgram& program) {
    const BlendState& blend = program.desc.blend;
    auto described = make<MTL4RenderPipelineDescriptor>();
    describe_render(described, program);
    described->setVertexFunctionDescriptor(program.vertex->object->as<MTL4FunctionDescriptor>());
    described->setFragmentFunctionDescriptor(program.fragment->object->as<MTL4FunctionDescriptor>());
    described->setAlphaToCoverageState(blend.alpha_to_coverage ? MTL4AlphaToCoverageStateEnabled
                                                               : MTL4AlphaToCoverageStateDisabled);
    described->setColorAttachmentMappingState(MTL4LogicalToPhysicalColorAttachmentMappingStateInherited);
    for (uint32_t target = 0; target < max_targets; ++target) {
        if (program.desc.targets.colors[target] == Format::none) continue;
        attachment_of(described, target)
            ->setBlendingState(blends(blend.targets[target]) ? MTL4BlendStateEnabled : MTL4BlendStateDisabled);
    }
    return described;
}

void unspecialize(MTL4RenderPipelineColorAttachmentDescriptor* attachment) {
    attachment->setPixelFormat(MTLPixelFormatUnspecialized);
    attachment->setBlendingState(MTL4BlendStateUnspecialized);
    attachment->setSourceRGBBlendFactor(MTLBlendFactorUnspecialized);
    attachment->setDestinationRGBBlendFactor(MTLBlendFactorUnspecialized);
    attachment->setRgbBlendOperation(MTLBlendOperationUnspecialized);
    attachment->setSourceAlphaBlendFactor(MTLBlendFactorUnspecialized);
    attachment->setDestinationAlphaBlendFactor(MTLBlendFactorUnspecialized);
    attachment->setAlphaBlendOperation(MTLBlendOperationUnspecialized);
    attachment->setWriteMask(MTLColorWriteMaskUnspecialized);
}

class Compiler4 final : public Compiler {
public:
    explicit Compiler4(Ref<MTL4Compiler> compiler) : compiler_(std::move(compiler)) {}

    Result<Ref<MTLRenderPipelineState>> compile(const RenderProgram& program) override {
        return build(describe_whole(program), program.label);
    }

    // MTL4RenderPipeline.h allows that only with rasterisation off.
    bool can_omit_fragment() const override { return false; }

    Result<Ref<MTLRenderPipelineState>> link(const RenderProgram& program) override {
        const PipelineDesc& desc = program.desc;
        UnspecializedKey key{desc.inputs, class_of(desc.topology), desc.targets.samples, 0,
                             desc.blend.alpha_to_coverage};
        for (uint32_t target = 0; target < max_targets; ++target)
            key.targets |= (desc.targets.colors[target] != Format::none) << target;
        if (!key.targets) return compile(program);
        auto base = unspecialized(program, std::move(key));
        if (!base) return base;
        NSError* error = nullptr;
        return made_or_refused(compiler_->newSpecializedPipeline(describe_whole(program), *base, &error), program.label,
                               error);
    }

    Result<Ref<MTLComputePipelineState>> compile(const Function& kernel, uint32_t threads,
                                                 std::string_view label) override {
        const auto described = make<MTL4ComputePipelineDescriptor>();
        describe_compute(described, threads, label);
        described->setComputeFunctionDescriptor(kernel.object->as<MTL4FunctionDescriptor>());
        NSError* error = nullptr;
        return made_or_refused(compiler_->newComputePipeline(described, nullptr, &error), label, error);
    }

private:
    Ref<NSObject> new_function(const Source& source, MTLCompileOptions* options, NSError** error) override {
        NSString* name = to_ns(source.entry_point);
        const auto described = make<MTL4LibraryDescriptor>();
        described->setName(name);
        described->setSource(to_ns(source.text));
        described->setOptions(options);
        const auto library = compiler_->newLibrary(described, error);
        if (!library) return {};
        auto function = make<MTL4LibraryFunctionDescriptor>();
        function->setLibrary(library);
        function->setName(name);
        if (!source.constants) return function;
        auto specialized = make<MTL4SpecializedFunctionDescriptor>();
        specialized->setFunctionDescriptor(function);
        specialized->setConstantValues(source.constants);
        return specialized;
    }

    Result<Ref<MTLRenderPipelineState>> build(MTL4RenderPipelineDescriptor* described, std::string_view label) {
        NSError* error = nullptr;
        return made_or_refused(compiler_->newRenderPipeline(described, nullptr, &error), label, error);
    }

    Result<Ref<MTLRenderPipelineState>> unspecialized(const RenderProgram& program, UnspecializedKey key) {
        const std::lock_guard lock(program.fragment->mutex);
        std::vector<Unspecialized>& known = program.fragment->unspecialized;
        std::erase_if(known, [](const Unspecialized& each) { return each.vertex.expired(); });
        for (const Unspecialized& each : known) {
            if (each.vertex.lock() == program.vertex && each.key == key) return each.state;
        }
        const auto described = describe_whole(program);
        for (uint32_t target = 0; target < max_targets; ++target) {
            if (key.targets >> target & 1) unspecialize(attachment_of(described, target));
        }
        auto state = build(described, program.label);
        if (state) known.push_back({program.vertex, std::move(key), *state});
        return state;
    }

    Ref<MTL4Compiler> compiler_;
};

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
        if (!allocator) return (allocator = device_->newCommandAllocator()) != nullptr;
        allocator->reset();
        return true;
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
    void barrier(CommandEncoder* last) override {
        // A transfer may be a blit, a kernel or a render pass here, so the kind of work does not tell its stage.
        constexpr MTLStages all = MTLStageVertex | MTLStageFragment | MTLStageDispatch | MTLStageBlit;
        last->as<MTL4CommandEncoder>()->barrierBeforeLaterEncoders(all, all, MTL4VisibilityOptionDevice);
    }
    void map_targets(uint32_t first) override { render_->setColorAttachmentMap(maps_[first]); }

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
    auto compiler = gpu.device->as<MTL4Device>()->newCompiler(make<MTL4CompilerDescriptor>(), nullptr);
    auto queue = std::make_unique<Queue4>(gpu);
    if (!compiler || !queue->open()) return out_of_memory("a queue");
    return Driver{std::make_unique<Compiler4>(std::move(compiler)), std::move(queue)};
}

}  // namespace planish::backend::metal
