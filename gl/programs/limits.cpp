/// What shaders may use: the limits, and the extensions of the language and of programs.
#include <algorithm>

#include "api/rows.h"
#include "planish/device.h"

namespace planish::gl {
namespace {

// What a stage has. Of its 14 constant buffers, one holds its default block and one is for Planish's own use.
constexpr GLint stage_samplers = max_samplers, stage_uniform_blocks = max_constant_buffers - 2;
constexpr GLint stage_images = 8, stage_storage_blocks = 8, stage_counter_buffers = 8;
constexpr GLint block_bytes = 65536;
/// The default block leaves room for the uniforms of the fixed-function steps.
constexpr GLint stage_uniform_components = (block_bytes - 1024) / 4;
constexpr GLint combined_uniform_components = stage_uniform_components + stage_uniform_blocks * block_bytes / 4;
constexpr GLint counters = 4096;
constexpr GLint stages_of_a_draw = 3;
constexpr uint32_t shared_bytes = 32768;  ///< The most that the compiler takes, as on Apple's GPUs.

uint32_t images_on(const Context& gl, uint32_t wanted) {
    return std::min(wanted, gl.device.info().max_storage_textures);
}

/// Vulkan counts the position and the point size among a stage's outputs.
GLint varying_vectors(const Context& gl) {
    return static_cast<GLint>(std::clamp(gl.device.info().max_varyings, 17U, 32U) - 2);
}

/// With those that are built in.
GLint port_components(const Context& gl) {
    return 4 * static_cast<GLint>(std::min(gl.device.info().max_varyings + 1, 32U));
}

// clang-format off
#define PLANISH_STAGE_LIMITS(STAGE, apis, images)                                              \
    GL_STATE(GL_MAX_##STAGE##_UNIFORM_COMPONENTS, apis, stage_uniform_components),                   \
    GL_STATE(GL_MAX_COMBINED_##STAGE##_UNIFORM_COMPONENTS, apis, combined_uniform_components), \
    GL_STATE(GL_MAX_##STAGE##_UNIFORM_BLOCKS, apis, stage_uniform_blocks),                     \
    GL_STATE(GL_MAX_##STAGE##_SHADER_STORAGE_BLOCKS, apis, stage_storage_blocks),              \
    GL_STATE(GL_MAX_##STAGE##_IMAGE_UNIFORMS, apis, images_on(gl, images)),                    \
    GL_STATE(GL_MAX_##STAGE##_ATOMIC_COUNTER_BUFFERS, apis, stage_counter_buffers),            \
    GL_STATE(GL_MAX_##STAGE##_ATOMIC_COUNTERS, apis, counters)

/// The extensions that bring these ask for zero where there is no such stage.
#define PLANISH_ABSENT_STAGE_LIMITS(STAGE)                          \
    GL_STATE(GL_MAX_##STAGE##_SHADER_STORAGE_BLOCKS, desktop, 0),   \
    GL_STATE(GL_MAX_##STAGE##_IMAGE_UNIFORMS, desktop, 0),          \
    GL_STATE(GL_MAX_##STAGE##_ATOMIC_COUNTER_BUFFERS, desktop, 0),  \
    GL_STATE(GL_MAX_##STAGE##_ATOMIC_COUNTERS, desktop, 0)
// clang-format on

const Table<StateQuery> shader_limits = {
    PLANISH_STAGE_LIMITS(VERTEX, any, stage_images),
    PLANISH_STAGE_LIMITS(GEOMETRY, desktop, stage_images),
    PLANISH_STAGE_LIMITS(FRAGMENT, any, stage_images),
    PLANISH_STAGE_LIMITS(COMPUTE, any, 2 * stage_images),
    PLANISH_ABSENT_STAGE_LIMITS(TESS_CONTROL),
    PLANISH_ABSENT_STAGE_LIMITS(TESS_EVALUATION),

    GL_STATE(GL_MAX_VERTEX_TEXTURE_IMAGE_UNITS, any, stage_samplers),
    GL_STATE(GL_MAX_GEOMETRY_TEXTURE_IMAGE_UNITS, desktop, stage_samplers),
    GL_STATE(GL_MAX_TEXTURE_IMAGE_UNITS, any, stage_samplers),
    GL_STATE(GL_MAX_COMPUTE_TEXTURE_IMAGE_UNITS, any, stage_samplers),
    GL_STATE(GL_MIN_PROGRAM_TEXEL_OFFSET, any, -8),
    GL_STATE(GL_MAX_PROGRAM_TEXEL_OFFSET, any, 7),
    GL_STATE(GL_MIN_PROGRAM_TEXTURE_GATHER_OFFSET, any, -8),
    GL_STATE(GL_MAX_PROGRAM_TEXTURE_GATHER_OFFSET, any, 7),
    GL_STATE(GL_MAX_PROGRAM_TEXTURE_GATHER_COMPONENTS_ARB, desktop, 4),

    GL_STATE(GL_MAX_VERTEX_UNIFORM_VECTORS, any, stage_uniform_components / 4),
    GL_STATE(GL_MAX_FRAGMENT_UNIFORM_VECTORS, any, stage_uniform_components / 4),
    GL_STATE(GL_MAX_UNIFORM_LOCATIONS, any, 65536),
    GL_STATE(GL_MAX_UNIFORM_BLOCK_SIZE, any, block_bytes),
    GL_STATE(GL_MAX_SHADER_STORAGE_BLOCK_SIZE, any, std::min(gl.device.info().max_buffer_view_size, 1U << 28)),
    GL_STATE(GL_MAX_ATOMIC_COUNTER_BUFFER_SIZE, any, 4 * counters),
    GL_STATE(GL_MAX_COMBINED_UNIFORM_BLOCKS, any, stages_of_a_draw* stage_uniform_blocks),
    GL_STATE(GL_MAX_COMBINED_SHADER_STORAGE_BLOCKS, any, 2 * stage_storage_blocks),
    GL_STATE(GL_MAX_COMBINED_IMAGE_UNIFORMS, any, 2 * stage_images),
    GL_STATE(GL_MAX_COMBINED_ATOMIC_COUNTER_BUFFERS, any, stage_counter_buffers),
    GL_STATE(GL_MAX_COMBINED_ATOMIC_COUNTERS, any, counters),
    GL_STATE(GL_MAX_COMBINED_SHADER_OUTPUT_RESOURCES, any, 2 * (stage_images + stage_storage_blocks) + max_targets),

    GL_STATE(GL_MAX_VARYING_VECTORS, any, varying_vectors(gl)),
    GL_STATE(GL_MAX_VARYING_COMPONENTS, any, 4 * varying_vectors(gl)),
    GL_STATE(GL_MAX_VERTEX_OUTPUT_COMPONENTS, any, port_components(gl)),
    GL_STATE(GL_MAX_GEOMETRY_INPUT_COMPONENTS, desktop, port_components(gl)),
    GL_STATE(GL_MAX_GEOMETRY_OUTPUT_COMPONENTS, desktop, port_components(gl)),
    GL_STATE(GL_MAX_FRAGMENT_INPUT_COMPONENTS, any, port_components(gl)),
    GL_STATE(GL_MAX_CULL_DISTANCES, any, 8),
    GL_STATE(GL_MAX_COMBINED_CLIP_AND_CULL_DISTANCES, any, 8),
    GL_STATE(GL_MIN_FRAGMENT_INTERPOLATION_OFFSET, any, -0.5),
    GL_STATE(GL_MAX_FRAGMENT_INTERPOLATION_OFFSET, any, 0.5 - 1.0 / 16),
    GL_STATE(GL_FRAGMENT_INTERPOLATION_OFFSET_BITS, any, 4),

    GL_STATE(GL_MAX_GEOMETRY_OUTPUT_VERTICES, desktop, 256),
    GL_STATE(GL_MAX_GEOMETRY_TOTAL_OUTPUT_COMPONENTS, desktop, 1024),
    GL_STATE(GL_MAX_GEOMETRY_SHADER_INVOCATIONS, desktop, 32),
    GL_STATE(GL_MAX_COMPUTE_WORK_GROUP_INVOCATIONS, any, std::min(gl.device.info().max_threads, 1024U)),
    GL_STATE(GL_MAX_COMPUTE_SHARED_MEMORY_SIZE, any, std::min(gl.device.info().max_group_memory, shared_bytes)),
};

#undef PLANISH_STAGE_LIMITS
#undef PLANISH_ABSENT_STAGE_LIMITS

const Table<IndexedQuery> compute_limits = {
    GL_INDEXED_STATE(GL_MAX_COMPUTE_WORK_GROUP_SIZE, any, 3,
                     std::min(gl.device.info().max_group_size[index], index == 2 ? 64U : 1024U)),
};

const Table<Extension> program_extensions = {
    {"GL_KHR_parallel_shader_compile"},
    {"GL_EXT_shader_integer_mix"},

    {"GL_AMD_conservative_depth", Api::desktop},
    {"GL_AMD_shader_trinary_minmax", Api::desktop},
    {"GL_ARB_ES2_compatibility", Api::desktop},
    {"GL_ARB_ES3_compatibility", Api::desktop},
    {"GL_ARB_arrays_of_arrays", Api::desktop},
    {"GL_ARB_compute_shader", Api::desktop},
    {"GL_ARB_conservative_depth", Api::desktop},
    {"GL_ARB_cull_distance", Api::desktop},
    {"GL_ARB_derivative_control", Api::desktop},
    {"GL_ARB_enhanced_layouts", Api::desktop},
    {"GL_ARB_explicit_attrib_location", Api::desktop},
    {"GL_ARB_explicit_uniform_location", Api::desktop},
    {"GL_ARB_fragment_coord_conventions", Api::desktop},
    {"GL_ARB_fragment_shader", Api::desktop},
    {"GL_ARB_get_program_binary", Api::desktop},
    {"GL_ARB_gpu_shader5", Api::desktop},
    {"GL_ARB_parallel_shader_compile", Api::desktop},
    {"GL_ARB_program_interface_query", Api::desktop},
    {"GL_ARB_separate_shader_objects", Api::desktop},
    {"GL_ARB_shader_atomic_counter_ops", Api::desktop},
    {"GL_ARB_shader_atomic_counters", Api::desktop},
    {"GL_ARB_shader_bit_encoding", Api::desktop},
    {"GL_ARB_shader_image_load_store", Api::desktop},
    {"GL_ARB_shader_image_size", Api::desktop},
    {"GL_ARB_shader_objects", Api::desktop},
    {"GL_ARB_shader_storage_buffer_object", Api::desktop},
    {"GL_ARB_shader_texture_image_samples", Api::desktop},
    {"GL_ARB_shader_texture_lod", Api::desktop},
    {"GL_ARB_shading_language_100", Api::desktop},
    {"GL_ARB_shading_language_420pack", Api::desktop},
    {"GL_ARB_shading_language_packing", Api::desktop},
    {"GL_ARB_texture_gather", Api::desktop},
    {"GL_ARB_texture_query_levels", Api::desktop},
    {"GL_ARB_texture_query_lod", Api::desktop},
    {"GL_ARB_uniform_buffer_object", Api::desktop},
    {"GL_ARB_vertex_shader", Api::desktop},
    {"GL_EXT_gpu_shader4", Api::compatibility},

    {"GL_EXT_clip_cull_distance", Api::es},
    {"GL_EXT_conservative_depth", Api::es},
    {"GL_EXT_frag_depth", Api::es},
    {"GL_EXT_separate_shader_objects", Api::es},
    {"GL_EXT_shader_implicit_conversions", Api::es},
    {"GL_EXT_shader_io_blocks", Api::es},
    {"GL_EXT_shader_non_constant_global_initializers", Api::es},
    {"GL_EXT_shader_texture_lod", Api::es},
    {"GL_EXT_shadow_samplers", Api::es},
    {"GL_NV_shader_noperspective_interpolation", Api::es},
    {"GL_OES_fragment_precision_high", Api::es},
    {"GL_OES_get_program_binary", Api::es},
    {"GL_OES_shader_image_atomic", Api::es},
    {"GL_OES_shader_io_blocks", Api::es},
    {"GL_OES_standard_derivatives", Api::es},
};

}  // namespace
}  // namespace planish::gl
