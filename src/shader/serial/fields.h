/// How a ShaderCode and a file's declarations are stored. A new member goes at the end of its list.
#pragma once

#include "planish/metal_shader.h"
#include "shader/prebuilt_msl.h"
#include "shader/serial/bytes.h"

namespace planish::serial {

template <>
struct AsString<MetalLibrary> {
    static std::string save(const MetalLibrary& library) { return library ? std::string(library.contents()) : ""; }
    static bool restore(const std::string& contents, MetalLibrary& library) {
        if (contents.empty()) return true;
        const Result<MetalLibrary> parsed = MetalLibrary::parse(contents);
        if (parsed) library = *parsed;
        return static_cast<bool>(parsed);
    }
};

// clang-format off
template <> inline constexpr auto last_value<Stage> = Stage::geometry;
template <> inline constexpr auto last_value<PrimitiveKind> = PrimitiveKind::triangles_adjacency;
template <> inline constexpr auto last_value<StreamSource> = StreamSource::primitive_id;
template <> inline constexpr auto last_value<ScalarType> = ScalarType::boolean;
template <> inline constexpr auto last_value<ResourceKind> = ResourceKind::rw_buffer;
template <> inline constexpr auto last_value<TextureShape> = TextureShape::cube_array;
template <> inline constexpr auto last_value<MetalStage> = MetalStage::tile;

template <> inline constexpr auto fields<Uniform> = std::tuple(
    &Uniform::name, &Uniform::scalar, &Uniform::rows, &Uniform::columns, &Uniform::column_major, &Uniform::offset,
    &Uniform::size, &Uniform::elements, &Uniform::stride, &Uniform::members);
template <> inline constexpr auto fields<Resource> = std::tuple(
    &Resource::name, &Resource::kind, &Resource::slot, &Resource::count, &Resource::set, &Resource::binding,
    &Resource::counter_binding, &Resource::shape, &Resource::scalar, &Resource::comparison, &Resource::written,
    &Resource::atomic, &Resource::stride, &Resource::size, &Resource::uniforms, &Resource::defaults);
template <> inline constexpr auto fields<Varying> = std::tuple(
    &Varying::semantic, &Varying::index, &Varying::location, &Varying::scalar, &Varying::components, &Varying::name,
    &Varying::link_name, &Varying::stream);
template <> inline constexpr auto fields<GeometryLayout> = std::tuple(
    &GeometryLayout::input, &GeometryLayout::output, &GeometryLayout::max_vertices, &GeometryLayout::invocations);
template <> inline constexpr auto fields<StreamElement> = std::tuple(
    &StreamElement::source, &StreamElement::location, &StreamElement::first_component, &StreamElement::components,
    &StreamElement::buffer, &StreamElement::stream, &StreamElement::offset);
template <> inline constexpr auto fields<StreamOutput> = std::tuple(
    &StreamOutput::elements, &StreamOutput::strides, &StreamOutput::rasterized_stream);
template <> inline constexpr auto fields<Option> = std::tuple(
    &Option::name, &Option::type, &Option::value, &Option::id);
template <> inline constexpr auto fields<Reflection> = std::tuple(
    &Reflection::stage, &Reflection::entry_point, &Reflection::resources, &Reflection::inputs, &Reflection::outputs,
    &Reflection::options, &Reflection::threads, &Reflection::uniforms_by_name, &Reflection::geometry,
    &Reflection::stream_output, &Reflection::distances, &Reflection::from_glsl);

template <> inline constexpr auto fields<Digest> = std::tuple(&Digest::high, &Digest::low);
template <> inline constexpr auto fields<MslBinding> = std::tuple(
    &MslBinding::index, &MslBinding::counter_index, &MslBinding::read_write);
template <> inline constexpr auto fields<Msl> = std::tuple(
    &Msl::text, &Msl::entry_point, &Msl::language_version, &Msl::bindings, &Msl::sizes_index, &Msl::buffer_count,
    &Msl::sampler_count, &Msl::sampler_settings_index, &Msl::vertex_limits_index);
template <> inline constexpr auto fields<MslDesc> = std::tuple(
    &MslDesc::points, &MslDesc::depth, &MslDesc::stencil, &MslDesc::sample_mask, &MslDesc::input_components,
    &MslDesc::emulate, &MslDesc::apple_gpu, &MslDesc::alpha_to_coverage);
template <> inline constexpr auto fields<MslBuild> = std::tuple(&MslBuild::keys, &MslBuild::msl, &MslBuild::metallib);
template <> inline constexpr auto fields<PrebuiltMsl> = std::tuple(&PrebuiltMsl::builds);

template <> inline constexpr auto fields<MetalFunction> = std::tuple(
    &MetalFunction::library, &MetalFunction::name, &MetalFunction::threads);
template <> inline constexpr auto fields<MetalConstant> = std::tuple(&MetalConstant::name, &MetalConstant::values);
template <> inline constexpr auto fields<MetalCode> = std::tuple(
    &MetalCode::stage, &MetalCode::function, &MetalCode::object, &MetalCode::constants, &MetalCode::static_functions,
    &MetalCode::binary_functions);

template <> inline constexpr auto fields<ShaderCode> = std::tuple(
    &ShaderCode::spirv, &ShaderCode::reflection, &ShaderCode::native, &ShaderCode::prebuilt);

template <> inline constexpr auto fields<Value> = std::tuple(&Value::text, &Value::numbers);
template <> inline constexpr auto fields<Annotation> = std::tuple(
    &Annotation::name, &Annotation::type, &Annotation::value);
template <> inline constexpr auto fields<State> = std::tuple(&State::name, &State::index, &State::values);
template <> inline constexpr auto fields<Parameter> = std::tuple(
    &Parameter::name, &Parameter::type, &Parameter::semantic, &Parameter::initial, &Parameter::annotations,
    &Parameter::states);
template <> inline constexpr auto fields<EntryPoint> = std::tuple(
    &EntryPoint::name, &EntryPoint::stage, &EntryPoint::call);
template <> inline constexpr auto fields<Pass> = std::tuple(
    &Pass::name, &Pass::annotations, &Pass::shaders, &Pass::states);
template <> inline constexpr auto fields<Technique> = std::tuple(
    &Technique::name, &Technique::annotations, &Technique::passes);
template <> inline constexpr auto fields<Declarations> = std::tuple(
    &Declarations::parameters, &Declarations::techniques, &Declarations::entry_points, &Declarations::obs_dialect);
// clang-format on

static_assert(lists_every_field<Uniform, Resource, Varying, Option, Reflection, MslBinding, Msl, MslDesc, MslBuild,
                                MetalFunction, MetalConstant, MetalCode, Value, Annotation, State, Parameter,
                                EntryPoint, Pass, Technique, Declarations, GeometryLayout, StreamElement, StreamOutput>,
              "add the new member at the end of its list above");
// Its last member, `parsed`, is never stored.
static_assert(
    !has_more_fields<ShaderCode>(std::make_index_sequence<std::tuple_size_v<decltype(fields<ShaderCode>)> + 1>()));

}  // namespace planish::serial
