// Names and defaults are from Microsoft's "Effect States (Direct3D 9)" and from Effects 11.
#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "effect/state_block.h"
#include "planish/effect_states.h"

namespace planish {
namespace {

using effect::comparisons;
using effect::Keyword;
using effect::StateBlock;

constexpr Keyword<BlendFactor> blend_factors[] = {
    {"ZERO", 1, BlendFactor::zero},
    {"ONE", 2, BlendFactor::one},
    {"SRC_COLOR", 3, BlendFactor::src_color},
    {"INV_SRC_COLOR", 4, BlendFactor::inv_src_color},
    {"SRC_ALPHA", 5, BlendFactor::src_alpha},
    {"INV_SRC_ALPHA", 6, BlendFactor::inv_src_alpha},
    {"DEST_ALPHA", 7, BlendFactor::dst_alpha},
    {"INV_DEST_ALPHA", 8, BlendFactor::inv_dst_alpha},
    {"DEST_COLOR", 9, BlendFactor::dst_color},
    {"INV_DEST_COLOR", 10, BlendFactor::inv_dst_color},
    {"SRC_ALPHA_SAT", 11, BlendFactor::src_alpha_saturate},
    {"BLEND_FACTOR", 14, BlendFactor::constant},
    {"INV_BLEND_FACTOR", 15, BlendFactor::inv_constant},
    {"SRC1_COLOR", 16, BlendFactor::src1_color},
    {"INV_SRC1_COLOR", 17, BlendFactor::inv_src1_color},
    {"SRC1_ALPHA", 18, BlendFactor::src1_alpha},
    {"INV_SRC1_ALPHA", 19, BlendFactor::inv_src1_alpha},
};

constexpr Keyword<BlendOp> blend_ops[] = {
    {"ADD", 1, BlendOp::add}, {"SUBTRACT", 2, BlendOp::subtract}, {"REV_SUBTRACT", 3, BlendOp::reverse_subtract},
    {"MIN", 4, BlendOp::min}, {"MAX", 5, BlendOp::max},
};

constexpr Keyword<StencilOp> stencil_ops[] = {
    {"KEEP", 1, StencilOp::keep},
    {"ZERO", 2, StencilOp::zero},
    {"REPLACE", 3, StencilOp::replace},
    {"INCR_SAT", 4, StencilOp::increment_clamp},
    {"DECR_SAT", 5, StencilOp::decrement_clamp},
    {"INVERT", 6, StencilOp::invert},
    {"INCR", 7, StencilOp::increment},
    {"DECR", 8, StencilOp::decrement},
};

// Clockwise is the front in Direct3D 9.
constexpr Keyword<Cull> cull_modes[] = {{"NONE", 1, Cull::none},
                                        {"FRONT", 2, Cull::front},
                                        {"BACK", 3, Cull::back},
                                        {"CW", 2, Cull::front},
                                        {"CCW", 3, Cull::back}};

constexpr Keyword<bool> wireframe_modes[] = {{"WIREFRAME", 2, true}, {"SOLID", 3, false}};
constexpr Keyword<bool> depth_write_masks[] = {
    {"ZERO", 0, false}, {"ALL", 1, true}, {"FALSE", 0, false}, {"TRUE", 1, true}};

/// What one version of Direct3D calls the states of a blend equation.
struct EquationNames {
    std::string_view src, dst, op;
};
constexpr EquationNames color_equation{"SrcBlend", "DestBlend", "BlendOp"};
constexpr EquationNames alpha_equation{"SrcBlendAlpha", "DestBlendAlpha", "BlendOpAlpha"};

struct FaceNames {
    std::string_view compare, fail, depth_fail, pass;
};

struct DepthStencilNames {
    std::string_view enable, write, compare, read_mask;
    Compare default_compare;
    FaceNames front, back;
};
constexpr DepthStencilNames depth_stencil_9{
    "ZEnable",
    "ZWriteEnable",
    "ZFunc",
    "StencilMask",
    Compare::less_equal,
    {"StencilFunc", "StencilFail", "StencilZFail", "StencilPass"},
    {"CCW_StencilFunc", "CCW_StencilFail", "CCW_StencilZFail", "CCW_StencilPass"}};
constexpr DepthStencilNames depth_stencil_10{
    "DepthEnable",
    "DepthWriteMask",
    "DepthFunc",
    "StencilReadMask",
    Compare::less,
    {"FrontFaceStencilFunc", "FrontFaceStencilFail", "FrontFaceStencilDepthFail", "FrontFaceStencilPass"},
    {"BackFaceStencilFunc", "BackFaceStencilFail", "BackFaceStencilDepthFail", "BackFaceStencilPass"}};

/// States of Direct3D 9 that change what shaders draw when they are on, and have no counterpart here.
constexpr std::pair<std::string_view, std::string_view> missing_states[] = {
    {"AlphaTestEnable", "call clip() in the pixel shader"},
    {"FogEnable", "compute fog in the pixel shader"},
    {"ClipPlaneEnable", "write SV_ClipDistance"},
    {"PointSpriteEnable", "draw each point as an instanced quad"},
    {"SRGBWriteEnable", "draw to an sRGB view of the target"},
};

constexpr std::string_view wrap_states[] = {"Wrap0",  "Wrap1",  "Wrap2",  "Wrap3", "Wrap4",  "Wrap5",
                                            "Wrap6",  "Wrap7",  "Wrap8",  "Wrap9", "Wrap10", "Wrap11",
                                            "Wrap12", "Wrap13", "Wrap14", "Wrap15"};
constexpr Keyword<bool> flat_shade_modes[] = {{"FLAT", 1, true}, {"GOURAUD", 2, false}, {"PHONG", 3, false}};

/// States of the fixed-function pipeline, which shaders replace, and states that only tune one of `missing_states`.
constexpr std::string_view inert_states =
    "AlphaFunc AlphaRef DitherEnable LastPixel TextureFactor AntialiasedLineEnable "
    "Ambient AmbientMaterialSource Clipping ColorVertex DiffuseMaterialSource EmissiveMaterialSource FogColor "
    "FogDensity FogEnd FogStart FogTableMode FogVertexMode IndexedVertexBlendEnable Lighting LocalViewer "
    "MultiSampleAntialias NormalizeNormals PatchSegments PatchEdgeStyle PointScale_A PointScale_B PointScale_C "
    "PointScaleEnable PointSize_Min PointSize_Max RangeFogEnable SpecularEnable SpecularMaterialSource "
    "TweenFactor VertexBlend DebugMonitorToken FVF "
    "LightAmbient LightAttenuation0 LightAttenuation1 LightAttenuation2 LightDiffuse LightDirection LightEnable "
    "LightFalloff LightPhi LightPosition LightRange LightSpecular LightTheta LightType "
    "MaterialAmbient MaterialDiffuse MaterialEmissive MaterialPower MaterialSpecular "
    "AlphaOp AlphaArg0 AlphaArg1 AlphaArg2 ColorOp ColorArg0 ColorArg1 ColorArg2 BumpEnvLScale BumpEnvLOffset "
    "BumpEnvMat00 BumpEnvMat01 BumpEnvMat10 BumpEnvMat11 ResultArg TexCoordIndex TextureTransformFlags Constant "
    "ProjectionTransform TextureTransform ViewTransform WorldTransform "
    // A shader is left among the states only when it is NULL, or when a uniform chooses it.
    "VertexShader PixelShader GeometryShader HullShader DomainShader ComputeShader SetVertexShader SetPixelShader "
    "SetGeometryShader SetHullShader SetDomainShader SetComputeShader";

constexpr std::string_view sampler_state_names[] = {"Texture",     "AddressU",      "AddressV",      "AddressW",
                                                    "BorderColor", "MagFilter",     "MinFilter",     "MipFilter",
                                                    "MaxMipLevel", "MaxAnisotropy", "MipMapLodBias", "SRGBTexture"};

BlendEquation read_equation(StateBlock& block, const EquationNames& names, BlendEquation fallback, uint32_t target) {
    return {block.choice(names.src, blend_factors, fallback.src, target),
            block.choice(names.dst, blend_factors, fallback.dst, target),
            block.choice(names.op, blend_ops, fallback.op, target)};
}

BlendState read_blend_10(StateBlock& block) {
    BlendState blend{.alpha_to_coverage = block.flag("AlphaToCoverageEnable", false)};
    // Direct3D 10 has one equation for every target.
    const BlendEquation color = read_equation(block, color_equation, {}, 0);
    const BlendEquation alpha = read_equation(block, alpha_equation, {}, 0);
    for (uint32_t i = 0; i < max_targets; ++i) {
        if (block.flag("BlendEnable", false, i)) {
            blend.targets[i] = {read_equation(block, color_equation, color, i),
                                read_equation(block, alpha_equation, alpha, i)};
        }
        blend.targets[i].write_mask = block.bits("RenderTargetWriteMask", 0xF, i) & 0xF;
        blend.independent = blend.independent || blend.targets[i] != blend.targets[0];
    }
    return blend;
}

BlendState read_blend_9(StateBlock& block) {
    constexpr std::string_view masks[] = {"ColorWriteEnable", "ColorWriteEnable1", "ColorWriteEnable2",
                                          "ColorWriteEnable3"};
    TargetBlend target{read_equation(block, color_equation, {}, 0), read_equation(block, alpha_equation, {}, 0)};
    if (!block.flag("SeparateAlphaBlendEnable", false)) target.alpha = target.color;
    if (!block.flag("AlphaBlendEnable", false)) target = {};
    BlendState blend{.sample_mask = static_cast<uint16_t>(block.bits("MultiSampleMask", ~0U))};
    blend.targets.fill(target);
    for (size_t i = 0; i < std::size(masks); ++i) {
        blend.targets[i].write_mask = block.bits(masks[i], 0xF) & 0xF;
        blend.independent = blend.independent || blend.targets[i] != blend.targets[0];
    }
    return blend;
}

DepthStencilState read_depth_stencil(StateBlock& block, const DepthStencilNames& names) {
    const auto read_face = [&](const FaceNames& face) {
        return StencilFace{block.choice(face.compare, comparisons, Compare::always),
                           block.choice(face.fail, stencil_ops, StencilOp::keep),
                           block.choice(face.depth_fail, stencil_ops, StencilOp::keep),
                           block.choice(face.pass, stencil_ops, StencilOp::keep)};
    };
    DepthStencilState state{.depth = block.choice(names.compare, comparisons, names.default_compare),
                            .depth_write = block.choice(names.write, depth_write_masks, true),
                            .front = read_face(names.front),
                            .back = read_face(names.back),
                            .stencil_read_mask = static_cast<uint8_t>(block.bits(names.read_mask, 0xFF)),
                            .stencil_write_mask = static_cast<uint8_t>(block.bits("StencilWriteMask", 0xFF))};
    if (!block.flag(names.enable, true)) state.depth = Compare::none;
    if (!block.flag("StencilEnable", false)) state.front = state.back = {};
    return state;
}

DepthStencilState read_depth_stencil_10(StateBlock& block) {
    return read_depth_stencil(block, depth_stencil_10);
}

DepthStencilState read_depth_stencil_9(StateBlock& block) {
    DepthStencilState state = read_depth_stencil(block, depth_stencil_9);
    if (!block.flag("TwoSidedStencilMode", false)) state.back = state.front;
    return state;
}

RasterState read_raster(StateBlock& block, std::string_view slope_bias) {
    return {.cull = block.choice("CullMode", cull_modes, Cull::back),
            .wireframe = block.choice("FillMode", wireframe_modes, false),
            .depth_bias = static_cast<float>(block.number("DepthBias", 0)),
            .slope_scaled_depth_bias = static_cast<float>(block.number(slope_bias, 0))};
}

RasterState read_raster_10(StateBlock& block) {
    RasterState raster = read_raster(block, "SlopeScaledDepthBias");
    raster.front_counter_clockwise = block.flag("FrontCounterClockwise", false);
    raster.depth_clamp = !block.flag("DepthClipEnable", true);
    raster.depth_bias_clamp = static_cast<float>(block.number("DepthBiasClamp", 0));
    // A file that never speaks of the scissor test leaves it to the program.
    raster.scissor = block.flag("ScissorEnable", !block.is_set_in_file("ScissorEnable"));
    block.ignore("MultisampleEnable AntialiasedLineEnable");
    return raster;
}

RasterState read_raster_9(StateBlock& block) {
    RasterState raster = read_raster(block, "SlopeScaleDepthBias");
    raster.absolute_depth_bias = raster.depth_bias != 0;
    raster.scissor = block.flag("ScissorTestEnable", true);
    return raster;
}

class PassReader {
public:
    PassReader(const Declarations& file, const Pass& pass, std::span<const State> earlier)
        : file_(file),
          pass_(pass),
          earlier_(earlier),
          block_(file, pass.states, pass.name.empty() ? "pass" : "pass '" + pass.name + "'") {}

