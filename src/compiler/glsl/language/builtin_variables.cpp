// The declarations are those of chapter 7 of the GLSL 4.60 specification. The initial values are from the state tables
// of OpenGL 2.1.
#include "compiler/glsl/language/builtin_variables.h"

#include "compiler/syntax/name_index.h"

namespace planish::compiler::glsl {
namespace {

constexpr spv::BuiltIn plain = spv::BuiltInMax;
constexpr uint8_t by_use = BuiltinVariable::implicit;
constexpr Stages vs = stages::vertex, gs = stages::geometry, fs = stages::fragment, cs = stages::compute;

constexpr BuiltinVariable reads(std::string_view text, Stages in, std::string_view type, Need need,
                                spv::BuiltIn builtin = plain, uint8_t length = 0) {
    return {text, in, Interface::input, type, need, builtin, length};
}

constexpr BuiltinVariable writes(std::string_view text, Stages in, std::string_view type, Need need,
                                 spv::BuiltIn builtin = plain, uint8_t length = 0) {
    return {text, in, Interface::output, type, need, builtin, length};
}

constexpr BuiltinVariable state(std::string_view text, std::string_view type, std::span<const double> values = {},
                                uint8_t length = 0, Need need = Need::compatibility) {
    return {text, stages::all, Interface::uniform, type, need, plain, length, values};
}

constexpr BuiltinVariable limit(std::string_view text, int32_t value, Need need = Need::nothing) {
    return {text, stages::all, Interface::constant, "int", need, plain, 0, {}, static_cast<double>(value)};
}

// clang-format off
constexpr double identity3[] = {1, 0, 0, 0, 1, 0, 0, 0, 1};
constexpr double identity4[] = {1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1};
constexpr double unit_scale[] = {1};
constexpr double first_depth_range[] = {0, 1, 1};
constexpr double first_point[] = {1, 0, 64, 1, 1, 0, 0};
constexpr double first_fog[] = {0, 0, 0, 0, 1, 0, 1, 1};
constexpr double first_lights[] = {
    0, 0, 0, 1, 1, 1, 1, 1, 1, 1, 1, 1, 0, 0, 1, 0, 0, 0, 1, 1, 0, 0, -1, 0, 180, -1, 1, 0, 0,
    0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 1, 0, 0, 0, 1, 1, 0, 0, -1, 0, 180, -1, 1, 0, 0};
constexpr double first_light_model[] = {.2, .2, .2, 1};
constexpr double first_material[] = {0, 0, 0, 1, .2, .2, .2, 1, .8, .8, .8, 1, 0, 0, 0, 1, 0};
constexpr double first_scene_colour[] = {.04, .04, .04, 1};
constexpr double most_groups[] = {65535, 65535, 65535};
constexpr double largest_group[] = {most::group_size[0], most::group_size[1], most::group_size[2]};

#define PLANISH_MATRICES(name, length)                                                                       \
    state(name, "mat4", identity4, length), state(name "Inverse", "mat4", identity4, length),                \
    state(name "Transpose", "mat4", identity4, length), state(name "InverseTranspose", "mat4", identity4, length)

/// Rows of one name are next to each other.
constexpr BuiltinVariable variable_table[] = {
    reads("gl_VertexID", vs, "int", Need::integers, spv::BuiltInVertexIndex),
    reads("gl_VertexIndex", vs, "int", Need::vulkan, spv::BuiltInVertexIndex),
    reads("gl_InstanceID", vs, "int", Need::instance_id, spv::BuiltInInstanceId),
    reads("gl_InstanceIDARB", vs, "int", Need::draw_instanced, spv::BuiltInInstanceId),
    reads("gl_InstanceIndex", vs, "int", Need::vulkan, spv::BuiltInInstanceIndex),
    reads("gl_BaseVertex", vs, "int", Need::glsl460, spv::BuiltInBaseVertex),
    reads("gl_BaseVertexARB", vs, "int", Need::draw_parameters, spv::BuiltInBaseVertex),
    reads("gl_BaseInstance", vs, "int", Need::glsl460, spv::BuiltInBaseInstance),
    reads("gl_BaseInstanceARB", vs, "int", Need::draw_parameters, spv::BuiltInBaseInstance),
    reads("gl_DrawID", vs, "int", Need::glsl460, spv::BuiltInDrawIndex),
    reads("gl_DrawIDARB", vs, "int", Need::draw_parameters, spv::BuiltInDrawIndex),
    reads("gl_Vertex", vs, "vec4", Need::compatibility), reads("gl_Normal", vs, "vec3", Need::compatibility),
    reads("gl_Color", vs | fs, "vec4", Need::compatibility), reads("gl_SecondaryColor", vs | fs, "vec4", Need::compatibility),
    reads("gl_FogCoord", vs, "float", Need::compatibility),
    reads("gl_MultiTexCoord0", vs, "vec4", Need::compatibility), reads("gl_MultiTexCoord1", vs, "vec4", Need::compatibility),
    reads("gl_MultiTexCoord2", vs, "vec4", Need::compatibility), reads("gl_MultiTexCoord3", vs, "vec4", Need::compatibility),
    reads("gl_MultiTexCoord4", vs, "vec4", Need::compatibility), reads("gl_MultiTexCoord5", vs, "vec4", Need::compatibility),
    reads("gl_MultiTexCoord6", vs, "vec4", Need::compatibility), reads("gl_MultiTexCoord7", vs, "vec4", Need::compatibility),

    writes("gl_Position", vs | gs, "vec4", Need::nothing, spv::BuiltInPosition),
    writes("gl_PointSize", vs | gs, "float", Need::nothing, spv::BuiltInPointSize),
    writes("gl_ClipDistance", vs | gs, "float", Need::clip_distance, spv::BuiltInClipDistance, by_use),
    reads("gl_ClipDistance", fs, "float", Need::clip_distance, spv::BuiltInClipDistance, by_use),
    writes("gl_CullDistance", vs | gs, "float", Need::cull_distance, spv::BuiltInCullDistance, by_use),
    reads("gl_CullDistance", fs, "float", Need::cull_distance, spv::BuiltInCullDistance, by_use),
    writes("gl_ClipVertex", vs | gs, "vec4", Need::compatibility),
    writes("gl_FrontColor", vs | gs, "vec4", Need::compatibility), writes("gl_BackColor", vs | gs, "vec4", Need::compatibility),
    writes("gl_FrontSecondaryColor", vs | gs, "vec4", Need::compatibility),
    writes("gl_BackSecondaryColor", vs | gs, "vec4", Need::compatibility),
    writes("gl_TexCoord", vs | gs, "vec4", Need::compatibility, plain, by_use),
    reads("gl_TexCoord", fs, "vec4", Need::compatibility, plain, by_use),
    writes("gl_FogFragCoord", vs | gs, "float", Need::compatibility), reads("gl_FogFragCoord", fs, "float", Need::compatibility),
    writes("gl_Layer", vs, "int", Need::vertex_layer, spv::BuiltInLayer),
    writes("gl_Layer", gs, "int", Need::nothing, spv::BuiltInLayer),
    reads("gl_Layer", fs, "int", Need::fragment_layer, spv::BuiltInLayer),
    writes("gl_ViewportIndex", vs, "int", Need::vertex_layer, spv::BuiltInViewportIndex),
    writes("gl_ViewportIndex", gs, "int", Need::viewports, spv::BuiltInViewportIndex),
    reads("gl_ViewportIndex", fs, "int", Need::fragment_layer, spv::BuiltInViewportIndex),

    reads("gl_in", gs, "gl_PerVertex", Need::nothing, plain, by_use),
    reads("gl_PrimitiveIDIn", gs, "int", Need::nothing, spv::BuiltInPrimitiveId),
    reads("gl_InvocationID", gs, "int", Need::invocations, spv::BuiltInInvocationId),
    writes("gl_PrimitiveID", gs, "int", Need::nothing, spv::BuiltInPrimitiveId),
    reads("gl_PrimitiveID", fs, "int", Need::primitive_id, spv::BuiltInPrimitiveId),

    reads("gl_FragCoord", fs, "vec4", Need::nothing, spv::BuiltInFragCoord),
    reads("gl_FrontFacing", fs, "bool", Need::nothing, spv::BuiltInFrontFacing),
    reads("gl_PointCoord", fs, "vec2", Need::nothing, spv::BuiltInPointCoord),
    reads("gl_SampleID", fs, "int", Need::sample_variables, spv::BuiltInSampleId),
    reads("gl_SamplePosition", fs, "vec2", Need::sample_variables, spv::BuiltInSamplePosition),
    reads("gl_SampleMaskIn", fs, "int", Need::sample_mask_in, spv::BuiltInSampleMask, 1),
    reads("gl_NumSamples", fs, "int", Need::sample_variables),
    reads("gl_HelperInvocation", fs, "bool", Need::helper_invocation, spv::BuiltInHelperInvocation),
    writes("gl_FragColor", fs, "vec4", Need::legacy), writes("gl_FragData", fs, "vec4", Need::legacy, plain, most::draw_buffers),
    writes("gl_SecondaryFragColorEXT", fs, "vec4", Need::es_dual_source),
    writes("gl_SecondaryFragDataEXT", fs, "vec4", Need::es_dual_source, plain, 1),
    writes("gl_FragDepth", fs, "float", Need::frag_depth, spv::BuiltInFragDepth),
    writes("gl_FragDepthEXT", fs, "float", Need::es_frag_depth, spv::BuiltInFragDepth),
    writes("gl_SampleMask", fs, "int", Need::sample_variables, spv::BuiltInSampleMask, 1),
    writes("gl_FragStencilRefARB", fs, "int", Need::stencil_export, spv::BuiltInFragStencilRefEXT),
    writes("gl_FragStencilRefAMD", fs, "int", Need::stencil_export, spv::BuiltInFragStencilRefEXT),

    reads("gl_NumWorkGroups", cs, "uvec3", Need::nothing, spv::BuiltInNumWorkgroups),
    reads("gl_WorkGroupID", cs, "uvec3", Need::nothing, spv::BuiltInWorkgroupId),
    reads("gl_LocalInvocationID", cs, "uvec3", Need::nothing, spv::BuiltInLocalInvocationId),
    reads("gl_GlobalInvocationID", cs, "uvec3", Need::nothing, spv::BuiltInGlobalInvocationId),
    reads("gl_LocalInvocationIndex", cs, "uint", Need::nothing, spv::BuiltInLocalInvocationIndex),
    {"gl_WorkGroupSize", cs, Interface::constant, "uvec3", Need::nothing, spv::BuiltInWorkgroupSize},

    state("gl_DepthRange", "gl_DepthRangeParameters", first_depth_range, 0, Need::nothing),
    PLANISH_MATRICES("gl_ModelViewMatrix", 0), PLANISH_MATRICES("gl_ProjectionMatrix", 0),
    PLANISH_MATRICES("gl_ModelViewProjectionMatrix", 0), PLANISH_MATRICES("gl_TextureMatrix", 8),
    state("gl_NormalMatrix", "mat3", identity3), state("gl_NormalScale", "float", unit_scale),
    state("gl_ClipPlane", "vec4", {}, most::distances), state("gl_TextureEnvColor", "vec4", {}, 8),
    state("gl_EyePlaneS", "vec4", {}, 8), state("gl_EyePlaneT", "vec4", {}, 8), state("gl_EyePlaneR", "vec4", {}, 8),
    state("gl_EyePlaneQ", "vec4", {}, 8), state("gl_ObjectPlaneS", "vec4", {}, 8), state("gl_ObjectPlaneT", "vec4", {}, 8),
    state("gl_ObjectPlaneR", "vec4", {}, 8), state("gl_ObjectPlaneQ", "vec4", {}, 8),
    state("gl_Point", "gl_PointParameters", first_point), state("gl_Fog", "gl_FogParameters", first_fog),
    state("gl_LightSource", "gl_LightSourceParameters", first_lights, 8),
    state("gl_LightModel", "gl_LightModelParameters", first_light_model),
    state("gl_FrontMaterial", "gl_MaterialParameters", first_material),
    state("gl_BackMaterial", "gl_MaterialParameters", first_material),
    state("gl_FrontLightModelProduct", "gl_LightModelProducts", first_scene_colour),
    state("gl_BackLightModelProduct", "gl_LightModelProducts", first_scene_colour),
    state("gl_FrontLightProduct", "gl_LightProducts", {}, 8), state("gl_BackLightProduct", "gl_LightProducts", {}, 8),

    limit("gl_MaxVertexAttribs", most::attributes), limit("gl_MaxDrawBuffers", most::draw_buffers),
    limit("gl_MaxTextureImageUnits", 16), limit("gl_MaxVertexTextureImageUnits", 16),
    limit("gl_MaxCombinedTextureImageUnits", most::texture_units),
    limit("gl_MaxVertexUniformComponents", most::block_bytes / 4, Need::desktop),
    limit("gl_MaxFragmentUniformComponents", most::block_bytes / 4, Need::desktop),
    limit("gl_MaxVaryingFloats", 4 * most::varyings, Need::desktop),
    limit("gl_MaxVaryingComponents", 4 * most::varyings, Need::desktop130),
    limit("gl_MaxLights", 8, Need::compatibility), limit("gl_MaxClipPlanes", most::distances, Need::compatibility),
    limit("gl_MaxTextureUnits", 8, Need::compatibility),
    limit("gl_MaxTextureCoords", most::texture_coordinates, Need::compatibility),
    limit("gl_MaxVertexUniformVectors", most::block_bytes / 16, Need::es_limits),
    limit("gl_MaxFragmentUniformVectors", most::block_bytes / 16, Need::es_limits),
    limit("gl_MaxVaryingVectors", most::varyings, Need::es_limits),
    limit("gl_MaxVertexOutputVectors", most::varyings, Need::essl300),
    limit("gl_MaxFragmentInputVectors", most::varyings, Need::essl300),
    limit("gl_MaxDualSourceDrawBuffersEXT", 1, Need::es_dual_source),
    limit("gl_MinProgramTexelOffset", -8, Need::texel_offset_limits), limit("gl_MaxProgramTexelOffset", 7, Need::texel_offset_limits),
    limit("gl_MaxClipDistances", most::distances, Need::clip_distance), limit("gl_MaxCullDistances", most::distances, Need::cull_distance),
    limit("gl_MaxCombinedClipAndCullDistances", most::distances, Need::cull_distance),
    limit("gl_MaxVertexOutputComponents", 4 * most::varyings, Need::geometry),
    limit("gl_MaxFragmentInputComponents", 4 * most::varyings, Need::geometry),
    limit("gl_MaxGeometryInputComponents", 4 * most::varyings, Need::geometry),
    limit("gl_MaxGeometryOutputComponents", 4 * most::varyings, Need::geometry),
    limit("gl_MaxGeometryVaryingComponents", 4 * most::varyings, Need::geometry),
    limit("gl_MaxGeometryTextureImageUnits", 16, Need::geometry),
    limit("gl_MaxGeometryOutputVertices", most::geometry_vertices, Need::geometry),
    limit("gl_MaxGeometryTotalOutputComponents", most::geometry_components, Need::geometry),
    limit("gl_MaxGeometryUniformComponents", most::block_bytes / 4, Need::geometry),
    limit("gl_MaxViewports", 16, Need::viewports), limit("gl_MaxSamples", 4, Need::sample_variables),
    limit("gl_MaxImageUnits", most::image_units, Need::images), limit("gl_MaxImageSamples", 0, Need::desktop_images),
    limit("gl_MaxCombinedImageUnitsAndFragmentOutputs", most::image_units, Need::desktop_images),
    limit("gl_MaxCombinedShaderOutputResources", most::image_units, Need::images),
    limit("gl_MaxVertexImageUniforms", 8, Need::images), limit("gl_MaxGeometryImageUniforms", 8, Need::images),
    limit("gl_MaxFragmentImageUniforms", 8, Need::images), limit("gl_MaxCombinedImageUniforms", 24, Need::images),
    limit("gl_MaxTessControlImageUniforms", 0, Need::images), limit("gl_MaxTessEvaluationImageUniforms", 0, Need::images),
    limit("gl_MaxVertexAtomicCounters", 4096, Need::counters), limit("gl_MaxGeometryAtomicCounters", 4096, Need::counters),
    limit("gl_MaxFragmentAtomicCounters", 4096, Need::counters), limit("gl_MaxCombinedAtomicCounters", 4096, Need::counters),
    limit("gl_MaxTessControlAtomicCounters", 0, Need::counters), limit("gl_MaxTessEvaluationAtomicCounters", 0, Need::counters),
    limit("gl_MaxAtomicCounterBindings", most::counter_buffers, Need::counters),
    limit("gl_MaxVertexAtomicCounterBuffers", most::counter_buffers, Need::counters),
    limit("gl_MaxGeometryAtomicCounterBuffers", most::counter_buffers, Need::counters),
    limit("gl_MaxFragmentAtomicCounterBuffers", most::counter_buffers, Need::counters),
    limit("gl_MaxCombinedAtomicCounterBuffers", most::counter_buffers, Need::counters),
    limit("gl_MaxTessControlAtomicCounterBuffers", 0, Need::counters),
    limit("gl_MaxTessEvaluationAtomicCounterBuffers", 0, Need::counters),
    limit("gl_MaxAtomicCounterBufferSize", most::counter_bytes, Need::counters),
    limit("gl_MaxComputeUniformComponents", most::block_bytes / 4, Need::compute),
    limit("gl_MaxComputeTextureImageUnits", 16, Need::compute), limit("gl_MaxComputeImageUniforms", 8, Need::compute),
    limit("gl_MaxComputeAtomicCounters", 4096, Need::compute),
    limit("gl_MaxComputeAtomicCounterBuffers", most::counter_buffers, Need::compute),
    {"gl_MaxComputeWorkGroupCount", stages::all, Interface::constant, "ivec3", Need::compute, plain, 0, most_groups},
    {"gl_MaxComputeWorkGroupSize", stages::all, Interface::constant, "ivec3", Need::compute, plain, 0, largest_group},
    limit("gl_MaxTransformFeedbackBuffers", most::feedback_buffers, Need::enhanced_layouts),
    limit("gl_MaxTransformFeedbackInterleavedComponents", most::feedback_components, Need::enhanced_layouts),
};

#undef PLANISH_MATRICES

constexpr BuiltinStruct struct_table[] = {
    {"gl_DepthRangeParameters", "float near far diff"},
    {"gl_PointParameters", "float size sizeMin sizeMax fadeThresholdSize distanceConstantAttenuation "
                           "distanceLinearAttenuation distanceQuadraticAttenuation"},
    {"gl_FogParameters", "vec4 color float density start end scale"},
    {"gl_LightSourceParameters", "vec4 ambient diffuse specular position halfVector vec3 spotDirection float spotExponent "
                                 "spotCutoff spotCosCutoff constantAttenuation linearAttenuation quadraticAttenuation"},
    {"gl_LightModelParameters", "vec4 ambient"},
    {"gl_MaterialParameters", "vec4 emission ambient diffuse specular float shininess"},
    {"gl_LightModelProducts", "vec4 sceneColor"},
    {"gl_LightProducts", "vec4 ambient diffuse specular"},
};
// clang-format on

constexpr NameIndex variable_index(variable_table);
constexpr NameIndex struct_index(struct_table);

}  // namespace

const BuiltinVariable* find_builtin_variable(std::string_view name, Stage stage) {
    const BuiltinVariable* row = variable_index.find(name);
    for (; row && row != std::end(variable_table) && row->text == name; ++row) {
        if (row->stages & bit_of(stage)) return row;
    }
    return nullptr;
}

const BuiltinStruct* find_builtin_struct(std::string_view name) {
    return struct_index.find(name);
}

std::span<const BuiltinVariable> builtin_variables() {
    return variable_table;
}

}  // namespace planish::compiler::glsl
