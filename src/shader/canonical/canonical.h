/// One form for all the ways of writing a shader, so that they share one compile. docs/shaders.md says which count.
#pragma once

#include <cstdint>
#include <vector>

#include "base/digest.h"
#include "planish/shader.h"

namespace planish {

struct Canonical {
    /// All that a back end is given. The reflection lists only the resources, options and inputs that live code uses,
    /// in canonical order and with canonical bindings, ids and locations. Each keeps its author's name, slot and
    /// semantic, but no constant buffer lists its uniforms. The entry point is `main`.
    ShaderCode code;
    /// Equal digests mean equal SPIR-V, and reflections that differ at most in names, slots, semantics, strides and
    /// the sizes of constant buffers.
    Digest digest;
    /// For each resource and each option of `code`, its index in the reflection that was given.
    std::vector<uint32_t> resources, options;
    /// With Reflection::uniforms_by_name, the new offset of each loose uniform, or nothing if they stay where they are.
    /// Those that are never read lie beyond the size of their buffer in `code`.
    std::vector<uint32_t> loose_offsets;
};

/// Takes time in proportion to the code, and gives its own result back unchanged. A module that it cannot follow
/// stays as it is, and equals only itself.
Canonical canonicalise(const ShaderCode& code);

}  // namespace planish
