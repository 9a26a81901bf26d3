#include "compiler/glsl/language/dialect.h"

#include <algorithm>

#include "compiler/syntax/name_index.h"

namespace planish::compiler::glsl {
namespace {

struct FirstVersions {
    uint16_t desktop, es;
};

constexpr FirstVersions first_versions[] = {
#define PLANISH_ROW(name, desktop, es) {desktop, es},
    PLANISH_GLSL_NEEDS(PLANISH_ROW)
#undef PLANISH_ROW
};

constexpr uint32_t known_desktop_versions[] = {110, 120, 130, 140, 150, 330, 400, 410, 420, 430, 440, 450, 460};
constexpr uint32_t known_es_versions[] = {100, 300, 310, 320};

constexpr auto on_desktop = Extension::desktop;
constexpr auto on_es = Extension::es;
constexpr auto on_both = Extension::both;

// clang-format off
constexpr Extension extension_table[] = {
    {"GL_AMD_conservative_depth", on_desktop, {Need::conservative_depth, Need::layout}},
    {"GL_AMD_shader_stencil_export", on_desktop, {Need::stencil_export}},
    {"GL_AMD_shader_trinary_minmax", on_desktop, {Need::trinary}},
    {"GL_AMD_vertex_shader_layer", on_desktop, {Need::vertex_layer}},
    {"GL_AMD_vertex_shader_viewport_index", on_desktop, {Need::vertex_layer}},
    {"GL_ARB_ES2_compatibility", on_desktop},
    {"GL_ARB_ES3_compatibility", on_desktop},
    {"GL_ARB_ES3_1_compatibility", on_desktop, {Need::integer_mix, Need::helper_invocation}},
    {"GL_ARB_ES3_2_compatibility", on_desktop},
    {"GL_ARB_arrays_of_arrays", on_desktop, {Need::arrays_of_arrays}},
    {"GL_ARB_blend_func_extended", on_desktop, {Need::dual_source}},
    {"GL_ARB_compatibility", on_desktop, {Need::compatibility, Need::legacy, Need::legacy_desktop, Need::old_texture_3d}},
    {"GL_ARB_compute_shader", on_desktop, {Need::compute, Need::layout, Need::atomics}},
    {"GL_ARB_conservative_depth", on_desktop, {Need::conservative_depth, Need::layout}},
    {"GL_ARB_cull_distance", on_desktop, {Need::cull_distance}},
    {"GL_ARB_derivative_control", on_desktop, {Need::derivative_control}},
    {"GL_ARB_draw_buffers", on_desktop},
    {"GL_ARB_draw_instanced", on_desktop, {Need::draw_instanced, Need::instance_id}},
    {"GL_ARB_enhanced_layouts", on_desktop, {Need::enhanced_layouts}},
    {"GL_ARB_explicit_attrib_location", on_desktop, {Need::attribute_location, Need::dual_source, Need::layout, Need::in_and_out}},
    {"GL_ARB_explicit_uniform_location", on_desktop, {Need::uniform_location, Need::layout}},
    {"GL_ARB_fragment_coord_conventions", on_desktop, {Need::window_origin, Need::layout, Need::in_and_out}},
    {"GL_ARB_fragment_layer_viewport", on_desktop, {Need::fragment_layer}},
    {"GL_ARB_gl_spirv", on_desktop},
    {"GL_ARB_gpu_shader5", on_desktop, {Need::gpu_shader5, Need::bit_functions, Need::uint_conversions, Need::gather,
                                        Need::sample_interpolation, Need::streams, Need::bit_casts}},
    {"GL_ARB_sample_shading", on_desktop, {Need::sample_variables}},
    {"GL_ARB_separate_shader_objects", on_desktop, {Need::varying_location, Need::layout, Need::in_and_out}},
    {"GL_ARB_shader_atomic_counter_ops", on_desktop, {Need::counter_operations}},
    {"GL_ARB_shader_atomic_counters", on_desktop, {Need::counters, Need::binding, Need::layout}},
    {"GL_ARB_shader_bit_encoding", on_desktop, {Need::bit_casts}},
    {"GL_ARB_shader_draw_parameters", on_desktop, {Need::draw_parameters}},
    {"GL_ARB_shader_group_vote", on_desktop, {Need::group_vote}},
    {"GL_ARB_shader_image_load_store", on_desktop, {Need::images, Need::desktop_images, Need::image_atomics,
                                                    Need::memory_qualifiers, Need::layout}},
    {"GL_ARB_shader_image_size", on_desktop, {Need::image_size}},
    {"GL_ARB_shader_precision", on_desktop},
    {"GL_ARB_shader_stencil_export", on_desktop, {Need::stencil_export}},
    {"GL_ARB_shader_storage_buffer_object", on_desktop, {Need::storage, Need::atomics, Need::memory_qualifiers,
                                                         Need::binding, Need::layout}},
    {"GL_ARB_shader_texture_image_samples", on_desktop, {Need::texture_samples}},
    {"GL_ARB_shader_texture_lod", on_desktop, {Need::old_texture_lod}},
    {"GL_ARB_shader_viewport_layer_array", on_desktop, {Need::vertex_layer}},
    {"GL_ARB_shading_language_100", on_desktop},
    {"GL_ARB_shading_language_420pack", on_desktop, {Need::pack420, Need::binding, Need::any_order, Need::vector_length,
                                                     Need::texel_offset_limits, Need::layout}},
    {"GL_ARB_shading_language_include", on_desktop},
    {"GL_ARB_shading_language_packing", on_desktop, {Need::pack_half, Need::pack_unorm, Need::pack_bytes}},
    {"GL_ARB_spirv_extensions", on_desktop},
    {"GL_ARB_texture_buffer_object", on_desktop, {Need::texture_buffers}},
    {"GL_ARB_texture_cube_map_array", on_desktop, {Need::cube_arrays}},
    {"GL_ARB_texture_gather", on_desktop, {Need::gather}},
    {"GL_ARB_texture_multisample", on_desktop, {Need::multisample, Need::multisample_arrays}},
    {"GL_ARB_texture_query_levels", on_desktop, {Need::query_levels}},
    {"GL_ARB_texture_query_lod", on_desktop, {Need::query_lod, Need::old_query_lod}},
    {"GL_ARB_texture_rectangle", on_desktop, {Need::rectangles}},
    {"GL_ARB_uniform_buffer_object", on_desktop, {Need::uniform_blocks, Need::layout}},
    {"GL_ARB_viewport_array", on_desktop, {Need::viewports}},
    {"GL_EXT_blend_func_extended", on_es, {Need::dual_source, Need::es_dual_source}},
    {"GL_EXT_clip_cull_distance", on_es, {Need::clip_distance, Need::cull_distance}, 300},
    {"GL_EXT_conservative_depth", on_es, {Need::conservative_depth}, 300},
    {"GL_EXT_control_flow_attributes", on_both},
    {"GL_EXT_demote_to_helper_invocation", on_both, {Need::demote, Need::helper_invocation}},
    {"GL_EXT_draw_buffers", on_es},
    {"GL_EXT_draw_instanced", on_both, {Need::draw_instanced, Need::instance_id}},
    {"GL_EXT_frag_depth", on_es, {Need::es_frag_depth}},
    {"GL_EXT_geometry_point_size", on_es, {}, 310},
    {"GL_EXT_geometry_shader", on_es, {Need::geometry, Need::io_blocks, Need::primitive_id, Need::invocations, Need::fragment_layer}, 310},
    {"GL_EXT_gpu_shader4", on_desktop, {Need::gpu_shader4, Need::integers, Need::noperspective,
                                        Need::instance_id, Need::primitive_id, Need::centroid}},
    {"GL_EXT_gpu_shader5", on_es, {Need::gpu_shader5}, 310},
    {"GL_EXT_nonuniform_qualifier", on_both},
    {"GL_EXT_null_initializer", on_both, {Need::null_initializer}},
    {"GL_EXT_samplerless_texture_functions", on_both},
    {"GL_EXT_scalar_block_layout", on_both, {Need::scalar_layout}},
    {"GL_EXT_separate_shader_objects", on_es, {Need::varying_location, Need::attribute_location, Need::layout}},
    {"GL_EXT_shader_image_load_formatted", on_desktop, {Need::formatless_loads}},
    {"GL_EXT_shader_implicit_conversions", on_es, {Need::conversions, Need::uint_conversions}, 310},
    {"GL_EXT_shader_integer_mix", on_both, {Need::integer_mix}},
    {"GL_EXT_shader_io_blocks", on_es, {Need::io_blocks}, 310},
    {"GL_EXT_shader_non_constant_global_initializers", on_es, {Need::computed_globals}},
    {"GL_EXT_shader_texture_lod", on_es, {Need::es_texture_lod}},
    {"GL_EXT_shadow_samplers", on_es, {Need::shadow_samplers, Need::es_shadow}},
    {"GL_EXT_terminate_invocation", on_both, {Need::terminate}},
    {"GL_EXT_texture_array", on_desktop, {Need::texture_arrays, Need::texture_1d_arrays, Need::old_texture_arrays}},
    {"GL_EXT_texture_buffer", on_es, {Need::texture_buffers}, 310},
    {"GL_EXT_texture_buffer_object", on_desktop, {Need::texture_buffers}},
    {"GL_EXT_texture_cube_map_array", on_es, {Need::cube_arrays}, 310},
    {"GL_EXT_texture_shadow_lod", on_both, {Need::shadow_lod}},
    {"GL_GOOGLE_cpp_style_line_directive", on_both},
    {"GL_GOOGLE_include_directive", on_both},
    {"GL_KHR_blend_equation_advanced", on_both, {Need::advanced_blending, Need::layout}},
    {"GL_KHR_vulkan_glsl", on_both},
    {"GL_NV_image_formats", on_es, {Need::desktop_images}, 310},
    {"GL_NV_shader_noperspective_interpolation", on_es, {Need::noperspective}, 300},
    {"GL_OES_EGL_image_external", on_es, {Need::external}},
    {"GL_OES_EGL_image_external_essl3", on_es, {Need::external}},
    {"GL_OES_fragment_precision_high", on_es},
    {"GL_OES_geometry_point_size", on_es, {}, 310},
    {"GL_OES_geometry_shader", on_es, {Need::geometry, Need::io_blocks, Need::primitive_id, Need::invocations, Need::fragment_layer}, 310},
    {"GL_OES_gpu_shader5", on_es, {Need::gpu_shader5}, 310},
    {"GL_OES_sample_variables", on_es, {Need::sample_variables, Need::sample_mask_in}, 300},
    {"GL_OES_shader_image_atomic", on_es, {Need::image_atomics}, 310},
    {"GL_OES_shader_io_blocks", on_es, {Need::io_blocks}, 310},
    {"GL_OES_shader_multisample_interpolation", on_es, {Need::sample_interpolation}, 300},
    {"GL_OES_standard_derivatives", on_es, {Need::derivatives}},
    {"GL_OES_texture_3D", on_es, {Need::texture_3d, Need::old_texture_3d}},
    {"GL_OES_texture_buffer", on_es, {Need::texture_buffers}, 310},
    {"GL_OES_texture_cube_map_array", on_es, {Need::cube_arrays}, 310},
    {"GL_OES_texture_storage_multisample_2d_array", on_es, {Need::multisample_arrays}, 310},
};

/// What comes with another need, where an extension's row has no room for it.
constexpr std::pair<Need, Need> implied_needs[] = {
    {Need::streams, Need::invocations}, {Need::streams, Need::sample_mask_in}, {Need::streams, Need::pack_unorm},
    {Need::streams, Need::pack_bytes}, {Need::gpu_shader4, Need::texture_arrays},
    {Need::gpu_shader4, Need::texture_1d_arrays}, {Need::gpu_shader4, Need::texture_buffers},
    {Need::gpu_shader4, Need::integer_rectangles}, {Need::cube_arrays, Need::cube_array_images},
    {Need::texture_buffers, Need::buffer_images},
};

struct Advice {
    std::string_view part;  ///< Of the extension's name.
    std::string_view text;
};

constexpr Advice advice[] = {
    {"fp64", "Metal has no doubles; use float, or a high and a low float where the precision matters"},
    {"64bit", "Metal has no doubles; use float, or a high and a low float where the precision matters"},
    {"tessellation", "tessellate in a compute shader and draw indirectly, or displace an instanced grid"},
    {"geometry_shader4", "write the geometry shader in GLSL 1.50"},
    {"subroutine", "choose among the functions with a switch on a uniform"},
    {"bindless", "bind the textures by name, or put them in an array texture"},
    {"subgroup", "share the values through 'shared' memory, or compile with glslang and load the SPIR-V"},
    {"multiview", "draw an instance for each view, and write gl_Layer"},
    {"framebuffer_fetch", "copy the target to a texture and read that, or use blending"},
};
// clang-format on

constexpr NameIndex extension_index(extension_table);

std::string version_name(uint32_t version, bool es) {
    return fmt::format("GLSL {}{}.{:02}", es ? "ES " : "", version / 100, version % 100);
}

}  // namespace

std::span<const Extension> extensions() {
    return extension_table;
}

const Extension* find_extension(std::string_view name) {
    return extension_index.find(name);
}

std::string_view way_round(std::string_view extension) {
    for (const Advice& row : advice) {
        if (extension.find(row.part) != extension.npos) return row.text;
    }
    return "test its macro with #ifdef and do without it, or compile with glslang and load the SPIR-V";
}

void Dialect::set_context(std::shared_ptr<const GlslContext> context) {
    static_assert(std::size(extension_table) <= decltype(withheld_)().size());
    context_ = std::move(context);
    if (!context_) return;
    withheld_.set();
    for (const std::string& name : context_->extensions) {
        if (const Extension* extension = find_extension(name)) withheld_.reset(extension - extension_table);
    }
    if (!context_->compatibility) withheld_.set(find_extension("GL_ARB_compatibility") - extension_table);
}

uint32_t Dialect::limit(std::string_view name, uint32_t otherwise, size_t axis) const {
    if (!context_) return otherwise;
    const auto found = std::ranges::find(context_->limits, name, &GlslLimit::name);
    return found == context_->limits.end() ? otherwise : static_cast<uint32_t>(found->value[axis]);
}

bool Dialect::set_version(uint32_t number, bool is_es, bool compatible) {
    const auto known = is_es ? std::span<const uint32_t>(known_es_versions) : known_desktop_versions;
    if (!std::count(known.begin(), known.end(), number)) return false;
    version = number;
    es = is_es;
    compatibility_profile = compatible;
    for (size_t i = 0; i < core_.size(); ++i) core_[i] = since(first_versions[i].desktop, first_versions[i].es);
    // 1.40 has no profiles, and leaves that choice to the context.
    compatible |= number == 140 && context_ && context_->compatibility;
    const auto drop = [&](Need need, uint32_t desktop_version) {
        if (since(compatible ? 0 : desktop_version, 300)) core_.reset(static_cast<size_t>(need));
    };
    drop(Need::compatibility, context_ && !context_->compatibility ? 110 : 140);
    drop(Need::old_qualifiers, 0);
    // The specification drops these at 1.40, but drivers keep them until 4.20, and shipped shaders rely on that.
    for (const Need need : {Need::legacy, Need::legacy_desktop, Need::old_texture_3d}) drop(need, 420);
    has_ = core_;
    return true;
}

bool Dialect::offers(const Extension& extension) const {
    return (extension.profiles & (es ? Extension::es : Extension::desktop)) && version >= extension.since &&
           !withheld_[&extension - extension_table];
}

void Dialect::enable(const Extension& extension) {
    for (const Need need : extension.gives) has_.set(static_cast<size_t>(need));
    for (const auto& [need, implied] : implied_needs) {
        if (has(need)) has_.set(static_cast<size_t>(implied));
    }
}

std::string Dialect::name() const {
    return version_name(version, es);
}

void Dialect::refuse(Need need, Location location, std::string_view what) const {
    const FirstVersions& first = first_versions[static_cast<size_t>(need)];
    const uint32_t own = es ? first.es : first.desktop;
    std::string remedy = own > version ? version_name(own, es) : "";
    for (const Extension& extension : extension_table) {
        if (!offers(extension) || !std::count(std::begin(extension.gives), std::end(extension.gives), need)) continue;
        remedy += fmt::format("{}'#extension {} : enable'", remedy.empty() ? "" : " or ", extension.text);
        break;
    }
    if (!remedy.empty()) remedy = "it needs " + remedy;
    if (own && own <= version && !es) remedy = "put 'compatibility' after the version's number";
    if (need == Need::compatibility && context_ && !context_->compatibility)
        remedy = es ? "" : "it needs a compatibility context";
    if (need == Need::vulkan) remedy = "this is Vulkan's GLSL, which compiles only when it is not strict";
    throw Failure{location, fmt::format("{} has no {}", name(), what), remedy};
}

}  // namespace planish::compiler::glsl
