#include "backend/metal/compile/variants.h"

#include <fmt/core.h>

#include "backend/channels.h"
#include "backend/texels.h"
#include "shader/parsed.h"
#include "shader/varyings.h"
#include "spirv/passes/logic_op.h"
#include "spirv/passes/variant.h"

namespace planish::backend::metal {
namespace {

/// No resource is in it.
constexpr uint32_t attachment_set = 7;

std::optional<spirv::Module> with_logic_op(const spirv::Module& module, const MslVariant& wanted) try {
    std::vector<spirv::LogicTarget> targets;
    for (uint32_t target = 0; target < max_targets; ++target) {
        const Format format = wanted.logic_targets[target];
        if (format != Format::none) targets.push_back({target, channels_of(format), {attachment_set, target}});
    }
    return spirv::apply_logic_op(module, wanted.logic, targets, spirv::TargetSource::attachment);
} catch (const spirv::Malformed&) {
    return {};
}

}  // namespace

MslVariant vertex_variant(const PipelineDesc& desc) {
    return {.variant = {.output_types = desc.vertex_variant.output_types,
                        .input_conversions = desc.vertex_variant.input_conversions,
                        .flip_y = desc.vertex_variant.flip_y,
                        .depth_from_zero = desc.vertex_variant.depth_from_zero},
            .points = desc.topology == Topology::points};
}

MslVariant fragment_variant(const PipelineDesc& desc, const Reflection& vertex, const Reflection* pixel) {
    MslVariant wanted{desc.pixel_variant};
    MslDesc& msl = wanted.desc;
    msl.depth = desc.targets.depth != Format::none;
    msl.stencil = has_stencil(desc.targets.depth);
    const uint32_t every_sample = (1U << desc.targets.samples) - 1;
    if ((desc.blend.sample_mask & every_sample) != every_sample) msl.sample_mask = desc.blend.sample_mask;
    msl.alpha_to_coverage = desc.blend.alpha_to_coverage;
    if (pixel) msl.input_components = wider_outputs(vertex, *pixel, desc.pixel_variant.input_locations);
    for (uint32_t target = 0; target < max_targets; ++target) {
        const TargetBlend& blend = desc.blend.targets[target];
        const Format format = desc.targets.colors[target];
        if (blend.logic == LogicOp::copy || !blend.write_mask || !spirv::has_logic_ops(channels_of(format))) continue;
        wanted.logic = blend.logic;
        wanted.logic_targets[target] = format;
    }
    return wanted;
}

Result<ShaderCode> patched_for(const ShaderCode& code, const MslVariant& wanted) {
    const Variant& variant = wanted.variant;
    std::optional<spirv::Module> patched =
        spirv::apply_variant(*module_of(code), code.reflection,
                             {variant.input_locations, variant.output_types, variant.dual_source,
                              variant.input_conversions, variant.flip_y, variant.depth_from_zero, variant.per_sample});
    if (patched && wanted.logic != LogicOp::copy) patched = with_logic_op(*patched, wanted);
    if (patched) return with_module(code, *patched);
    return Error{ErrorCode::target_mismatch,
                 fmt::format("pixel shader '{}' writes another type than its target holds; make their types agree",
                             code.reflection.entry_point)};
}

}  // namespace planish::backend::metal
