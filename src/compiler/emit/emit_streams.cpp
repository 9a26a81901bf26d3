// The interface of an HLSL geometry shader: its attributes, its input primitive and its output streams.
#include <algorithm>
#include <numeric>

#include "compiler/emit/emitter.h"

namespace planish::compiler {
namespace {

// Direct3D 11's limits.
constexpr uint32_t most_emitted_components = 1024, most_instances = 32;

/// By PrimitiveKind.
constexpr Modifiers primitive_modifiers[] = {modifier::point, modifier::line, modifier::triangle, modifier::lineadj,
                                             modifier::triangleadj};

uint32_t attribute_count(const Expr& count, std::string_view attribute, uint32_t most) {
    if (!count.values || !count.type->is_single() || !(count.values[0] >= 1 && count.values[0] <= most))
        fail(count.location, "[{}] takes a constant from 1 to {}", attribute, most);
    return static_cast<uint32_t>(count.values[0]);
}

/// A patch is drawn as the primitive that has as many vertices.
PrimitiveKind input_primitive(const Variable& parameter) {
    const Modifiers named = parameter.modifiers & modifier::primitive;
    const uint32_t length = parameter.type->is(Type::Kind::array) ? parameter.type->length : 0;
    for (size_t i = 0; i < std::size(primitive_modifiers); ++i) {
        const auto kind = static_cast<PrimitiveKind>(i);
        if (named ? named != primitive_modifiers[i] : length != vertices_of(kind)) continue;
        if (length == vertices_of(kind)) return kind;
        fail(parameter.location, "a '{}' input is an array of {}", modifier_name(named), vertices_of(kind));
    }
    if (!named) throw unsupported(parameter.location, Feature::tessellation);
    fail(parameter.location, "an input is one kind of primitive, not several");
}

PrimitiveKind output_primitive(const Type* stream) {
    const std::string_view name = stream->object->text;
    return name == "PointStream"  ? PrimitiveKind::points
           : name == "LineStream" ? PrimitiveKind::lines
                                  : PrimitiveKind::triangles;
}

/// The components of each register, when every output takes the first that has room, as in fxc.
std::vector<uint32_t> pack_registers(const auto& ports) {
    std::vector<uint32_t> registers;
    for (const auto& port : ports) {
        const uint32_t components = port.element.type->components;
        const auto roomy = std::ranges::find_if(registers, [&](uint32_t used) { return used + components <= 4; });
        (roomy == registers.end() ? registers.emplace_back() : *roomy) += components;
    }
    return registers;
}

uint32_t count_components(std::span<const Varying> varyings, std::string_view semantic, uint32_t stream) {
    uint32_t count = 0;
    for (const Varying& each : varyings)
        count += each.semantic == semantic && each.stream == stream ? each.components : 0;
    return count;
}

}  // namespace

void Emitter::declare_geometry_interface() {
    const Function& function = *call_.function;
    if (!function.max_vertex_count)
        fail(function.location, "the geometry shader '{}' needs [maxvertexcount(n)]", function.name->text);
    if (!function.result->is(Type::Kind::void_))
        fail(function.location, "a geometry shader returns void, and appends its vertices to a stream");
    GeometryLayout& layout = reflection_.geometry;
    layout.max_vertices = attribute_count(*function.max_vertex_count, "maxvertexcount", most_emitted_components);
    if (function.instance_count)
        layout.invocations = attribute_count(*function.instance_count, "instance", most_instances);

    Signature inputs;
    const Variable* primitive = nullptr;
    for (size_t i = 0; i < function.parameters.size(); ++i) {
        const Variable& parameter = *function.parameters[i];
        if (holds(parameter.type, ObjectKind::stream)) {
            if (parameter.type->components != 1) fail(parameter.location, "a stream must be a parameter of its own");
            if (!parameter.is_input() || !parameter.is_output()) fail(parameter.location, "a stream must be 'inout'");
            streams_.push_back({&parameter});
        } else if (parameter.is_output()) {
            fail(parameter.location, "a geometry shader has no outputs but its streams");
        } else if (parameter.modifiers & (modifier::primitive | modifier::input_patch)) {
            const PrimitiveKind kind = input_primitive(parameter);
            if (primitive &&
                (kind != layout.input || ((primitive->modifiers ^ parameter.modifiers) & modifier::input_patch)))
                fail(parameter.location, "this is another kind of primitive than the input before it");
            primitive = &parameter;
            layout.input = kind;
            add_input(i, parameter.type->element, inputs);
        } else {
            const size_t first = inputs.size();
            add_input(i, parameter.type, inputs);
            for (const SignatureElement& input : std::span(inputs).subspan(first)) {
                if (input.semantic == "SV_PRIMITIVEID" || input.semantic == "SV_GSINSTANCEID") continue;
                fail(parameter.location, "this input needs 'point', 'line', 'triangle', 'lineadj' or 'triangleadj'");
            }
        }
    }
    if (!primitive) fail(function.location, "a geometry shader needs an input such as 'triangle Vertex input[3]'");
    has_streams_ = streams_.size() > 1;
    inputs_ = declare_ports(std::move(inputs), false);
}

void Emitter::use_stream(uint32_t index) {
    Stream& stream = streams_[index];
    const Variable& parameter = *stream.parameter;
    if (index >= max_vertex_streams)
        fail(parameter.location, "a geometry shader has at most {} streams", max_vertex_streams);
    PrimitiveKind& output = reflection_.geometry.output;
    const PrimitiveKind kind = output_primitive(stream.type());
    const bool is_first = std::ranges::none_of(streams_, &Stream::is_used);
    if (!is_first && (kind != PrimitiveKind::points || output != PrimitiveKind::points))
        fail(parameter.location, "where a geometry shader uses several streams, each must be a PointStream");
    output = kind;
    stream.is_used = true;

    const size_t variables = interface_.size(), outputs = reflection_.outputs.size();
    const size_t distances = reflection_.distances.size();
    Signature signature;
    append_registers(signature, stream.type()->element, parameter.semantic, 0, parameter.location);
    stream.ports = declare_ports(std::move(signature), true);
    for (const Id variable : std::span(interface_).subspan(variables)) decorate_stream(variable, index);
    for (Varying& added : std::span(reflection_.outputs).subspan(outputs)) added.stream = index;
    for (Varying& added : std::span(reflection_.distances).subspan(distances)) added.stream = index;

    // The streams share SPIR-V's built-in variables, whose lengths the first to have them has fixed.
    for (const Varying& earlier : std::span(reflection_.distances).first(distances)) {
        const uint32_t count = count_components(reflection_.distances, earlier.semantic, index);
        if (!count || count == count_components(reflection_.distances, earlier.semantic, earlier.stream)) continue;
        throw Failure{parameter.location,
                      fmt::format("streams with different amounts of {} are not supported", earlier.semantic),
                      "give it another semantic in the streams that are not drawn", ErrorCode::unsupported_feature};
    }
}

Emitter::Value Emitter::stream_access(const Expr& expr, const Object& object, const Value& vertex) {
    const auto stream = std::ranges::find(streams_, object.variable, &Stream::parameter);
    if (stream == streams_.end()) fail(expr.location, "this is not sure to be one of the geometry shader's streams");
    const auto index = static_cast<uint32_t>(stream - streams_.begin());
    if (!stream->is_used) use_stream(index);
    const bool appends = expr.access == ResourceAccess::append;
    const Port* next = stream->ports.data();
    if (appends) write_ports({stream->type()->element, vertex.id}, next);
    emit_or_end(appends, index);
    return {expr.type};
}

void Emitter::finish_streams() {
    // One that emits nothing must still fit the pixel shader.
    if (!streams_.empty() && std::ranges::none_of(streams_, &Stream::is_used)) use_stream(0);
    std::ranges::stable_sort(reflection_.outputs, {}, &Varying::stream);
    declare_geometry(reflection_.geometry, has_streams_);
    if (!program_.strict()) return;

    // The streams lie over one another in Direct3D's registers.
    std::vector<uint32_t> widest;
    for (const Stream& stream : streams_) {
        const std::vector<uint32_t> registers = pack_registers(stream.ports);
        widest.resize(std::max(widest.size(), registers.size()));
        for (size_t i = 0; i < registers.size(); ++i) widest[i] = std::max(widest[i], registers[i]);
    }
    const uint32_t components = std::accumulate(widest.begin(), widest.end(), 0U);
    if (components * reflection_.geometry.max_vertices <= most_emitted_components) return;
    fail(call_.function->max_vertex_count->location,
         "in Direct3D {} vertices of {} components are past the limit of {} in all", reflection_.geometry.max_vertices,
         components, most_emitted_components);
}

}  // namespace planish::compiler
