#include "compiler/emit/system_values.h"

#include <algorithm>

#include "base/text.h"

namespace planish::compiler {
namespace {

constexpr bool in = false, out = true;
constexpr std::string_view layer_extension = "SPV_EXT_shader_viewport_index_layer";

// clang-format off
constexpr SystemValue system_values[] = {
    {"SV_VERTEXID", Stage::vertex, in, spv::BuiltInVertexIndex, Scalar::uint32, 1, spv::CapabilityDrawParameters},
    {"SV_INSTANCEID", Stage::vertex, in, spv::BuiltInInstanceIndex, Scalar::uint32, 1, spv::CapabilityDrawParameters},

    {"SV_POSITION", Stage::vertex, out, spv::BuiltInPosition, Scalar::float32, 4},
    {"SV_CLIPDISTANCE", Stage::vertex, out, spv::BuiltInClipDistance, Scalar::float32, 0, spv::CapabilityClipDistance},
    {"SV_CULLDISTANCE", Stage::vertex, out, spv::BuiltInCullDistance, Scalar::float32, 0, spv::CapabilityCullDistance},
    {"SV_RENDERTARGETARRAYINDEX", Stage::vertex, out, spv::BuiltInLayer, Scalar::uint32, 1,
     spv::CapabilityShaderViewportIndexLayerEXT, layer_extension},
    {"SV_VIEWPORTARRAYINDEX", Stage::vertex, out, spv::BuiltInViewportIndex, Scalar::uint32, 1,
     spv::CapabilityShaderViewportIndexLayerEXT, layer_extension},

    {"SV_POSITION", Stage::geometry, in, spv::BuiltInPosition, Scalar::float32, 4},
    {"SV_CLIPDISTANCE", Stage::geometry, in, spv::BuiltInClipDistance, Scalar::float32, 0, spv::CapabilityClipDistance},
    {"SV_CULLDISTANCE", Stage::geometry, in, spv::BuiltInCullDistance, Scalar::float32, 0, spv::CapabilityCullDistance},
    {"SV_PRIMITIVEID", Stage::geometry, in, spv::BuiltInPrimitiveId, Scalar::uint32},
    {"SV_GSINSTANCEID", Stage::geometry, in, spv::BuiltInInvocationId, Scalar::uint32},

    {"SV_POSITION", Stage::geometry, out, spv::BuiltInPosition, Scalar::float32, 4},
    {"SV_CLIPDISTANCE", Stage::geometry, out, spv::BuiltInClipDistance, Scalar::float32, 0, spv::CapabilityClipDistance},
    {"SV_CULLDISTANCE", Stage::geometry, out, spv::BuiltInCullDistance, Scalar::float32, 0, spv::CapabilityCullDistance},
    {"SV_PRIMITIVEID", Stage::geometry, out, spv::BuiltInPrimitiveId, Scalar::uint32},
    {"SV_RENDERTARGETARRAYINDEX", Stage::geometry, out, spv::BuiltInLayer, Scalar::uint32},
    {"SV_VIEWPORTARRAYINDEX", Stage::geometry, out, spv::BuiltInViewportIndex, Scalar::uint32, 1, spv::CapabilityMultiViewport},

    {"SV_POSITION", Stage::pixel, in, spv::BuiltInFragCoord, Scalar::float32, 4},
    {"VPOS", Stage::pixel, in, spv::BuiltInFragCoord, Scalar::float32, 4},
    {"SV_ISFRONTFACE", Stage::pixel, in, spv::BuiltInFrontFacing, Scalar::boolean},
    {"VFACE", Stage::pixel, in, spv::BuiltInFrontFacing, Scalar::boolean},
    {"SV_CLIPDISTANCE", Stage::pixel, in, spv::BuiltInClipDistance, Scalar::float32, 0, spv::CapabilityClipDistance},
    {"SV_CULLDISTANCE", Stage::pixel, in, spv::BuiltInCullDistance, Scalar::float32, 0, spv::CapabilityCullDistance},
    {"SV_COVERAGE", Stage::pixel, in, spv::BuiltInSampleMask, Scalar::uint32, 0},
    {"SV_SAMPLEINDEX", Stage::pixel, in, spv::BuiltInSampleId, Scalar::uint32, 1, spv::CapabilitySampleRateShading},
    {"SV_PRIMITIVEID", Stage::pixel, in, spv::BuiltInPrimitiveId, Scalar::uint32, 1, spv::CapabilityGeometry},
    {"SV_RENDERTARGETARRAYINDEX", Stage::pixel, in, spv::BuiltInLayer, Scalar::uint32, 1, spv::CapabilityGeometry},
    {"SV_VIEWPORTARRAYINDEX", Stage::pixel, in, spv::BuiltInViewportIndex, Scalar::uint32, 1, spv::CapabilityMultiViewport},

    {"SV_DEPTH", Stage::pixel, out, spv::BuiltInFragDepth, Scalar::float32},
    {"SV_DEPTHGREATEREQUAL", Stage::pixel, out, spv::BuiltInFragDepth, Scalar::float32, 1, spv::CapabilityShader, {},
     spv::ExecutionModeDepthGreater},
    {"SV_DEPTHLESSEQUAL", Stage::pixel, out, spv::BuiltInFragDepth, Scalar::float32, 1, spv::CapabilityShader, {},
     spv::ExecutionModeDepthLess},
    {"SV_COVERAGE", Stage::pixel, out, spv::BuiltInSampleMask, Scalar::uint32, 0},
    {"SV_STENCILREF", Stage::pixel, out, spv::BuiltInFragStencilRefEXT, Scalar::uint32, 1, spv::CapabilityStencilExportEXT,
     "SPV_EXT_shader_stencil_export", spv::ExecutionModeStencilRefReplacingEXT},

    {"SV_DISPATCHTHREADID", Stage::compute, in, spv::BuiltInGlobalInvocationId, Scalar::uint32, 3},
    {"SV_GROUPID", Stage::compute, in, spv::BuiltInWorkgroupId, Scalar::uint32, 3},
    {"SV_GROUPTHREADID", Stage::compute, in, spv::BuiltInLocalInvocationId, Scalar::uint32, 3},
    {"SV_GROUPINDEX", Stage::compute, in, spv::BuiltInLocalInvocationIndex, Scalar::uint32},
};
// clang-format on

bool declares(const Signature& signature, std::string_view semantic) {
    return std::any_of(signature.begin(), signature.end(),
                       [&](const SignatureElement& e) { return e.semantic == semantic; });
}

void rename(Signature& signature, std::string_view from, const char* to, bool any_index = false) {
    for (SignatureElement& element : signature) {
        if (element.semantic == from && (any_index || element.index == 0)) element.semantic = to;
    }
}

}  // namespace

const SystemValue* find_system_value(spv::BuiltIn builtin, Stage stage, bool output) {
    for (const SystemValue& row : system_values) {
        if (row.builtin == builtin && row.stage == stage && row.output == output) return &row;
    }
    return nullptr;
}

const SystemValue* find_system_value(const SignatureElement& element, Stage stage, bool output) {
    const std::string& name = element.semantic;
    if (name.empty()) fail(element.location, "this {} of the shader needs a semantic", output ? "output" : "input");
    for (const SystemValue& row : system_values) {
        if (row.stage == stage && row.output == output && row.semantic == name) return &row;
    }
    const bool is_target = stage == Stage::pixel && output;
    const bool passed_on = name == "SV_INSTANCEID" || name == "SV_VERTEXID";
    // To the input assembler, a system value that it does not generate is one more attribute.
    const bool is_attribute = stage == Stage::vertex && !output;
    // SPIR-V has no such built-in inputs. Linking the two stages feeds these from the vertex shader's.
    const bool is_routing =
        stage == Stage::geometry && (name == "SV_RENDERTARGETARRAYINDEX" || name == "SV_VIEWPORTARRAYINDEX");
    if (is_target ? name == "SV_TARGET"
                  : stage != Stage::compute && (is_attribute || passed_on || is_routing || !name.starts_with("SV_")))
        return nullptr;
    NearestName nearest(name);
    for (const SystemValue& row : system_values) {
        if (row.stage == stage && row.output == output) nearest.consider(row.semantic);
    }
    if (is_target) nearest.consider("SV_TARGET");
    throw Failure{element.location,
                  fmt::format("{} is not an {} of a {} shader", name, output ? "output" : "input", to_string(stage)),
                  nearest.suggestion()};
}

void modernise(Signature& inputs, Signature& outputs, Stage stage, const Program& program) {
    if (program.strict()) return;
    if (stage == Stage::vertex) {
        rename(inputs, "VERTEXID", "SV_VERTEXID");
        if (!declares(outputs, "SV_POSITION")) rename(outputs, "POSITION", "SV_POSITION");
    } else if (stage == Stage::pixel) {
        // In a shader written for Direct3D 11, POSITION is an ordinary varying.
        const bool old = program.declarations.obs_dialect || declares(outputs, "COLOR") || declares(outputs, "TARGET");
        if (old && !declares(inputs, "SV_POSITION")) rename(inputs, "POSITION", "SV_POSITION");
        rename(outputs, "COLOR", "SV_TARGET", true);
        rename(outputs, "TARGET", "SV_TARGET", true);
        rename(outputs, "DEPTH", "SV_DEPTH");
    }
}

}  // namespace planish::compiler
