/// What a bundle holds after its header. README.md gives the format.
#pragma once

#include "planish/bundle.h"
#include "shader/serial/fields.h"

namespace planish {

struct BundleEntry {
    EntryPoint entry_point;
    uint32_t shader = 0;  ///< Entry points that compile to the same code share it.
};

struct BundleContents {
    std::vector<ShaderCode> shaders;
    std::vector<BundleEntry> entries;
    Declarations declarations;
    std::optional<ProgramReflection> program;
};

namespace serial {

// clang-format off
template <> inline constexpr auto fields<BundleEntry> = std::tuple(&BundleEntry::entry_point, &BundleEntry::shader);
template <> inline constexpr auto last_value<ProgramInterface> = ProgramInterface::feedback_buffer;
template <> inline constexpr auto last_value<Precision> = Precision::high;
template <> inline constexpr auto fields<GlslVariable> = std::tuple(
    &GlslVariable::interface, &GlslVariable::name, &GlslVariable::type, &GlslVariable::extents, &GlslVariable::members,
    &GlslVariable::stages, &GlslVariable::has_instance, &GlslVariable::location, &GlslVariable::component,
    &GlslVariable::index, &GlslVariable::binding, &GlslVariable::offset, &GlslVariable::stride,
    &GlslVariable::matrix_stride, &GlslVariable::row_major, &GlslVariable::size, &GlslVariable::precision,
    &GlslVariable::flat);
template <> inline constexpr auto fields<ProgramReflection> = std::tuple(
    &ProgramReflection::attributes, &ProgramReflection::varyings, &ProgramReflection::outputs,
    &ProgramReflection::uniforms, &ProgramReflection::resources, &ProgramReflection::variables);
template <> inline constexpr auto fields<BundleContents> = std::tuple(
    &BundleContents::shaders, &BundleContents::entries, &BundleContents::declarations, &BundleContents::program);
// clang-format on

static_assert(lists_every_field<GlslVariable, ProgramReflection>, "add the new member at the end of its list above");

/// Puts the header before the encoded contents.
std::vector<std::byte> seal_bundle(std::span<const std::byte> contents);

}  // namespace serial
}  // namespace planish