    Result<PassState> read() {
        PassState state{.blend = read_group("BlendState", "SetBlendState", read_blend_10, read_blend_9),
                        .depth_stencil = read_group("DepthStencilState", "SetDepthStencilState", read_depth_stencil_10,
                                                    read_depth_stencil_9),
                        .raster = read_group("RasterizerState", "SetRasterizerState", read_raster_10, read_raster_9)};
        read_arguments(state);
        read_sampler_states(state.sampler_states);
        for (const auto& [name, advice] : missing_states) require_off(name, advice);
        for (const std::string_view name : wrap_states) require_off(name, "repeat the vertices at the seam");
        if (block_.choice("ShadeMode", flat_shade_modes, false))
            block_.fail(ErrorCode::unsupported_feature,
                        "flat ShadeMode is not supported; make the colours nointerpolation");
        if (block_.number("PointSize", 1) != 1)
            block_.fail(ErrorCode::unsupported_feature,
                        "PointSize is not supported; draw each point as an instanced quad");
        for (const State& one : pass_.states) {
            const std::string name = to_upper(one.name);
            if (name.find("SHADERCONSTANT") == std::string::npos && name.find("RENDERTARGET") == std::string::npos &&
                name != "DEPTHSTENCILVIEW" && name != "GENERATEMIPS") {
                continue;
            }
            block_.fail(ErrorCode::unsupported_feature,
                        one.name + " is not supported in a pass; do this from the program");
        }
        block_.ignore(inert_states);
        if (Result<void> finished = block_.finish(); !finished) return finished.error();
        return state;
    }

private:
    static bool is_same(const Value& value, std::string_view word) { return equal_ignoring_case(value.text, word); }

