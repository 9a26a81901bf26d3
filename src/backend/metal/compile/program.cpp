#include "backend/metal/compile/program.h"

#include <algorithm>

#include "backend/metal/enums.h"
#include "backend/texels.h"

namespace planish::backend::metal {
namespace {

Ref<MTLVertexDescriptor> describe_vertices(const PipelineDesc& desc) {
    const std::vector<uint32_t> slots = stream_slots(desc);
    auto described = make<MTLVertexDescriptor>();
    std::array<uint32_t, max_vertex_buffers> extents{};
    for (const VertexInput& input : desc.inputs) {
        const size_t stream = std::find(slots.begin(), slots.end(), input.slot) - slots.begin();
        const uint32_t index = stream_index(stream);
        MTLVertexAttributeDescriptor* attribute = described->attributes()->at(input.location);
        attribute->setFormat(to_vertex_format(input.format));
        attribute->setOffset(input.offset);
        attribute->setBufferIndex(index);
        MTLVertexBufferLayoutDescriptor* layout = described->layouts()->at(index);
        if (desc.zero_strides >> input.slot & 1) {
            extents[stream] = std::max(extents[stream], input.offset + info(input.format).block_bytes);
            layout->setStride(round_up(extents[stream], 4U));
            layout->setStepFunction(MTLVertexStepFunctionConstant);
            layout->setStepRate(0);
            continue;
        }
        layout->setStride(MTLBufferLayoutStrideDynamic);
        layout->setStepFunction(input.instance_step ? MTLVertexStepFunctionPerInstance
                                                    : MTLVertexStepFunctionPerVertex);
        layout->setStepRate(std::max(input.instance_step, 1U));
    }
    return described;
}

void describe_target(BlendDescriptor* described, Format format, const TargetBlend& blend) {
    described->setPixelFormat(to_metal(format));
    described->setSourceRGBBlendFactor(to_metal(blend.color.src));
    described->setDestinationRGBBlendFactor(to_metal(blend.color.dst));
    described->setRgbBlendOperation(to_metal(blend.color.op));
    described->setSourceAlphaBlendFactor(to_metal(blend.alpha.src));
    described->setDestinationAlphaBlendFactor(to_metal(blend.alpha.dst));
    described->setAlphaBlendOperation(to_metal(blend.alpha.op));
    described->setWriteMask(to_write_mask(blend.write_mask));
}

void describe_targets(RasterPipelineDescriptor* described, const PipelineDesc& desc) {
    described->setRasterSampleCount(desc.targets.samples);
    for (uint32_t target = 0; target < max_targets; ++target) {
        const Format format = desc.targets.colors[target];
        if (format != Format::none)
            describe_target(described->colorAttachments()->at(target), format, desc.blend.targets[target]);
    }
}

void describe_tile(TilePipelineDescriptor* described, const Program& program) {
    const TargetFormats& targets = program.desc.targets;
    described->setRasterSampleCount(targets.samples);
    described->setThreadgroupSizeMatchesTileSize(count_of(program.first.threads) == 0);
    for (uint32_t target = 0; target < max_targets; ++target)
        described->colorAttachments()->at(target)->setPixelFormat(to_metal(targets.colors[target]));
}

/// Whether a group fills its SIMD groups, whatever width the compiler picks: Apple's GPUs have 32 lanes, Intel's 8 to
/// 32 and AMD's 32 or 64. Planish dispatches only whole groups.
bool fills_simd_groups(const StageProgram& stage, const Gpu& gpu) {
    return stage.function && count_of(stage.threads) % (gpu.apple_silicon ? 32 : 64) == 0;
}

void add_stage(Hasher& hasher, const StageProgram& stage) {
    hasher.add(stage.function ? stage.function->digest : Digest{}, stage.threads, stage.is_native);
    for (const auto* list : {&stage.static_functions, &stage.binary_functions}) {
        std::vector<Digest> digests;
        for (const SharedFunction& function : *list) digests.push_back(function->digest);
        std::sort(digests.begin(), digests.end());
        hasher.add(digests);
    }
}

}  // namespace

Digest Program::digest() const {
    Hasher hasher;
    hasher.add(kind, unspecialized, validate, desc.zero_strides, class_of(desc.topology), desc.targets.samples,
               desc.blend.alpha_to_coverage, desc.blend.alpha_to_one, desc.inputs.size());
    for (const StageProgram* stage : {&first, &object, &fragment}) add_stage(hasher, *stage);
    for (const VertexInput& input : desc.inputs)
        hasher.add(input.location, input.format, input.slot, input.offset, input.instance_step);
    for (const Format format : desc.targets.colors) hasher.add(format != Format::none);
    if (!unspecialized) hasher.add(desc.targets, desc.blend.targets);
    return hasher.finish();
}

std::vector<uint32_t> stream_slots(const PipelineDesc& desc) {
    std::vector<uint32_t> slots;
    for (const VertexInput& input : desc.inputs) {
        if (std::find(slots.begin(), slots.end(), input.slot) == slots.end()) slots.push_back(input.slot);
    }
    return slots;
}

void describe_common(PipelineDescriptor* described, const Program& program, const Gpu& gpu) {
    const PipelineDesc& desc = program.desc;
    described->setLabel(to_ns(program.label));
    if (program.kind == ProgramKind::tile) return describe_tile(described->as<TilePipelineDescriptor>(), program);
    if (program.kind == ProgramKind::compute) {
        auto* kernel = described->as<ComputePipelineDescriptor>();
        kernel->setGroupsAreWhole(fills_simd_groups(program.first, gpu));
        // Otherwise a kernel with many registers may be compiled for smaller groups than it declares. A native kernel
        // may have a limit in its source, which this would contradict.
        if (!program.first.is_native) kernel->setMaxTotalThreadsPerThreadgroup(count_of(program.first.threads));
        return;
    }
    describe_targets(described->as<RasterPipelineDescriptor>(), desc);
    if (program.kind == ProgramKind::mesh) {
        auto* mesh = described->as<MeshPipelineDescriptor>();
        mesh->setObjectGroupsAreWhole(fills_simd_groups(program.object, gpu));
        mesh->setMeshGroupsAreWhole(fills_simd_groups(program.first, gpu));
        return;
    }
    auto* render = described->as<RenderPipelineDescriptor>();
    if (!desc.inputs.empty()) render->setVertexDescriptor(describe_vertices(desc));
    render->setInputPrimitiveTopology(class_of(desc.topology));  // Drawing to layers needs it.
}

Ref<MTLFunctionConstantValues> constant_values(const Constants& constants) {
    auto values = make<MTLFunctionConstantValues>();
    if (!constants) return values;
    for (const auto& [type, index, bytes] : *constants) values->setConstantValue(bytes.data(), type, index);
    return values;
}

NSArray* in_fixed_order(std::vector<SharedFunction> functions) {
    std::sort(functions.begin(), functions.end(), [](const SharedFunction& a, const SharedFunction& b) {
        return std::tie(a->name, a->digest) < std::tie(b->name, b->digest);
    });
    functions.erase(std::unique(functions.begin(), functions.end()), functions.end());
    std::vector<NSObject*> objects;
    objects.reserve(functions.size());
    for (const SharedFunction& function : functions) objects.push_back(function->object);
    return objects.empty() ? nullptr : NSArray::of(objects.data(), objects.size());
}

}  // namespace planish::backend::metal
