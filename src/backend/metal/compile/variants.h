/// The state of a pipeline that Metal has only in the MSL. Nothing here needs Metal.
#pragma once

#include "backend/backend.h"
#include "planish/msl.h"

namespace planish::backend::metal {

/// One form of a shader. The default is what is compiled as soon as the shader is created.
struct MslVariant {
    Variant variant;
    MslDesc desc{.emulate = true};
    bool points = false;  ///< It is a function constant, so it makes no other text.
    /// The pixel shader does it, and reads these targets by framebuffer fetch.
    LogicOp logic = LogicOp::copy;
    std::array<Format, max_targets> logic_targets{};

    bool operator==(const MslVariant&) const = default;
};

MslVariant vertex_variant(const PipelineDesc& desc);
/// `pixel` is null for a pipeline with no pixel shader, of which only the sample mask counts.
MslVariant fragment_variant(const PipelineDesc& desc, const Reflection& vertex, const Reflection* pixel);

/// The code to give to_msl, with `wanted.desc`.
Result<ShaderCode> patched_for(const ShaderCode& code, const MslVariant& wanted);

}  // namespace planish::backend::metal
