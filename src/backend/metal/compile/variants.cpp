#include "backend/metal/compile/variants.h"

#include <fmt/core.h>

#include "backend/spirv_patch.h"
#include "backend/texels.h"

namespace planish::backend::metal {

MslVariant vertex_variant(const PipelineDesc& desc) {
    return {.points = desc.topology == Topology::points};
}

MslVariant fragment_variant(const PipelineDesc& desc, const Reflection& vertex, const Reflection* pixel) {
    MslVariant wanted{desc.pixel_variant};
    MslDesc& msl = wanted.desc;
    msl.depth = desc.targets.depth != Format::none;
    msl.stencil = has_stencil(desc.targets.depth);
    const uint32_t every_sample = (1U << desc.targets.samples) - 1;
    if ((desc.blend.sample_mask & every_sample) != every_sample) msl.sample_mask = desc.blend.sample_mask;
    const std::vector<uint32_t>& moved = desc.pixel_variant.input_locations;
    for (size_t i = 0; pixel && i < pixel->inputs.size(); ++i) {
        const uint32_t location = moved.empty() ? pixel->inputs[i].location : moved[i];
        for (const Varying& output : vertex.outputs) {
            if (output.location == location && output.components > pixel->inputs[i].components)
                msl.input_components.emplace_back(location, output.components);
        }
    }
    return wanted;
}

Result<ShaderCode> patched_for(const ShaderCode& code, const MslVariant& wanted) {
    ShaderCode patched = code;
    if (apply_variant(patched.spirv, code.reflection, wanted.variant)) return patched;
    return Error{ErrorCode::target_mismatch,
                 fmt::format("pixel shader '{}' writes another type than its target holds; make their types agree",
                             code.reflection.entry_point)};
}

}  // namespace planish::backend::metal
