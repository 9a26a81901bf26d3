#include "compiler/hlsl/state_rules.h"

#include "base/text.h"

namespace planish::compiler::hlsl {
namespace {

struct StateGroup {
    std::string_view owner;
    std::string_view names;  ///< Each followed by a space.
    uint32_t indexed_from;   ///< The first model in which there is one for each render target; zero for none.
};

constexpr StateGroup groups[] = {
    {"BlendState", "AlphaToCoverageEnable ", 0},
    {"BlendState", "BlendEnable RenderTargetWriteMask ", 40},
    {"BlendState", "SrcBlend DestBlend BlendOp SrcBlendAlpha DestBlendAlpha BlendOpAlpha ", 41},
    {"DepthStencilState",
     "DepthEnable DepthWriteMask DepthFunc StencilEnable StencilReadMask StencilWriteMask FrontFaceStencilFail "
     "FrontFaceStencilDepthFail FrontFaceStencilPass FrontFaceStencilFunc BackFaceStencilFail "
     "BackFaceStencilDepthFail BackFaceStencilPass BackFaceStencilFunc ",
     0},
    {"RasterizerState",
     "FillMode CullMode FrontCounterClockwise DepthBias DepthBiasClamp SlopeScaledDepthBias DepthClipEnable "
     "ScissorEnable MultisampleEnable AntialiasedLineEnable ",
     0},
    {"SamplerState",
     "Filter AddressU AddressV AddressW MipLODBias MaxAnisotropy ComparisonFunc BorderColor MinLOD MaxLOD Texture ", 0},
};

}  // namespace

void check_state(const State& state, bool indexed, const Type* owner, uint32_t model, Location location) {
    owner = innermost(owner);
    // fxc passes over Direct3D 9's states, which a plain `sampler` may still carry.
    if (!owner->object || (owner->object->kind != ObjectKind::state && !owner->object->text.starts_with("Sampler")))
        return;
    const std::string_view kind = owner->object->is_sampler() ? "SamplerState" : owner->object->text;
    NearestName nearest(state.name);
    for (const StateGroup& group : groups) {
        for (std::string_view rest = group.names; group.owner == kind && !rest.empty();) {
            const std::string_view name = rest.substr(0, rest.find(' '));
            rest.remove_prefix(name.size() + 1);
            nearest.consider(name);
            if (!equal_ignoring_case(name, state.name)) continue;
            const bool is_array = group.indexed_from && model >= group.indexed_from;
            if (indexed && (!is_array || state.index >= 8))
                fail(location, "there is no state {}[{}]", name, state.index);
            return;
        }
    }
    throw Failure{location, fmt::format("a {} has no state '{}'", kind, state.name), nearest.suggestion()};
}

}  // namespace planish::compiler::hlsl
