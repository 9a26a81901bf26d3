#include "json.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "picture_difference.h"
#include "planish/effect_states.h"
#include "porting_report.h"

namespace planish::cli {
namespace {

using Json = nlohmann::ordered_json;

// Each list is in the order of its enumeration.
constexpr const char* scalar_names[] = {"float", "int", "uint", "bool"};
constexpr const char* kind_names[] = {"constant_buffer", "sampler",    "texture",         "typed_buffer",
                                      "buffer",          "rw_texture", "rw_typed_buffer", "rw_buffer"};
constexpr char register_letters[] = "bstttuuu";
constexpr const char* shape_names[] = {
    "", "1d", "1d_array", "2d", "2d_array", "2d_multisample", "2d_multisample_array", "3d", "cube", "cube_array"};
constexpr const char* primitive_names[] = {"points", "lines", "triangles", "lines_adjacency", "triangles_adjacency"};
constexpr const char* stream_source_names[] = {"location",      "position", "point_size", "clip_distance",
                                               "cull_distance", "layer",    "viewport",   "primitive_id"};
constexpr const char* filter_names[] = {"linear", "point"};
constexpr const char* address_names[] = {"clamp", "wrap", "mirror", "border", "mirror_once"};
constexpr const char* compare_names[] = {"none",    "never",     "less",          "equal", "less_equal",
                                         "greater", "not_equal", "greater_equal", "always"};

template <typename Names, typename Enum>
auto name_in(const Names& names, Enum value) {
    return names[static_cast<size_t>(value)];
}

template <typename Range, typename Convert>
Json array_of(const Range& range, Convert convert) {
    Json array = Json::array();
    for (const auto& element : range) array.push_back(convert(element));
    return array;
}

/// A whole number has no fraction, and a float has only the digits that tell it from its neighbours.
Json number_json(double number) {
    if (number == std::trunc(number) && std::abs(number) <= UINT32_MAX) return static_cast<int64_t>(number);
    if (!std::isfinite(number) || static_cast<float>(number) != number) return number;
    return std::stod(fmt::format("{}", static_cast<float>(number)));
}

Json value_json(const Value& value) {
    if (value.numbers.empty()) return value.text;
    return value.numbers.size() == 1 ? number_json(value.numbers[0]) : array_of(value.numbers, number_json);
}

Json annotation_json(const Annotation& annotation) {
    return {{"name", annotation.name}, {"type", annotation.type}, {"value", value_json(annotation.value)}};
}

Json state_json(const State& state) {
    return {{"name", state.name}, {"index", state.index}, {"values", array_of(state.values, value_json)}};
}

Json sampler_json(const SamplerDesc& desc) {
    return {{"min", name_in(filter_names, desc.min)},
            {"mag", name_in(filter_names, desc.mag)},
            {"mip", name_in(filter_names, desc.mip)},
            {"u", name_in(address_names, desc.u)},
            {"v", name_in(address_names, desc.v)},
            {"w", name_in(address_names, desc.w)},
            {"compare", name_in(compare_names, desc.compare)},
            {"anisotropy", desc.anisotropy},
            {"lod_bias", number_json(desc.lod_bias)},
            {"min_lod", number_json(desc.min_lod)},
            {"max_lod", number_json(desc.max_lod)},
            {"border", array_of(desc.border, number_json)}};
}

Json parameter_json(const Declarations& file, const Parameter& parameter) {
    Json json{{"name", parameter.name}, {"type", parameter.type}};
    if (!parameter.semantic.empty()) json["semantic"] = parameter.semantic;
    if (!parameter.initial.text.empty() || !parameter.initial.numbers.empty())
        json["default"] = value_json(parameter.initial);
    json["annotations"] = array_of(parameter.annotations, annotation_json);
    if (!parameter.states.empty()) json["states"] = array_of(parameter.states, state_json);
    if (!is_sampler(parameter)) return json;
    if (const Result<EffectSampler> sampler = decode_sampler(file, parameter))
        json["sampler"] = sampler_json(sampler->desc);
    return json;
}

Json pass_json(const Pass& pass) {
    Json shaders = Json::object();
    for (const EntryPoint& shader : pass.shaders) shaders[std::string(to_string(shader.stage))] = shader.name;
    return {{"name", pass.name},
            {"annotations", array_of(pass.annotations, annotation_json)},
            {"shaders", shaders},
            {"states", array_of(pass.states, state_json)}};
}

Json technique_json(const Technique& technique) {
    return {{"name", technique.name},
            {"annotations", array_of(technique.annotations, annotation_json)},
            {"passes", array_of(technique.passes, pass_json)}};
}

Json uniform_json(const Uniform& uniform) {
    Json json{{"name", uniform.name}, {"offset", uniform.offset}, {"size", uniform.size}};
    if (uniform.members.empty()) {
        json.update({{"scalar", name_in(scalar_names, uniform.scalar)},
                     {"rows", uniform.rows},
                     {"columns", uniform.columns},
                     {"column_major", uniform.column_major}});
    } else {
        json["members"] = array_of(uniform.members, uniform_json);
    }
    if (uniform.elements) json.update({{"elements", uniform.elements}, {"stride", uniform.stride}});
    return json;
}

Json resource_json(const Resource& resource, const MslBinding* metal) {
    Json json{{"name", resource.name},
              {"kind", name_in(kind_names, resource.kind)},
              {"register", name_in(register_letters, resource.kind) + std::to_string(resource.slot)},
              {"count", resource.count},
              {"set", resource.set},
              {"binding", resource.binding}};
    if (metal) json["metal_index"] = metal->index;
    if (resource.counter_binding != no_binding) json["counter_binding"] = resource.counter_binding;
    if (metal && metal->counter_index != no_binding) json["metal_counter_index"] = metal->counter_index;
    if (resource.shape != TextureShape::none) json["shape"] = name_in(shape_names, resource.shape);
    if (resource.shape != TextureShape::none || resource.kind == ResourceKind::typed_buffer ||
        resource.kind == ResourceKind::rw_typed_buffer) {
        json["scalar"] = name_in(scalar_names, resource.scalar);
    }
    if (resource.comparison) json["comparison"] = true;
    if (resource.written) json["written"] = true;
    if (resource.atomic) json["atomic"] = true;
    if (resource.stride) json["stride"] = resource.stride;
    if (resource.size) json.update({{"size", resource.size}, {"uniforms", array_of(resource.uniforms, uniform_json)}});
    return json;
}

Json varying_json(const Varying& varying) {
    Json json{{"semantic", varying.semantic},
              {"index", varying.index},
              {"location", varying.location},
              {"scalar", name_in(scalar_names, varying.scalar)},
              {"components", varying.components}};
    if (!varying.name.empty()) json["name"] = varying.name;
    if (varying.stream) json["stream"] = varying.stream;
    return json;
}

Json option_json(const Option& option) {
    return {{"name", option.name},
            {"type", name_in(scalar_names, option.type)},
            {"default", number_json(option.value)},
            {"id", option.id}};
}

Json geometry_json(const GeometryLayout& layout) {
    return {{"input", name_in(primitive_names, layout.input)},
            {"output", name_in(primitive_names, layout.output)},
            {"max_vertices", layout.max_vertices},
            {"invocations", layout.invocations}};
}

Json stream_element_json(const StreamElement& element) {
    Json json{{"source", name_in(stream_source_names, element.source)}};
    if (element.source == StreamSource::location) json["location"] = element.location;
    json.update({{"first_component", element.first_component},
                 {"components", element.components},
                 {"stream", element.stream},
                 {"buffer", element.buffer},
                 {"offset", element.offset}});
    return json;
}

Json stream_output_json(const StreamOutput& output) {
    return {{"elements", array_of(output.elements, stream_element_json)},
            {"strides", output.strides},
            {"rasterized_stream", output.rasterized_stream == no_stream ? Json() : Json(output.rasterized_stream)}};
}

Json shader_json(std::span<const TranslatedShader> shaders, size_t index) {
    const Reflection& reflection = shaders[index].code.reflection;
    const Result<Msl>& msl = shaders[index].msl;
    Json resources = Json::array();
    for (size_t i = 0; i < reflection.resources.size(); ++i) {
        resources.push_back(resource_json(reflection.resources[i], msl ? &msl->bindings[i] : nullptr));
    }
    Json json{{"entry_point", reflection.entry_point},
              {"stage", to_string(reflection.stage)},
              {"resources", resources},
              {"inputs", array_of(reflection.inputs, varying_json)},
              {"outputs", array_of(reflection.outputs, varying_json)},
              {"options", array_of(reflection.options, option_json)}};
    if (reflection.stage == Stage::compute) json["threads"] = reflection.threads;
    if (reflection.stage == Stage::geometry) json["geometry"] = geometry_json(reflection.geometry);
    if (reflection.stream_output) json["stream_output"] = stream_output_json(reflection.stream_output);
    Json& metal = json["metal"];
    if (!msl) {
        metal["error"] = msl.error().message;
        return json;
    }
    metal = {{"function", metal_function_name(shaders, index)},
             {"language_version", msl->language_version},
             {"buffer_count", msl->buffer_count}};
    if (msl->sizes_index != no_binding) metal["sizes_index"] = msl->sizes_index;
    return json;
}

Json diagnostic_json(const Diagnostic& diagnostic) {
    return {{"severity", diagnostic.severity == Severity::error ? "error" : "warning"},
            {"file", diagnostic.file},
            {"line", diagnostic.line},
            {"column", diagnostic.column},
            {"message", diagnostic.message},
            {"notes", diagnostic.notes}};
}

Json text_or_null(std::string_view text) {
    return text.empty() ? Json() : Json(text);
}

Json checked_shader_json(const CheckedShader& shader) {
    return {{"entry_point", shader.entry_point},
            {"stage", to_string(shader.stage)},
            {"digest", shader.digest},
            {"interpreter_refusal", text_or_null(shader.interpreter_refusal)}};
}

Json finding_json(const Finding& finding) {
    const auto place_json = [](const Place& place) -> Json {
        if (!place.entry_point.empty()) return {{"file", place.file}, {"entry_point", place.entry_point}};
        return {{"file", place.file}, {"line", place.line}, {"column", place.column}};
    };
    return {{"cause", finding.cause},
            {"advice", text_or_null(finding.advice)},
            {"places", array_of(finding.places, place_json)}};
}

Json verdict_json(const Verdict& verdict) {
    return {{"path", verdict.path},
            {"language", name_in(language_names, verdict.language).key},
            {"ok", !verdict.failed},
            {"include_only", verdict.include_only},
            {"shaders", verdict.shaders},
            {"translated", array_of(verdict.translated, checked_shader_json)},
            {"diagnostics", array_of(verdict.diagnostics, diagnostic_json)}};
}

/// A string in an effect file may be in any encoding. What is not UTF-8 becomes U+FFFD.
std::string print(const Json& json) {
    return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace

std::string to_json(const std::string& path, std::span<const TranslatedShader> shaders, const Declarations& file) {
    Json described = Json::array();
    for (size_t i = 0; i < shaders.size(); ++i) described.push_back(shader_json(shaders, i));
    return print(
        {{"file", path},
         {"parameters", array_of(file.parameters, [&](const Parameter& one) { return parameter_json(file, one); })},
         {"techniques", array_of(file.techniques, technique_json)},
         {"shaders", described}});
}

std::string to_json(const PortingReport& report) {
    Json languages = Json::object();
    for (size_t i = 0; i < report.languages.size(); ++i) {
        const auto& [files, failed, stages] = report.languages[i];
        languages[language_names[i].key] = {
            {"files", files}, {"failed", failed}, {"vertex", stages[0]}, {"pixel", stages[1]}, {"compute", stages[2]}};
        if (report.has_geometry) languages[language_names[i].key]["geometry"] = stages[3];
    }
    return print({{"passed", report.files.size() - report.failed},
                  {"failed", report.failed},
                  {"languages", languages},
                  {"shaders", report.shaders},
                  {"translated", report.translated},
                  {"distinct", report.distinct},
                  {"interpreted", report.interpreted},
                  {"not_interpreted", array_of(report.not_interpreted, finding_json)},
                  {"blockers", array_of(report.blockers, finding_json)},
                  {"files", array_of(report.files, verdict_json)}});
}

std::string to_json(const PictureDifference& difference, bool matches) {
    return print(
        {{"ok", matches},
         {"psnr", difference.psnr},
         {"largest", {{"difference", difference.largest}, {"x", difference.largest_x}, {"y", difference.largest_y}}},
         {"pixels", difference.pixels},
         {"differing", difference.differing},
         {"likely_cause", text_or_null(difference.likely_cause)}});
}

}  // namespace planish::cli
