#include "cache/translations.h"

#include "compiler/glsl/unit.h"
#include "shader/serial/bundle_contents.h"

namespace planish::serial {

// clang-format off
template <> inline constexpr auto last_value<Severity> = Severity::warning;

template <> inline constexpr auto fields<Diagnostic> = std::tuple(
    &Diagnostic::severity, &Diagnostic::file, &Diagnostic::line, &Diagnostic::column, &Diagnostic::message,
    &Diagnostic::excerpt, &Diagnostic::notes);
template <> inline constexpr auto fields<GlslProgram> = std::tuple(
    &GlslProgram::shaders, &GlslProgram::reflection, &GlslProgram::warnings, &GlslProgram::includes);

template <> inline constexpr auto fields<Define> = std::tuple(&Define::name, &Define::value);
template <> inline constexpr auto fields<NamedLocation> = std::tuple(
    &NamedLocation::name, &NamedLocation::location, &NamedLocation::index);
template <> inline constexpr auto fields<GlslLimit> = std::tuple(&GlslLimit::name, &GlslLimit::value);
template <> inline constexpr auto fields<GlslContext> = std::tuple(
    &GlslContext::desktop_version, &GlslContext::es_version, &GlslContext::compatibility, &GlslContext::extensions,
    &GlslContext::limits);
template <> inline constexpr auto fields<GlslSource> = std::tuple(
    &GlslSource::text, &GlslSource::stage, &GlslSource::name);
// clang-format on

static_assert(lists_every_field<Diagnostic, GlslProgram, Define, NamedLocation, GlslLimit, GlslContext, GlslSource>,
              "add the new member at the end of its list above");

}  // namespace planish::serial

namespace planish::cache {

std::optional<Digest> key_of_glsl(const std::vector<GlslSource>& sources, const GlslDesc& desc) {
    // These stop compiling when a descriptor gains a field that the key would miss.
    const auto& [source, attributes, outputs, draw_buffers, clip_distances, depth_texture_mode, clip_planes,
                 stage_macros, two_sided_colors, flat_colors, feedback_varyings, separate_feedback, separable,
                 fixed_steps, context] = desc;
    const auto& [defines, include_paths, read_include, options, row_major, obs_dialect, whole_vector_conditions,
                 strictness, model, uniforms_by_name] = source;
    const Bytes request = serial::to_bytes(std::tie(
        sources, attributes, outputs, draw_buffers, clip_distances, depth_texture_mode, clip_planes, stage_macros,
        two_sided_colors, flat_colors, defines, options, row_major, obs_dialect, whole_vector_conditions, strictness,
        model, uniforms_by_name, feedback_varyings, separate_feedback, separable, fixed_steps, context));
    Hasher hasher;
    hasher.add(build_identity, request);
    for (const GlslSource& one : sources) {
        const std::optional<std::vector<std::string>> included = compiler::glsl::read_includes(one, desc);
        if (!included) return {};
        for (const std::string& text : *included) hasher.add(text);
    }
    return hasher.finish();
}

Bytes encode(const GlslProgram& program) {
    return serial::to_bytes(program);
}

std::optional<GlslProgram> decode_glsl(const Bytes& bytes) {
    return serial::from_bytes<GlslProgram>(bytes);
}

}  // namespace planish::cache
