/// MTL4Compiler, with its serializer and archives.
#include <unordered_map>

#include "backend/metal/compile/compiler.h"

namespace planish::backend::metal {
namespace {

MTL4FunctionDescriptor* descriptor_of(const StageProgram& stage) {
    return stage.function ? stage.function->object->as<MTL4FunctionDescriptor>() : nullptr;
}

Ref<MTL4StaticLinkingDescriptor> static_linking(const StageProgram& stage) {
    auto linking = make<MTL4StaticLinkingDescriptor>();
    linking->setPrivateFunctions(in_fixed_order(stage.static_functions));
    return linking;
}

/// Nil if the program has no binary functions. It is a stage's descriptor for a kernel, and a pipeline's for the rest.
Ref<NSObject> dynamic_linking(const Program& program) {
    if (!program.has_binary_functions()) return {};
    NSArray* first = in_fixed_order(program.first.binary_functions);
    if (program.kind == ProgramKind::compute) {
        auto linking = make<MTL4PipelineStageDynamicLinkingDescriptor>();
        linking->setBinaryFunctions(first);
        return linking;
    }
    auto linking = make<MTL4RenderPipelineDynamicLinkingDescriptor>();
    (program.kind == ProgramKind::tile ? linking->tile() : linking->vertex())->setBinaryFunctions(first);
    linking->fragment()->setBinaryFunctions(in_fixed_order(program.fragment.binary_functions));
    return linking;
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

void describe_fragments4(RasterPipelineDescriptor4* described, const Program& program) {
    const BlendState& blend = program.desc.blend;
    described->setFragmentFunctionDescriptor(descriptor_of(program.fragment));
    if (program.fragment.links()) described->setFragmentStaticLinking(static_linking(program.fragment));
    described->setSupportFragmentBinaryLinking(!program.fragment.binary_functions.empty());
    described->setAlphaToCoverageState(blend.alpha_to_coverage ? MTL4AlphaToCoverageStateEnabled
                                                               : MTL4AlphaToCoverageStateDisabled);
    described->setAlphaToOneState(blend.alpha_to_one ? MTL4AlphaToOneStateEnabled : MTL4AlphaToOneStateDisabled);
    described->setColorAttachmentMappingState(MTL4LogicalToPhysicalColorAttachmentMappingStateInherited);
    for (uint32_t target = 0; target < max_targets; ++target) {
        if (program.desc.targets.colors[target] == Format::none) continue;
        auto* attachment = described->colorAttachments()->at(target)->as<MTL4RenderPipelineColorAttachmentDescriptor>();
        attachment->setBlendingState(blends(blend.targets[target]) ? MTL4BlendStateEnabled : MTL4BlendStateDisabled);
        if (program.unspecialized) unspecialize(attachment);
    }
}

Ref<PipelineDescriptor> describe_stages4(const Program& program) {
    const StageProgram& first = program.first;
    const bool calls_binaries = !first.binary_functions.empty();
    if (program.kind == ProgramKind::compute) {
        auto described = make<MTL4ComputePipelineDescriptor>();
        described->setComputeFunctionDescriptor(descriptor_of(first));
        if (first.links()) described->setStaticLinking(static_linking(first));
        described->setSupportBinaryLinking(calls_binaries);
        return described;
    }
    if (program.kind == ProgramKind::tile) {
        auto described = make<MTL4TileRenderPipelineDescriptor>();
        described->setTileFunctionDescriptor(descriptor_of(first));
        if (first.links()) described->setStaticLinking(static_linking(first));
        described->setSupportBinaryLinking(calls_binaries);
        return described;
    }
    if (program.kind == ProgramKind::mesh) {
        auto described = make<MTL4MeshRenderPipelineDescriptor>();
        described->setObjectFunctionDescriptor(descriptor_of(program.object));
        described->setMeshFunctionDescriptor(descriptor_of(first));
        if (first.links()) described->setMeshStaticLinking(static_linking(first));
        return described;
    }
    auto described = make<MTL4RenderPipelineDescriptor>();
    described->setVertexFunctionDescriptor(descriptor_of(first));
    if (first.links()) described->setVertexStaticLinking(static_linking(first));
    described->setSupportVertexBinaryLinking(calls_binaries);
    return described;
}

Ref<MTL4BinaryFunctionDescriptor> describe_binary(const Program& program) {
    auto described = make<MTL4BinaryFunctionDescriptor>();
    const Function& visible = *program.first.function;
    described->setName(to_ns(visible.alias.empty() ? visible.name : visible.alias));
    described->setFunctionDescriptor(descriptor_of(program.first));
    return described;
}

Binary with_reflection(Ref<NSObject> state, const Program& program) {
    NSObject* reflection = state && program.needs_reflection() ? state->as<PipelineState4>()->reflection() : nullptr;
    return {std::move(state), Ref<NSObject>::retain(reflection)};
}

Ref<MTL4Compiler> new_compiler(MTL4Device* device, MTL4PipelineDataSetSerializer* serializer) {
    const auto described = make<MTL4CompilerDescriptor>();
    described->setSerializer(serializer);
    return device->newCompiler(described, nullptr);
}

/// The process's one compiler for an MTLDevice, for Workarounds::one_compiler. A GPU is one MTLDevice however often it
/// is opened. A compiler is released under the lock, so that it is gone before the next is made.
class SharedCompiler {
public:
    explicit SharedCompiler(MTL4Device* device) : device_(device) {
        const std::lock_guard lock(table().mutex);
        Entry& entry = table().entries[device];
        if (!entry.compiler) entry.compiler = new_compiler(device, nullptr);
        ++entry.users;
        compiler_ = entry.compiler;
    }
    SharedCompiler(const SharedCompiler&) = delete;
    SharedCompiler& operator=(const SharedCompiler&) = delete;
    ~SharedCompiler() {
        const std::lock_guard lock(table().mutex);
        if (--table().entries[device_].users == 0) table().entries.erase(device_);
    }

    /// Nil if memory ran out.
    MTL4Compiler* get() const { return compiler_; }

private:
    struct Entry {
        Ref<MTL4Compiler> compiler;
        size_t users = 0;
    };
    struct Table {
        std::mutex mutex;
        std::unordered_map<MTL4Device*, Entry> entries;
    };

    static Table& table() {
        static Table& instance = *new Table;  // A device may outlive the static objects.
        return instance;
    }

    MTL4Device* device_;
    MTL4Compiler* compiler_ = nullptr;
};

class Compiler4 final : public Compiler {
public:
    explicit Compiler4(const Gpu& gpu) : Compiler(gpu), device_(gpu.device->as<MTL4Device>()), shared_(device_) {}

    bool is_open() const { return shared_.get() != nullptr; }

    // MTL4RenderPipeline.h allows that only with rasterisation off.
    bool can_omit_fragment() const override { return false; }

    NSObject* handle_of(const Function& binary, NSObject* pipeline, MTLRenderStages stage) override {
        return stage ? pipeline->as<RenderPipelineState4>()->functionHandle(binary.object, stage)
                     : pipeline->as<ComputePipelineState4>()->functionHandle(binary.object);
    }

private:
    Ref<MTLLibrary> new_library(NSString* text, NSString* name, MTLCompileOptions* options, NSError** error) override {
        const auto described = make<MTL4LibraryDescriptor>();
        described->setName(name);
        described->setSource(text);
        described->setOptions(options);
        return shared_.get()->newLibrary(described, error);
    }

    Ref<NSObject> new_function(const Function& function, NSError**) override {
        auto plain = make<MTL4LibraryFunctionDescriptor>();
        plain->setLibrary(function.library->object);
        plain->setName(to_ns(function.name));
        if (!function.constants && function.alias.empty()) return plain;
        auto specialized = make<MTL4SpecializedFunctionDescriptor>();
        specialized->setFunctionDescriptor(plain);
        specialized->setConstantValues(constant_values(function.constants));
        if (!function.alias.empty()) specialized->setSpecializedName(to_ns(function.alias));
        return specialized;
    }

    Binary build(const Program& program, NSError** error) override { return build_with(shared_.get(), program, error); }

    Ref<NSObject> new_specialization(const Program& program, NSObject* unspecialized, NSError** error) override {
        return shared_.get()->newSpecializedPipeline(describe(program), unspecialized->as<MTLRenderPipelineState>(),
                                                     error);
    }

    // A serializer gathers all that its compiler makes, so an archive of one program takes a second compiler.
    bool can_archive() const override { return !gpu_.workarounds.one_compiler; }

    Ref<NSObject> gather(const Program& program) override {
        const auto wanted = make<MTL4PipelineDataSetSerializerDescriptor>();
        wanted->setConfiguration(MTL4PipelineDataSetSerializerConfigurationCaptureBinaries);
        auto serializer = device_->newSerializer(wanted);
        if (!serializer) return {};
        const Ref<MTL4Compiler> compiler = new_compiler(device_, serializer);
        if (!compiler || !build_with(compiler, program, nullptr).object) return {};
        return serializer;
    }

    Binary build_with(MTL4Compiler* compiler, const Program& program, NSError** error) const {
        if (program.kind == ProgramKind::binary_function)
            return {compiler->newBinaryFunction(describe_binary(program), nullptr, error)};
        const Ref<NSObject> linking = dynamic_linking(program);
        if (program.kind == ProgramKind::compute) {
            return with_reflection(compiler->newComputePipeline(describe(program), of_kernel(linking), nullptr, error),
                                   program);
        }
        return with_reflection(compiler->newRenderPipeline(describe(program), of_stages(linking), nullptr, error),
                               program);
    }

    Binary load(const Program& program, NSURL* file) override {
        NSError* miss = nullptr;
        const Ref<MTL4Archive> archive = device_->newArchive(file, &miss);
        if (!archive) return {};
        if (program.kind == ProgramKind::binary_function)
            return {archive->newBinaryFunction(describe_binary(program), &miss)};
        const Ref<PipelineDescriptor> described = describe(program);
        const Ref<NSObject> linking = dynamic_linking(program);
        if (program.kind == ProgramKind::compute) {
            return with_reflection(linking ? archive->newLinkedComputePipeline(described, of_kernel(linking), &miss)
                                           : archive->newComputePipeline(described, &miss),
                                   program);
        }
        return with_reflection(linking ? archive->newLinkedRenderPipeline(described, of_stages(linking), &miss)
                                       : archive->newRenderPipeline(described, &miss),
                               program);
    }

    bool serialize(NSObject* gathered, NSURL* file) override {
        return gathered->as<MTL4PipelineDataSetSerializer>()->serialize(file, nullptr);
    }

    Ref<PipelineDescriptor> describe(const Program& program) const {
        Ref<PipelineDescriptor> described = describe_stages4(program);
        describe_common(described, program, gpu_);
        if (program.kind <= ProgramKind::mesh) describe_fragments4(described->as<RasterPipelineDescriptor4>(), program);
        if (!program.validate && !program.needs_reflection()) return described;
        const auto options = make<MTL4PipelineOptions>();
        if (program.validate) options->setShaderValidation(MTLShaderValidationEnabled);
        if (program.needs_reflection())
            options->setShaderReflection(MTL4ShaderReflectionBindingInfo | MTL4ShaderReflectionBufferTypeInfo);
        described->as<PipelineDescriptor4>()->setOptions(options);
        return described;
    }

    static MTL4PipelineStageDynamicLinkingDescriptor* of_kernel(NSObject* linking) {
        return static_cast<MTL4PipelineStageDynamicLinkingDescriptor*>(linking);
    }
    static MTL4RenderPipelineDynamicLinkingDescriptor* of_stages(NSObject* linking) {
        return static_cast<MTL4RenderPipelineDynamicLinkingDescriptor*>(linking);
    }

    MTL4Device* device_;
    SharedCompiler shared_;
};

}  // namespace

std::unique_ptr<Compiler> make_compiler4(const Gpu& gpu) {
    auto compiler = std::make_unique<Compiler4>(gpu);
    return compiler->is_open() ? std::move(compiler) : nullptr;
}

}  // namespace planish::backend::metal