    void require_off(std::string_view name, std::string_view advice) {
        const State* set = block_.find(name);
        if (!set || is_same(set->values[0], "FALSE") || set->values[0].numbers == std::vector{0.0}) return;
        block_.fail(ErrorCode::unsupported_feature, fmt::format("{} is not supported; {}", name, advice));
    }

    /// The states of the object that a value names; none for NULL.
    std::span<const State> object_states(const Value& value) {
        if (const Parameter* object = effect::find_parameter(file_, value.text)) return object->states;
        if (value.text.find('[') != std::string::npos) {
            block_.fail(ErrorCode::unsupported_feature,
                        fmt::format("'{}' needs a number as its index, and a state block", value.text));
        } else if (!is_same(value, "NULL") && value.text != "0") {
            block_.fail(ErrorCode::invalid_shader, fmt::format("there is no state object named '{}'", value.text));
        }
        return {};
    }

    /// From a Direct3D 10 state object or, if the pass sets any of the group's Direct3D 9 states, from those.
    template <typename Group>
    std::optional<Group> read_group(std::string_view type, std::string_view setter, Group (*read_10)(StateBlock&),
                                    Group (*read_9)(StateBlock&)) {
        const State* assignment = block_.find(type);
        if (const State* call = block_.find(setter)) assignment = call;
        const size_t hits = block_.hits();
        read_9(block_);
        if (!assignment) {
            if (block_.hits() == hits) return std::nullopt;
            // A fault in an earlier pass is that pass's to report.
            std::vector<State> states(earlier_.begin(), earlier_.end());
            states.insert(states.end(), pass_.states.begin(), pass_.states.end());
            StateBlock so_far(file_, states, {});
            return read_9(so_far);
        }

        const Value& name = assignment->values[0];
        StateBlock object(file_, object_states(name), fmt::format("{} '{}'", type, name.text));
        const Group group = read_10(object);
        if (Result<void> finished = object.finish(); !finished) block_.fail(finished.error());
        return group;
    }

