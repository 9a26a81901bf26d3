/// The state blocks of an effect file, as Planish's descriptors. Needs no GPU; Effect does all this by itself.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "planish/reflection.h"
#include "planish/result.h"
#include "planish/state.h"

namespace planish {

struct EffectSampler {
    SamplerDesc desc;
    std::string texture;  ///< The parameter that its `Texture` state names, if any.
    bool srgb = false;    ///< `SRGBTexture`: read that texture through an sRGB view.
};

/// What a pass sets besides its shaders. An empty part is left as it is.
struct PassState {
    std::optional<BlendState> blend;
    std::optional<Color> blend_constant;
    std::optional<DepthStencilState> depth_stencil;
    std::optional<uint8_t> stencil_reference;
    std::optional<RasterState> raster;
    /// Direct3D 9's `Texture[n]`, `AddressU[n]` and their kin. They follow the states of the sampler in register n.
    std::vector<State> sampler_states;
};

/// Whether it is a sampler or an array of them, in any dialect.
bool is_sampler(const Parameter& parameter);

/// Reads a sampler's block with the names and defaults of libobs, Direct3D 9 or Direct3D 10 and 11, whichever it is
/// written for. Fails with `invalid_shader` for a name or value that does not exist, and with `unsupported_feature`
/// for one that Planish cannot honour.
Result<EffectSampler> decode_sampler(const Declarations& file, const Parameter& sampler);

/// Reads a pass's states and the state objects that it names. Fails as `decode_sampler` does.
///
/// In Direct3D 9 a state lasts until the end of its technique. So the groups that this pass mentions start from
/// `earlier`, the states of the passes before it, in order.
Result<PassState> decode_pass(const Declarations& file, const Pass& pass, std::span<const State> earlier = {});

}  // namespace planish
