// The entry point's inputs and outputs.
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
    if (function.foreign_stage) throw unsupported(function.location, *function.foreign_stage);
    Signature inputs, outputs;
    append_registers(outputs, function.result, function.semantic, function.modifiers, function.location);
    for (size_t i = 0; i < function.parameters.size(); ++i) {
        const Variable& parameter = *function.parameters[i];
        if (parameter.is_output() && parameter.type->objects)
            fail(parameter.location, "a shader cannot output an object");
        if (parameter.is_output())
            append_registers(outputs, parameter.type, parameter.semantic, parameter.modifiers, parameter.location);
        if ((i < call_.arguments.size() && call_.arguments[i]) || !parameter.is_input()) continue;
        if (!(parameter.modifiers & modifier::uniform)) {
            first_inputs_[&parameter] = inputs.size();
            append_registers(inputs, parameter.type, parameter.semantic, parameter.modifiers, parameter.location);
        } else if (parameter.type->has_data() && parameter.name) {
            parameters_.variables.push_back(&parameter);
        }
    }
    if (function.result->objects) fail(function.location, "a shader cannot output an object");
    modernise(inputs, outputs, call_.stage, program_);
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
    port.variable = builtin_variable(system.builtin, type, system.output);
    if (call_.stage == Stage::pixel && !system.output && system.scalar == Scalar::uint32)
        spirv_.decorate(port.variable, spv::DecorationFlat);
    if (system.builtin == spv::BuiltInPosition && (element.modifiers & modifier::precise))
        spirv_.decorate(port.variable, spv::DecorationInvariant);
}

bool Emitter::is_flat(const Port& port) {
    return !is_float(port.type->scalar) || (port.element.modifiers & modifier::nointerpolation);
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
    interface_.push_back(
        port.variable = spirv_.global(output ? spv::StorageClassOutput : spv::StorageClassInput, type_of(port.type)));
    spirv_.name(port.variable, fmt::format("{}_{}{}", output ? "out" : "in", element.semantic, element.index));
    spirv_.decorate(port.variable, spv::DecorationLocation, {location});
    varyings.push_back(
        {element.semantic, element.index, location, machine_type(port.type->scalar), port.type->columns});
    if (output || call_.stage != Stage::pixel) return;

    if (is_flat(port)) return spirv_.decorate(port.variable, spv::DecorationFlat);
    if (element.modifiers & modifier::noperspective) spirv_.decorate(port.variable, spv::DecorationNoPerspective);
    if (element.modifiers & modifier::sample) {
        spirv_.require(spv::CapabilitySampleRateShading);
        spirv_.decorate(port.variable, spv::DecorationSample);
    } else if (element.modifiers & modifier::centroid) {
        spirv_.decorate(port.variable, spv::DecorationCentroid);
    }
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
    if (port.first)
        place.id = spirv_.op(spv::OpAccessChain, spirv_.pointer(place.storage, type_of(port.type)),
                             {place.id, uint_constant(*port.first + component)});
    return place;
}

Emitter::Value Emitter::read_port(const Port& port) {
    const Type* type = port.element.type;
    const Type* real = scalar_type(Scalar::float32);
    if (port.first) {
        std::vector<Value> components;
        for (uint32_t i = 0; i < type->components; ++i) components.push_back(load(port_place(port, false, i)));
        return construct(type, components);
    }
    Value read = load(port_place(port, false));
    const auto number = [&](const Type* of, double value) { return Value{of, splat(of, value)}; };
    const bool counts_vertices = port.builtin == spv::BuiltInVertexIndex;
    if (counts_vertices || port.builtin == spv::BuiltInInstanceIndex) {
        // Direct3D counts from zero in every draw, and Vulkan from the draw's first vertex or instance.
        const Id base = builtin_variable(counts_vertices ? spv::BuiltInBaseVertex : spv::BuiltInBaseInstance,
                                         type_of(port.type), false);
        read.id = uint_op(spv::OpISub, read.id, spirv_.op(spv::OpLoad, type_of(port.type), {base}));
    } else if (port.builtin == spv::BuiltInFragCoord && type->components == 4) {
        // Direct3D gives w, and Vulkan its reciprocal.
        read.id = spirv_.op(spv::OpCompositeInsert, type_of(port.type),
                            {binary(Tok::slash, real, number(real, 1), part(read, 3)).id, read.id, 3});
    } else if (port.element.semantic == "VFACE") {
        read = type->scalar == Scalar::boolean ? read : choose(read, number(real, 1), number(real, -1));
    } else if (port.builtin == spv::BuiltInFrontFacing && !is_float(type->scalar) && type->scalar != Scalar::boolean) {
        const Type* integer = scalar_type(Scalar::int32);
        read = choose(read, number(integer, -1), number(integer, 0));
    }
    return fit(read, type);
}

