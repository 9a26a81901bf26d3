#include "backend/metal/compiler.h"

#include <fmt/core.h>

#include <algorithm>

#include "backend/metal/enums.h"
#include "backend/texels.h"

namespace planish::backend::metal {
namespace {

constexpr const char* empty_fragment_text = R"(#include <metal_stdlib>
using namespace metal;

fragment void no_pixel_shader()
{{
}}
)";

constexpr const char* masking_fragment_text = R"(#include <metal_stdlib>
using namespace metal;

struct Coverage
{{
    uint mask [[sample_mask]];
}};

fragment Coverage no_pixel_shader()
{{
    Coverage out = {{}};
    out.mask = {}u;
    return out;
}}
)";

Ref<MTLVertexDescriptor> describe_vertices(const PipelineDesc& desc, uint32_t constant_streams) {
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
        if (constant_streams >> stream & 1) {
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

}  // namespace

Result<std::shared_ptr<const Function>> Compiler::compile(const Source& source) {
    const auto options = make<MTLCompileOptions>();
    options->setLanguageVersion(source.language_version > 300 ? MTLLanguageVersion3_1 : MTLLanguageVersion3_0);
    options->setFastMathEnabled(false);  // Direct3D defines NaN and infinity.
    options->setPreserveInvariance(true);
    NSError* error = nullptr;
    const auto function = std::make_shared<Function>();
    function->object = new_function(source, options, &error);
    if (!function->object) return refusal(source.entry_point, error);
    return {function};
}

Result<std::shared_ptr<const Function>> Compiler::empty_fragment(uint32_t sample_mask) {
    const std::lock_guard lock(mutex_);
    std::shared_ptr<const Function>& known = empty_fragments_[sample_mask];
    if (known) return known;
    const char* text = sample_mask == MslDesc().sample_mask ? empty_fragment_text : masking_fragment_text;
    auto compiled = compile(Source{fmt::format(fmt::runtime(text), sample_mask), "no_pixel_shader"});
    if (compiled) known = *compiled;
    return compiled;
}

Error refusal(std::string_view label, NSError* error) {
    if (!error) return out_of_memory("a shader");
    return {ErrorCode::unsupported_feature, fmt::format("Metal cannot compile '{}': {}", label, describe(error))};
}

std::vector<uint32_t> stream_slots(const PipelineDesc& desc) {
    std::vector<uint32_t> slots;
    for (const VertexInput& input : desc.inputs) {
        if (std::find(slots.begin(), slots.end(), input.slot) == slots.end()) slots.push_back(input.slot);
    }
    return slots;
}

void describe_render(RenderPipelineDescriptor* described, const RenderProgram& program) {
    const PipelineDesc& desc = program.desc;
    described->setLabel(to_ns(program.label));
    if (!desc.inputs.empty()) described->setVertexDescriptor(describe_vertices(desc, program.constant_streams));
    described->setRasterSampleCount(desc.targets.samples);
    described->setInputPrimitiveTopology(class_of(desc.topology));  // Drawing to layers needs it.
    for (uint32_t target = 0; target < max_targets; ++target) {
        const Format format = desc.targets.colors[target];
        if (format != Format::none)
            describe_target(described->colorAttachments()->at(target), format, desc.blend.targets[target]);
    }
}

void describe_compute(ComputePipelineDescriptor* described, uint32_t threads, std::string_view label) {
    described->setLabel(to_ns(label));
    // Otherwise a kernel with many registers may be compiled for smaller groups than it declares.
    described->setMaxTotalThreadsPerThreadgroup(threads);
}

}  // namespace planish::backend::metal
