/// Metal Shading Language from a translated shader. Needs no GPU and no Apple tool.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "planish/shader.h"

namespace planish {

/// Where one resource is bound on Metal.
struct MslBinding {
    /// `[[sampler(n)]]` for a sampler, `[[texture(n)]]` for a texture or typed buffer, `[[buffer(n)]]` for the rest.
    /// A descriptor array continues upwards from here.
    uint32_t index = 0;
    uint32_t counter_index = no_binding;  ///< The `[[buffer(n)]]` of its hidden counter.
    /// A texture or typed buffer that is declared `access::read_write`, which Metal allows only in some formats.
    bool read_write = false;
};

/// One stage as Metal source, and what a host must know to call it.
///
/// Compile it with fast math off: Direct3D defines NaN and infinity. Vertex inputs are `[[attribute(location)]]`,
/// options are `[[function_constant(id)]]`, and a 1D texture is a 2D texture of height 1, because Metal's own 1D
/// textures have no mipmaps.
struct Msl {
    std::string text;
    std::string entry_point;           ///< The author's name, unless Metal reserves it: `main` becomes `main0`.
    uint32_t language_version = 300;   ///< The `__METAL_VERSION__` it needs: 300, or 310 for atomics on textures.
    std::vector<MslBinding> bindings;  ///< One for each of the reflection's resources, in the same order.
    /// If the shader asks for a buffer's length: the `[[buffer(n)]]` of a `uint` array that gives the bytes bound at
    /// each buffer index.
    uint32_t sizes_index = no_binding;
    uint32_t buffer_count = 0;  ///< Buffer indices from this one up to 30 are free for vertex streams.
    uint32_t sampler_count = 0;
    /// With MslDesc::emulate, if there are samplers: the `[[buffer(n)]]` of an MslSamplerSettings for each.
    uint32_t sampler_settings_index = no_binding;
    /// With MslDesc::emulate, if there are vertex inputs: the `[[buffer(n)]]` of an MslVertexLimit for each location.
    uint32_t vertex_limits_index = no_binding;

    /// With MslDesc::emulate: where a sampler's twin is bound, or `no_binding` if Metal's 16 leave no room for it.
    uint32_t white_sampler_index(uint32_t sampler) const {
        return sampler_count + sampler < 16 ? sampler_count + sampler : no_binding;
    }
};

/// What a Metal sampler cannot hold, or does not apply. The defaults change nothing.
struct MslSamplerSettings {
    std::array<float, 4> border{};
    float lod_bias = 0;
    /// One to use `border`. Then the sampler's own is transparent black, and its twin's is opaque white.
    float has_border = 0;
    float min_lod = 0;  ///< These two are for an explicit level, which Metal does not clamp.
    float max_lod = 1000;
};

/// Where a vertex input's buffer ends.
struct MslVertexLimit {
    uint32_t elements = 0;
    uint32_t instance_step = 0;  ///< Zero if it steps with the vertex.
    uint32_t w = 0;              ///< What the fourth component reads past the end: one if the format has none.
};

struct MslDesc {
    /// Keeps a vertex shader's `[[point_size]]`, which a pipeline needs to draw points and must not have otherwise.
    bool points = false;
    /// Keep a pixel shader's depth and stencil outputs, which a pipeline without such an attachment must not have.
    bool depth = true;
    bool stencil = true;
    uint32_t sample_mask = ~0U;  ///< The samples that a pixel shader may write. Metal has no such state.
    /// The locations and widths of a pixel shader's inputs that the vertex shader writes wider. Metal wants them equal.
    std::vector<std::pair<uint32_t, uint32_t>> input_components;
    /// Adds what Direct3D has and Metal lacks. Beyond its size, a structured, raw or vertex buffer reads zero and
    /// ignores writes, as does a texture or typed buffer that is nil. Samplers take a LOD bias and any border colour,
    /// and each needs a twin bound, which may be itself. `points` is ignored, and a function constant decides instead:
    /// see points_constant().
    bool emulate = false;
    /// Apple's GPUs take a cube's gradients in a form of their own, and only they take gradients in a comparison. Turn
    /// it off for Intel's and AMD's.
    bool apple_gpu = true;
    /// A pixel shader makes a sample mask of its alpha, in place of the pipeline. Intel's and AMD's GPUs need this for
    /// one that writes a mask anyway.
    bool alpha_to_coverage = false;

    bool operator==(const MslDesc&) const = default;
};

/// With MslDesc::emulate: the index of a vertex function's `bool` constant, which is set to draw points.
uint32_t points_constant(const Reflection& reflection);

/// With MslDesc::emulate: the index of a `bool` constant of any function that has samplers. Set it if none of them has
/// a bias or a border of its own and no sampled texture is nil, and each sample is one plain call. It may be left
/// unset, but Metal makes such a function only with constant values, even an empty set.
uint32_t plain_sampling_constant(const Reflection& reflection);

/// Whether MslDesc::apple_gpu may change the text.
bool depends_on_gpu(const ShaderCode& code);

/// The same code always gives the same bytes, which Metal's own cache depends on. Fails with `unsupported_feature`
/// for what Metal cannot do, or past its limits. Any thread may call it.
///
/// `code` must come from a ShaderSource or a SpirvModule: its SPIR-V is not validated again.
Result<Msl> to_msl(const ShaderCode& code, const MslDesc& desc = {});

}  // namespace planish
