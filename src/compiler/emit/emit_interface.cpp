// Declaring the entry point's inputs and outputs, and writing the outputs.
#include <algorithm>

#include "compiler/emit/emitter.h"
#include "compiler/emit/system_values.h"

namespace planish::compiler {
namespace {

constexpr uint32_t most_varyings = 32, most_targets = 8, most_distances = 8;

bool same_semantic(const SignatureElement& a, const SignatureElement& b) {
    return a.semantic == b.semantic && a.index == b.index;
}

}  // namespace

void Emitter::declare_interface() {
    const Function& function = *call_.function;
    if (call_.stage == Stage::geometry) return declare_geometry_interface();
    if (function.foreign_stage) throw unsupported(function.location, *function.foreign_stage);
    Signature inputs, outputs;
    append_registers(outputs, function.result, function.semantic, function.modifiers, function.location);
    for (size_t i = 0; i < function.parameters.size(); ++i) {
        const Variable& parameter = *function.parameters[i];
        if (is_for_geometry(parameter))
            fail(parameter.location, "this parameter needs a geometry shader, and this is a {} shader",
                 to_string(call_.stage));
        if (parameter.is_output() && parameter.type->objects)
            fail(parameter.location, "a shader cannot output an object");
        if (parameter.is_output())
            append_registers(outputs, parameter.type, parameter.semantic, parameter.modifiers, parameter.location);
        if (parameter.is_input()) add_input(i, parameter.type, inputs);
    }
    if (function.result->objects) fail(function.location, "a shader cannot output an object");
    legacy_outputs_ = std::none_of(outputs.begin(), outputs.end(),
                                   [](const SignatureElement& output) { return output.semantic.starts_with("SV_"); });
    // Stream output came with Direct3D 10, where POSITION is an ordinary output.
    if (!call_.stream_output) modernise(inputs, outputs, call_.stage, program_);
    append_clip_distances(outputs);
    inputs_ = declare_ports(std::move(inputs), false);
    outputs_ = declare_ports(std::move(outputs), true);

    if (call_.stage == Stage::compute) {
        if (function.bad_threads) throw Failure(*function.bad_threads);
        if (!function.threads[0])
            fail(function.location, "the compute shader '{}' needs [numthreads(x, y, z)]", function.name->text);
        spirv_.execution_mode(entry_, spv::ExecutionModeLocalSize, reflection_.threads = function.threads);
    } else if (call_.stage == Stage::pixel) {
        spirv_.execution_mode(entry_, spv::ExecutionModeOriginUpperLeft);
        if (function.early_depth_stencil) spirv_.execution_mode(entry_, spv::ExecutionModeEarlyFragmentTests);
    } else {
        // Direct3D 11's points are one pixel wide. Vulkan's have no size unless the shader gives one.
        const Type* real = scalar_type(Scalar::float32);
        spirv_.act(spv::OpStore, {builtin_variable(spv::BuiltInPointSize, type_of(real), true), splat(real, 1)});
    }
}

void Emitter::add_input(size_t position, const Type* type, Signature& inputs) {
    const Variable& parameter = *call_.function->parameters[position];
    if (position < call_.arguments.size() && call_.arguments[position]) return;
    if (!(parameter.modifiers & modifier::uniform)) {
        first_inputs_[&parameter] = inputs.size();
        append_registers(inputs, type, parameter.semantic, parameter.modifiers, parameter.location);
    } else if (type->has_data() && parameter.name) {
        parameters_.variables.push_back(&parameter);
    }
}

/// One for each plane of [clipplanes], after the author's outputs.
void Emitter::append_clip_distances(Signature& outputs) const {
    const Exprs planes = call_.function->clip_planes;
    if (planes.empty() || call_.stage != Stage::vertex) return;
    bool has_position = false;
    for (const SignatureElement& output : outputs) {
        if (output.semantic == "SV_CLIPDISTANCE")
            fail(output.location, "a shader with [clipplanes] cannot also write SV_ClipDistance");
        has_position |= output.semantic == "SV_POSITION";
    }
    if (!has_position) fail(planes[0]->location, "a shader with [clipplanes] must write SV_Position");
    for (uint32_t i = 0; i < planes.size(); ++i)
        outputs.push_back({"SV_CLIPDISTANCE", i, scalar_type(Scalar::float32), 0, planes[i]->location});
}

Id Emitter::builtin_variable(spv::BuiltIn builtin, Id type, bool output) {
    Id& variable = builtins_[{builtin, output}];
    if (variable) return variable;
    interface_.push_back(variable = spirv_.global(output ? spv::StorageClassOutput : spv::StorageClassInput, type));
    spirv_.decorate(variable, spv::DecorationBuiltIn, {builtin});
    return variable;
}

std::vector<Emitter::Port> Emitter::declare_ports(Signature signature, bool output) {
    if (signature.size() > 4 * most_varyings)
        fail(signature.back().location, "a shader has at most {} {}s", most_varyings, output ? "output" : "input");
    std::vector<Port> ports;
    ports.reserve(signature.size());
    for (const SignatureElement& element : signature) {
        if (element.type->has_double) throw unsupported(element.location, Feature::doubles);
        const SystemValue* system = find_system_value(element, call_.stage, output);
        const auto twin = std::find_if(ports.begin(), ports.end(), [&](const Port& port) {
            return same_semantic(port.element, element) ||
                   (output && system && system->components && port.builtin == system->builtin);
        });
        if (twin != ports.end()) {
            const bool fits = system ? system->components > 0 : false;
            const bool alike = machine_type(twin->element.type->scalar) == machine_type(element.type->scalar) ||
                               (!is_float(element.type->scalar) && !is_float(twin->element.type->scalar));
            if (output || (!fits && (!alike || twin->element.type->components != element.type->components))) {
                fail(element.location, "{}{} is declared twice", element.semantic, element.index);
            }
            ports.push_back(*twin);
            ports.back().element = element;
            continue;
        }
        Port& port = ports.emplace_back(Port{element});
        // The integers among a geometry shader's built-in inputs are those of the whole primitive.
        if (call_.stage == Stage::geometry && !output && (!system || is_float(system->scalar))) port.vertex = 0;
        if (system) {
            declare_system_value(port, *system, signature);
        } else {
            declare_varying(port, output);
        }
    }
    return ports;
}

void Emitter::declare_system_value(Port& port, const SystemValue& system, const Signature& signature) {
    const SignatureElement& element = port.element;
    const bool distance = system.scalar == Scalar::float32 && !system.components;
    const uint32_t most = distance ? 4 : std::max<uint32_t>(system.components, 1);
    const bool wrong_type = element.type->components > most ||
                            (system.scalar == Scalar::float32) != is_float(element.type->scalar) ||
                            (system.builtin == spv::BuiltInPosition && element.type->components != 4);
    if ((program_.strict() && wrong_type && system.scalar != Scalar::boolean) || (element.index && !distance)) {
        fail(element.location, "{}{} cannot be a '{}'", element.semantic, element.index, to_string(element.type));
    }
    spirv_.require(system.capability, system.extension);
    if (system.builtin == spv::BuiltInFragDepth) spirv_.execution_mode(entry_, spv::ExecutionModeDepthReplacing);
    if (system.mode != spv::ExecutionModeMax) spirv_.execution_mode(entry_, system.mode);
    port.builtin = system.builtin;
    port.type = scalar_or_vector(system.scalar, std::max<uint32_t>(system.components, 1));
    Id type = type_of(port.type);
    if (!system.components) {
        // The distances of every index share one array, in order of index.
        uint32_t length = 0;
        port.first = 0;
        for (const SignatureElement& other : signature) {
            if (other.semantic != element.semantic) continue;
            length += other.type->components;
            if (other.index < element.index) *port.first += other.type->components;
        }
        if (length > (distance ? most_distances : 1))
            fail(element.location, "{} has too many components", element.semantic);
        type = spirv_.type(spv::OpTypeArray, {type, uint_constant(length)});
    }
    if (distance && system.output) {
        reflection_.distances.push_back(
            {element.semantic, element.index, *port.first, ScalarType::float32, element.type->columns});
    }
    port.variable = builtin_variable(system.builtin, variable_type(port, type), system.output);
    if (call_.stage == Stage::pixel && !system.output && system.scalar == Scalar::uint32)
        spirv_.decorate(port.variable, spv::DecorationFlat);
    if (system.builtin == spv::BuiltInPosition && (element.modifiers & modifier::precise))
        spirv_.decorate(port.variable, spv::DecorationInvariant);
}

bool Emitter::is_flat(const Type* type, Modifiers modifiers) {
    return !is_float(type->scalar) || (modifiers & modifier::nointerpolation);
}

void Emitter::decorate_interpolation(Id variable, const Type* type, Modifiers modifiers) {
    if (is_flat(type, modifiers)) return spirv_.decorate(variable, spv::DecorationFlat);
    if (modifiers & modifier::noperspective) spirv_.decorate(variable, spv::DecorationNoPerspective);
    if (modifiers & modifier::sample) {
        spirv_.require(spv::CapabilitySampleRateShading);
        spirv_.decorate(variable, spv::DecorationSample);
    } else if (modifiers & modifier::centroid) {
        spirv_.decorate(variable, spv::DecorationCentroid);
    }
}

void Emitter::declare_varying(Port& port, bool output) {
    const SignatureElement& element = port.element;
    std::vector<Varying>& varyings = output ? reflection_.outputs : reflection_.inputs;
    const bool is_target = output && call_.stage == Stage::pixel;
    const uint32_t location = is_target ? element.index : static_cast<uint32_t>(varyings.size());
    if (location >= (is_target ? most_targets : most_varyings)) {
        fail(element.location, "a shader has at most {} {}s", is_target ? most_targets : most_varyings,
             is_target ? "render target"
             : output  ? "output"
                       : "input");
    }
    port.type = element.type->scalar == Scalar::boolean ? element.type->with(Scalar::uint32) : element.type;
    port.variable = spirv_.global(output ? spv::StorageClassOutput : spv::StorageClassInput,
                                  variable_type(port, type_of(port.type)));
    interface_.push_back(port.variable);
    spirv_.name(port.variable, fmt::format("{}_{}{}", output ? "out" : "in", element.semantic, element.index));
    spirv_.decorate(port.variable, spv::DecorationLocation, {location});
    varyings.push_back(
        {element.semantic, element.index, location, machine_type(port.type->scalar), port.type->columns});
    if (!output && call_.stage == Stage::pixel) decorate_interpolation(port.variable, port.type, element.modifiers);
}

Id Emitter::variable_type(const Port& port, Id of_one_vertex) {
    if (!port.vertex) return of_one_vertex;
    return spirv_.type(spv::OpTypeArray, {of_one_vertex, uint_constant(vertices_of(reflection_.geometry.input))});
}

/// Cuts a value down to `type`, or extends it as a position is: with zeros, and a one in the fourth place.
Emitter::Value Emitter::fit(const Value& value, const Type* type) {
    if (value.type->components >= type->components) return convert(value, type);
    static constexpr double origin[] = {0, 0, 0, 1};
    const Type* rest = scalar_or_vector(type->scalar, type->components - value.type->components);
    return construct(type, {{value, {rest, constant(rest, origin + value.type->components)}}});
}

Emitter::Place Emitter::port_place(const Port& port, bool output, uint32_t component) {
    Place place{.kind = Place::Kind::pointer,
                .type = port.type,
                .id = port.variable,
                .storage = output ? spv::StorageClassOutput : spv::StorageClassInput};
    if (!port.vertex && !port.first) return place;
    std::vector<Id> chain{port.variable};
    if (port.vertex) chain.push_back(uint_constant(*port.vertex));
    if (port.first) chain.push_back(uint_constant(*port.first + component));
    place.id = spirv_.op(spv::OpAccessChain, spirv_.pointer(place.storage, type_of(port.type)), chain);
    return place;
}

void Emitter::write_ports(const Value& value, const Port*& next) {
    const Type* type = value.type;
    if (!type->has_data()) return;
    if (!type->numeric() || type->is(Type::Kind::matrix)) {
        const Value stored = type->column_major() ? transpose(value) : value;
        for (uint32_t i = 0; i < stored.type->children(); ++i) write_ports(part(stored, i), next);
        return;
    }
    const Port& port = *next++;
    for (uint32_t i = 0; i < (port.first ? type->components : 1); ++i) {
        const Value fitted = fit(port.first ? component(value, i) : value, port.type);
        store(port_place(port, true, i), fitted);
        if (port.builtin == spv::BuiltInPosition) position_ = fitted;
    }
}

void Emitter::write_outputs(const Value& result) {
    const Port* next = outputs_.data();
    // The declared type's majority says how a matrix is laid over registers.
    write_ports({call_.function->result, result.id}, next);
    for (const Variable* parameter : call_.function->parameters) {
        if (parameter->is_output()) write_ports(load(home_of(*parameter)), next);
    }
    if (call_.stage != Stage::vertex) return;
    for (const Expr* plane : call_.function->clip_planes) write_ports(dot(position_, value(*plane)), next);
}

}  // namespace planish::compiler