Emitter::Value Emitter::read_ports(const Type* type, const Port*& next, const std::function<Value(const Port&)>& read) {
    if (!type->has_data()) return zero(type);
    if (type->numeric() && !type->is(Type::Kind::matrix)) return {type, read(*next++).id};
    const Type* stored = type->column_major() ? matrix_type(type->scalar, type->columns, type->rows) : type;
    std::vector<Value> children;
    for (uint32_t i = 0; i < stored->children(); ++i) children.push_back(read_ports(stored->child(i), next, read));
    return type->column_major() ? transpose(compose(stored, children)) : compose(type, children);
}

void Emitter::read_inputs() {
    const std::span<Variable* const> parameters = call_.function->parameters;
    std::vector<Value> values;
    for (size_t i = 0; i < parameters.size(); ++i) {
        const Variable& parameter = *parameters[i];
        location_ = parameter.location;
        const auto first = first_inputs_.find(&parameter);
        if (i < call_.arguments.size() && call_.arguments[i] && parameter.named) {
            values.push_back(value(*call_.arguments[i]));
        } else if (first != first_inputs_.end()) {
            const Port* next = inputs_.data() + first->second;
            values.push_back(read_ports(parameter.type, next, [&](const Port& port) { return read_port(port); }));
            values.back().objects = own_objects(parameter);
        } else {
            values.push_back(parameter.is_input() && parameter.named ? load(home_of(parameter)) : zero(parameter.type));
        }
    }
    for (size_t i = 0; i < parameters.size(); ++i) {
        const Variable& parameter = *parameters[i];
        // A variable, even where a value would do, so that the author's name reaches the MSL.
        if (parameter.named || parameter.is_output()) store(declare(parameter, spv::StorageClassFunction), values[i]);
    }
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
    for (uint32_t i = 0; i < (port.first ? type->components : 1); ++i)
        store(port_place(port, true, i), fit(port.first ? component(value, i) : value, port.type));
}

void Emitter::write_outputs(const Value& result) {
    const Port* next = outputs_.data();
    // The declared type's majority says how a matrix is laid over registers.
    write_ports({call_.function->result, result.id}, next);
    for (const Variable* parameter : call_.function->parameters) {
        if (parameter->is_output()) write_ports(load(home_of(*parameter)), next);
    }
}

/// EvaluateAttributeAtSample and its kin: reads the whole parameter again at the new position, and takes the same part.
Emitter::Value Emitter::interpolate(const Expr& expr) {
    require_stage(Stage::pixel, expr.intrinsic->text);
    spirv_.require(spv::CapabilityInterpolationFunction);
    const Id where = expr.operands.size() > 1 ? value(*expr.operands[1]).id : 0;
    const std::function<Value(const Expr&)> evaluate = [&](const Expr& part) -> Value {
        const Descent descent(*this, part.location);
        const Expr* root = &part;
        while (root->kind == ExprKind::member || root->kind == ExprKind::index || root->kind == ExprKind::select)
            root = root->operands[0];
        const Variable* variable = root->kind == ExprKind::variable ? root->variable : nullptr;
        const auto first = first_inputs_.find(variable);
        const bool is_alias =
            variable && variable->storage == Storage::local && variable->initializer && !variable->assigned;
        if (first == first_inputs_.end() && !is_alias)
            fail(part.location, "'{}' takes an input of the entry point", expr.intrinsic->text);
        const Port* next = is_alias ? nullptr : inputs_.data() + first->second;
        const Value again = is_alias ? evaluate(*variable->initializer)
                                     : read_ports(variable->type, next, [&](const Port& port) -> Value {
                                           if (port.builtin || is_flat(port)) return read_port(port);
                                           const Id operands[] = {port.variable, where};
                                           return {port.type, spirv_.glsl(expr.intrinsic->codes[0], type_of(port.type),
                                                                          Words(operands, where ? 2 : 1))};
                                       });
        Place stand_in = value_place(again);
        const Restore home(homes_[variable->number].place, &stand_in);
        return value(part);
    };
    return evaluate(*expr.operands[0]);
}

}  // namespace planish::compiler
