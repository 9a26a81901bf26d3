/// Metal 3's compiler, which is the device, and its MTLBinaryArchive.
#include "backend/metal/compile/compiler.h"
#include "backend/metal/enums.h"
#include "backend/texels.h"

namespace planish::backend::metal {
namespace {

MTLFunction* function_of(const StageProgram& stage) {
    return stage.function ? stage.function->object->as<MTLFunction>() : nullptr;
}

Ref<MTLLinkedFunctions> linked_to(const StageProgram& stage) {
    auto linked = make<MTLLinkedFunctions>();
    linked->setPrivateFunctions(in_fixed_order(stage.static_functions));
    linked->setBinaryFunctions(in_fixed_order(stage.binary_functions));
    return linked;
}

void describe_fragments3(RasterPipelineDescriptor3* described, const Program& program) {
    const PipelineDesc& desc = program.desc;
    described->setFragmentFunction(function_of(program.fragment));
    if (program.fragment.links()) described->setFragmentLinkedFunctions(linked_to(program.fragment));
    described->setAlphaToCoverageEnabled(desc.blend.alpha_to_coverage && !program.fragment.masks_by_alpha);
    described->setAlphaToOneEnabled(desc.blend.alpha_to_one);
    described->setDepthAttachmentPixelFormat(to_metal(desc.targets.depth));
    if (has_stencil(desc.targets.depth)) described->setStencilAttachmentPixelFormat(to_metal(desc.targets.depth));
    for (uint32_t target = 0; target < max_targets; ++target) {
        if (!blends(desc.blend.targets[target])) continue;
        BlendDescriptor* attachment = described->colorAttachments()->at(target);
        attachment->as<MTLRenderPipelineColorAttachmentDescriptor>()->setBlendingEnabled(true);
    }
}

Ref<PipelineDescriptor> describe_stages3(const Program& program) {
    const StageProgram& first = program.first;
    if (program.kind == ProgramKind::compute) {
        auto described = make<MTLComputePipelineDescriptor>();
        described->setComputeFunction(function_of(first));
        if (first.links()) described->setLinkedFunctions(linked_to(first));
        return described;
    }
    if (program.kind == ProgramKind::tile) {
        auto described = make<MTLTileRenderPipelineDescriptor>();
        described->setTileFunction(function_of(first));
        if (first.links()) described->setLinkedFunctions(linked_to(first));
        return described;
    }
    if (program.kind == ProgramKind::mesh) {
        auto described = make<MTLMeshRenderPipelineDescriptor>();
        described->setObjectFunction(function_of(program.object));
        described->setMeshFunction(function_of(first));
        if (first.links()) described->setMeshLinkedFunctions(linked_to(first));
        describe_fragments3(described, program);
        return described;
    }
    auto described = make<MTLRenderPipelineDescriptor>();
    described->setVertexFunction(function_of(first));
    if (first.links()) described->setVertexLinkedFunctions(linked_to(first));
    describe_fragments3(described, program);
    return described;
}

class Compiler3 final : public Compiler {
public:
    using Compiler::Compiler;

    NSObject* handle_of(const Function& binary, NSObject* pipeline, MTLRenderStages stage) override {
        auto* function = binary.object->as<MTLFunction>();
        return stage ? pipeline->as<MTLRenderPipelineState>()->functionHandle(function, stage)
                     : pipeline->as<MTLComputePipelineState>()->functionHandle(function);
    }

private:
    Ref<MTLLibrary> new_library(NSString* text, NSString*, MTLCompileOptions* options, NSError** error) override {
        return gpu_.device->newLibrary(text, options, error);
    }

    Ref<NSObject> new_function(const Function& function, NSError** error) override {
        return function.library->object->newFunction(to_ns(function.name), constant_values(function.constants), error);
    }

    Binary build(const Program& program, NSError** error) override {
        return create(program, describe(program), MTLPipelineOptionNone, error);
    }

    Ref<NSObject> gather(const Program& program) override {
        Ref<MTLBinaryArchive> archive = open(nullptr);
        if (!archive || !add(archive, program, describe(program))) return {};
        return archive;
    }

    Binary load(const Program& program, NSURL* file) override {
        const Ref<MTLBinaryArchive> archive = open(file);
        if (!archive) return {};
        const Ref<NSObject> described = describe(program);
        look_in(archive, program, described);
        NSError* miss = nullptr;
        return create(program, described, MTLPipelineOptionFailOnBinaryArchiveMiss, &miss);
    }