    /// What goes with a state object: as further arguments of the call that sets it, or as states of their own.
    void read_arguments(PassState& state) {
        const auto with = [&](std::string_view name, size_t argument, const auto& use) {
            const State* set = block_.find(name);
            if (set && argument < set->values.size()) use(*set, argument);
        };
        const auto factor = [&](const State& set, size_t at) {
            state.blend_constant = block_.color(set, at, equal_ignoring_case(set.name, "BlendFactor"));
        };
        const auto mask = [&](const State& set, size_t at) {
            if (state.blend) state.blend->sample_mask = static_cast<uint16_t>(block_.bits(set, at));
        };
        const auto reference = [&](const State& set, size_t at) { state.stencil_reference = block_.bits(set, at); };
        with("SetBlendState", 1, factor);
        with("AB_BlendFactor", 0, factor);
        with("BlendFactor", 0, factor);
        with("SetBlendState", 2, mask);
        with("AB_SampleMask", 0, mask);
        with("SetDepthStencilState", 1, reference);
        with("DS_StencilRef", 0, reference);
        with("StencilRef", 0, reference);
    }

    void read_sampler_states(std::vector<State>& states) {
        block_.ignore("Sampler");
        for (const std::string_view name : sampler_state_names) block_.ignore(name);
        for (const State& one : pass_.states) {
            const auto is_it = [&](std::string_view name) { return equal_ignoring_case(name, one.name); };
            if (std::any_of(std::begin(sampler_state_names), std::end(sampler_state_names), is_it))
                states.push_back(one);
            if (!is_it("Sampler") || one.values.empty()) continue;
            for (const State& inner : object_states(one.values[0]))
                states.push_back({inner.name, one.index, inner.values});
        }
    }

    const Declarations& file_;
    const Pass& pass_;
    std::span<const State> earlier_;
    StateBlock block_;
};

}  // namespace

Result<PassState> decode_pass(const Declarations& file, const Pass& pass, std::span<const State> earlier) {
    return PassReader(file, pass, earlier).read();
}

}  // namespace planish
