/// Tells the GLSL compiler what the context reports, so that the two cannot disagree.
#include <optional>

#include "api/rows.h"
#include "programs/binding_cache.h"

namespace planish::gl {
namespace {

/// A constant of GLSL's, or a limit that its linker knows by such a name.
struct NamedLimit {
    const char* name;
    GLenum query;
};

// clang-format off
#define PLANISH_STAGE_LIMIT_NAMES(Stage, STAGE)                                        \
    {"gl_Max" Stage "UniformComponents", GL_MAX_##STAGE##_UNIFORM_COMPONENTS},         \
    {"gl_Max" Stage "UniformBlocks", GL_MAX_##STAGE##_UNIFORM_BLOCKS},                 \
    {"gl_Max" Stage "ShaderStorageBlocks", GL_MAX_##STAGE##_SHADER_STORAGE_BLOCKS},    \
    {"gl_Max" Stage "ImageUniforms", GL_MAX_##STAGE##_IMAGE_UNIFORMS},                 \
    {"gl_Max" Stage "AtomicCounterBuffers", GL_MAX_##STAGE##_ATOMIC_COUNTER_BUFFERS},  \
    {"gl_Max" Stage "AtomicCounters", GL_MAX_##STAGE##_ATOMIC_COUNTERS}
// clang-format on

constexpr NamedLimit named_limits[] = {
    PLANISH_STAGE_LIMIT_NAMES("Vertex", VERTEX),
    PLANISH_STAGE_LIMIT_NAMES("Geometry", GEOMETRY),
    PLANISH_STAGE_LIMIT_NAMES("Fragment", FRAGMENT),
    PLANISH_STAGE_LIMIT_NAMES("Compute", COMPUTE),
    {"gl_MaxVertexAttribs", GL_MAX_VERTEX_ATTRIBS},
    {"gl_MaxVertexTextureImageUnits", GL_MAX_VERTEX_TEXTURE_IMAGE_UNITS},
    {"gl_MaxGeometryTextureImageUnits", GL_MAX_GEOMETRY_TEXTURE_IMAGE_UNITS},
    {"gl_MaxTextureImageUnits", GL_MAX_TEXTURE_IMAGE_UNITS},
    {"gl_MaxComputeTextureImageUnits", GL_MAX_COMPUTE_TEXTURE_IMAGE_UNITS},
    {"gl_MaxCombinedTextureImageUnits", GL_MAX_COMBINED_TEXTURE_IMAGE_UNITS},
    {"gl_MaxTextureUnits", GL_MAX_TEXTURE_UNITS},
    {"gl_MaxTextureCoords", GL_MAX_TEXTURE_COORDS},
    {"gl_MaxLights", GL_MAX_LIGHTS},
    {"gl_MaxDrawBuffers", GL_MAX_DRAW_BUFFERS},
    {"gl_MaxSamples", GL_MAX_SAMPLES},
    {"gl_MaxVertexUniformVectors", GL_MAX_VERTEX_UNIFORM_VECTORS},
    {"gl_MaxFragmentUniformVectors", GL_MAX_FRAGMENT_UNIFORM_VECTORS},
    {"gl_MaxVaryingVectors", GL_MAX_VARYING_VECTORS},
    {"gl_MaxVaryingFloats", GL_MAX_VARYING_FLOATS},
    {"gl_MaxVaryingComponents", GL_MAX_VARYING_COMPONENTS},
    {"gl_MaxVertexOutputComponents", GL_MAX_VERTEX_OUTPUT_COMPONENTS},
    {"gl_MaxFragmentInputComponents", GL_MAX_FRAGMENT_INPUT_COMPONENTS},
    {"gl_MaxGeometryInputComponents", GL_MAX_GEOMETRY_INPUT_COMPONENTS},
    {"gl_MaxGeometryOutputComponents", GL_MAX_GEOMETRY_OUTPUT_COMPONENTS},
    {"gl_MaxGeometryOutputVertices", GL_MAX_GEOMETRY_OUTPUT_VERTICES},
    {"gl_MaxGeometryTotalOutputComponents", GL_MAX_GEOMETRY_TOTAL_OUTPUT_COMPONENTS},
    {"gl_MaxClipPlanes", GL_MAX_CLIP_PLANES},
    {"gl_MaxClipDistances", GL_MAX_CLIP_DISTANCES},
    {"gl_MaxCullDistances", GL_MAX_CULL_DISTANCES},
    {"gl_MaxCombinedClipAndCullDistances", GL_MAX_COMBINED_CLIP_AND_CULL_DISTANCES},
    {"gl_MaxImageUnits", GL_MAX_IMAGE_UNITS},
    {"gl_MaxImageSamples", GL_MAX_IMAGE_SAMPLES},
    {"gl_MaxCombinedImageUnitsAndFragmentOutputs", GL_MAX_COMBINED_IMAGE_UNITS_AND_FRAGMENT_OUTPUTS},
    {"gl_MaxCombinedShaderOutputResources", GL_MAX_COMBINED_SHADER_OUTPUT_RESOURCES},
    {"gl_MaxCombinedImageUniforms", GL_MAX_COMBINED_IMAGE_UNIFORMS},
    {"gl_MaxCombinedUniformBlocks", GL_MAX_COMBINED_UNIFORM_BLOCKS},
    {"gl_MaxCombinedShaderStorageBlocks", GL_MAX_COMBINED_SHADER_STORAGE_BLOCKS},
    {"gl_MaxCombinedAtomicCounters", GL_MAX_COMBINED_ATOMIC_COUNTERS},
    {"gl_MaxCombinedAtomicCounterBuffers", GL_MAX_COMBINED_ATOMIC_COUNTER_BUFFERS},
    {"gl_MaxAtomicCounterBufferSize", GL_MAX_ATOMIC_COUNTER_BUFFER_SIZE},
    {"gl_MaxShaderStorageBlockSize", GL_MAX_SHADER_STORAGE_BLOCK_SIZE},
    {"gl_MaxUniformBufferBindings", GL_MAX_UNIFORM_BUFFER_BINDINGS},
    {"gl_MaxShaderStorageBufferBindings", GL_MAX_SHADER_STORAGE_BUFFER_BINDINGS},
    {"gl_MaxComputeWorkGroupInvocations", GL_MAX_COMPUTE_WORK_GROUP_INVOCATIONS},
    {"gl_MaxComputeWorkGroupCount", GL_MAX_COMPUTE_WORK_GROUP_COUNT},
    {"gl_MaxComputeWorkGroupSize", GL_MAX_COMPUTE_WORK_GROUP_SIZE},
    {"gl_MaxComputeSharedMemorySize", GL_MAX_COMPUTE_SHARED_MEMORY_SIZE},
    {"gl_MaxTransformFeedbackBuffers", GL_MAX_TRANSFORM_FEEDBACK_BUFFERS},
    {"gl_MaxTransformFeedbackInterleavedComponents", GL_MAX_TRANSFORM_FEEDBACK_INTERLEAVED_COMPONENTS},
    {"gl_MaxTransformFeedbackSeparateComponents", GL_MAX_TRANSFORM_FEEDBACK_SEPARATE_COMPONENTS},
    {"gl_MaxAtomicCounterBindings", GL_MAX_ATOMIC_COUNTER_BUFFER_BINDINGS},
    {"gl_MaxGeometryVaryingComponents", GL_MAX_VARYING_COMPONENTS},
};

#undef PLANISH_STAGE_LIMIT_NAMES

/// ES 3.00 counts these in vectors.
constexpr NamedLimit vector_limits[] = {
    {"gl_MaxVertexOutputVectors", GL_MAX_VERTEX_OUTPUT_COMPONENTS},
    {"gl_MaxFragmentInputVectors", GL_MAX_FRAGMENT_INPUT_COMPONENTS},
};

/// Nothing if the context has no such limit.
std::optional<GlslLimit> ask_limit(Context& gl, const NamedLimit& named) {
    GlslLimit limit{named.name};
    if (const StateQuery* query = find_row<StateQuery>(gl, named.query)) {
        query->get(gl).store(limit.value.data());
        return limit;
    }
    const IndexedQuery* axes = find_row<IndexedQuery>(gl, named.query);
    if (!axes) return {};
    for (GLuint axis = 0; axis < limit.value.size(); ++axis) axes->get(gl, axis).store(&limit.value[axis]);
    return limit;
}

std::shared_ptr<const GlslContext> describe_glsl(Context& gl) {
    const Version version = version_of(gl.api);
    const auto number = static_cast<uint32_t>(100 * version.major + 10 * version.minor);
    auto glsl = std::make_shared<GlslContext>();
    glsl->desktop_version = gl.is(Api::es) ? 0 : number;
    glsl->es_version = gl.is(Api::es) ? number : 300;  // By ARB_ES3_compatibility.
    glsl->compatibility = gl.is(Api::compatibility);
    glsl->extensions = extensions_of(gl);
    for (const NamedLimit& named : named_limits) {
        if (std::optional<GlslLimit> limit = ask_limit(gl, named)) glsl->limits.push_back(std::move(*limit));
    }
    for (const NamedLimit& named : vector_limits) {
        if (const std::optional<GlslLimit> limit = ask_limit(gl, named))
            glsl->limits.push_back({named.name, {limit->value[0] / 4}});
    }
    return glsl;
}

}  // namespace

const Dialect& dialect_of(Context& gl) {
    Dialect& dialect = gl.programs.cache->dialect;
    if (!dialect.glsl) dialect = {gl.api, describe_glsl(gl)};
    return dialect;
}

}  // namespace planish::gl