    bool serialize(NSObject* gathered, NSURL* file) override {
        // On a full disk the error is reported to come back already freed, so none is asked for.
        return gathered->as<MTLBinaryArchive>()->serialize(file, nullptr);
    }

    Ref<NSObject> describe(const Program& program) const {
        if (program.kind == ProgramKind::binary_function) {
            auto described = make<MTLFunctionDescriptor>();
            const Function& visible = *program.first.function;
            described->setName(to_ns(visible.name));
            if (!visible.alias.empty()) described->setSpecializedName(to_ns(visible.alias));
            described->setConstantValues(constant_values(visible.constants));
            described->setOptions(MTLFunctionOptionCompileToBinary);
            return described;
        }
        Ref<PipelineDescriptor> described = describe_stages3(program);
        describe_common(described, program, gpu_);
        if (program.validate) described->as<ValidatedDescriptor>()->setShaderValidation(MTLShaderValidationEnabled);
        return described;
    }

    /// An empty one, with no file.
    Ref<MTLBinaryArchive> open(NSURL* file) const {
        const auto described = make<MTLBinaryArchiveDescriptor>();
        described->setUrl(file);
        NSError* ignored = nullptr;
        return gpu_.device->newBinaryArchive(described, &ignored);
    }

    static bool add(MTLBinaryArchive* archive, const Program& program, NSObject* described) {
        NSError* ignored = nullptr;
        switch (program.kind) {
        case ProgramKind::render: return archive->addRender(described->as<MTLRenderPipelineDescriptor>(), &ignored);
        case ProgramKind::mesh:
            return archive->as<MeshArchive>()->addMesh(described->as<MTLMeshRenderPipelineDescriptor>(), &ignored);
        case ProgramKind::tile: return archive->addTile(described->as<MTLTileRenderPipelineDescriptor>(), &ignored);
        case ProgramKind::compute: return archive->addCompute(described->as<MTLComputePipelineDescriptor>(), &ignored);
        case ProgramKind::binary_function: break;
        }
        return archive->addFunction(described->as<MTLFunctionDescriptor>(), program.first.function->library->object,
                                    &ignored);
    }

    static void look_in(NSObject* archive, const Program& program, NSObject* described) {
        NSArray* archives = NSArray::of(&archive, 1);
        switch (program.kind) {
        case ProgramKind::mesh: return described->as<ArchivedMeshDescriptor>()->setBinaryArchives(archives);
        case ProgramKind::binary_function: return described->as<MTLFunctionDescriptor>()->setBinaryArchives(archives);
        default: return described->as<ArchivedDescriptor>()->setBinaryArchives(archives);
        }
    }

    Binary create(const Program& program, NSObject* described, MTLPipelineOption options, NSError** error) const {
        if (program.needs_reflection())
            options = options | MTLPipelineOptionBindingInfo | MTLPipelineOptionBufferTypeInfo;
        MTLDevice* device = gpu_.device;
        NSObject* reflection = nullptr;
        Ref<NSObject> made;
        switch (program.kind) {
        case ProgramKind::render:
            made = device->newRenderPipeline(described->as<MTLRenderPipelineDescriptor>(), options, &reflection, error);
            break;
        case ProgramKind::mesh:
            made =
                device->newMeshPipeline(described->as<MTLMeshRenderPipelineDescriptor>(), options, &reflection, error);
            break;
        case ProgramKind::tile:
            made =
                device->newTilePipeline(described->as<MTLTileRenderPipelineDescriptor>(), options, &reflection, error);
            break;
        case ProgramKind::compute:
            made =
                device->newComputePipeline(described->as<MTLComputePipelineDescriptor>(), options, &reflection, error);
            break;
        case ProgramKind::binary_function:
            made = program.first.function->library->object->newDescribedFunction(described->as<MTLFunctionDescriptor>(),
                                                                                 error);
        }
        return {std::move(made), Ref<NSObject>::retain(reflection)};
    }
};

}  // namespace

std::unique_ptr<Compiler> make_compiler3(const Gpu& gpu) {
    return std::make_unique<Compiler3>(gpu);
}

}  // namespace planish::backend::metal
