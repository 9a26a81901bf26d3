// Reading the entry point's inputs as Direct3D defines them.
#include <spirv/unified1/GLSL.std.450.h>

#include <algorithm>

#include "compiler/emit/emitter.h"

namespace planish::compiler {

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
    } else if (port.builtin == spv::BuiltInFragCoord && !call_.shortcuts.raw_frag_coord) {
        read = pixel_position(port, read);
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
    const Type* stored = type->column_major() ? transposed(type) : type;
    std::vector<Value> children;
    for (uint32_t i = 0; i < stored->children(); ++i) children.push_back(read_ports(stored->child(i), next, read));
    return type->column_major() ? transpose(compose(stored, children)) : compose(type, children);
}

Emitter::Value Emitter::read_primitive(const Type* type, const Port* first) {
    std::vector<Value> vertices(type->length);
    for (uint32_t vertex = 0; vertex < type->length; ++vertex) {
        const Port* next = first;
        vertices[vertex] = read_ports(type->element, next, [&](Port port) {
            if (port.vertex) port.vertex = vertex;
            return read_port(port);
        });
    }
    return compose(type, vertices);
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
            const auto read = [&](const Port& port) { return read_port(port); };
            const bool is_primitive = parameter.modifiers & (modifier::primitive | modifier::input_patch);
            values.push_back(is_primitive ? read_primitive(parameter.type, next)
                                          : read_ports(parameter.type, next, read));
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

Id Emitter::sample_count() {
    if (!sample_count_) sample_count_ = option(sample_count_option, scalar_type(Scalar::uint32), 1, last_option_id + 1);
    return sample_count_;
}

/// Where in its pixel Direct3D puts the position. No value if FragCoord is already there.
Emitter::Value Emitter::position_in_pixel(const Port& port) {
    const Type* point = vector_type(Scalar::float32, 2);
    const Type* uint = scalar_type(Scalar::uint32);
    if (port.element.semantic == "VPOS") {
        // Direct3D 9 has whole numbers at pixel centres. Compiled for a later model, VPOS is another name for
        // SV_Position.
        const uint32_t model = call_.model ? call_.model : program_.target_model;
        if (model ? model < 40 : legacy_outputs_) return zero(point);
    }
    if (port.element.modifiers & modifier::sample) {
        spirv_.require(spv::CapabilitySampleRateShading);
        const Id variable = builtin_variable(spv::BuiltInSamplePosition, type_of(point), false);
        return {point, spirv_.op(spv::OpLoad, type_of(point), {variable})};
    }
    // Vulkan moves FragCoord to the sample whenever the shader runs for each one.
    const bool per_sample = std::any_of(inputs_.begin(), inputs_.end(), [](const Port& input) {
        return input.builtin == spv::BuiltInSampleId || (input.element.modifiers & modifier::sample);
    });
    if (per_sample) return {point, splat(point, 0.5)};
    if (!(port.element.modifiers & modifier::centroid)) return {};

    // The centroid is the centre of a pixel that is covered whole, and otherwise its first covered sample.
    const Id array = spirv_.type(spv::OpTypeArray, {type_of(uint), uint_constant(1)});
    const Port coverage{.variable = builtin_variable(spv::BuiltInSampleMask, array, false), .type = uint, .first = 0};
    const Value mask = load(port_place(coverage, false));
    const Value covered{uint, spirv_.op(spv::OpBitCount, type_of(uint), {mask.id})};
    const Value whole = binary(Tok::greater_equal, scalar_type(Scalar::boolean), covered, {uint, sample_count()});
    const Value first = sample_position(sample_count(), spirv_.glsl(GLSLstd450FindILsb, type_of(uint), {mask.id}));
    return binary(Tok::plus, point, choose(whole, zero(point), first), {point, splat(point, 0.5)});
}

Emitter::Value Emitter::pixel_position(const Port& port, const Value& frag_coord) {
    const Type* real = scalar_type(Scalar::float32);
    Value position = frag_coord;
    if (port.element.type->components == 4) {
        // Direct3D gives w, and Vulkan its reciprocal.
        const Value w = binary(Tok::slash, real, {real, splat(real, 1)}, part(frag_coord, 3));
        position.id = spirv_.op(spv::OpCompositeInsert, type_of(port.type), {w.id, position.id, 3});
    }
    const Value within = position_in_pixel(port);
    if (!within.id) return position;
    const Type* point = within.type;
    const Value corner{point, spirv_.glsl(GLSLstd450Floor, type_of(point), {convert(frag_coord, point).id})};
    return construct(port.type, {{binary(Tok::plus, point, corner, within), part(position, 2), part(position, 3)}});
}

/// EvaluateAttributeAtSample and its kin.
Emitter::Value Emitter::interpolate(const Expr& expr) {
    require_stage(Stage::pixel, expr.intrinsic->text);
    if (expr.operands[0]->values) fail(expr.location, "'{}' takes an input of the entry point", expr.intrinsic->text);
    spirv_.require(spv::CapabilityInterpolationFunction);
    const Id where = expr.operands.size() > 1 ? value(*expr.operands[1]).id : 0;
    return interpolate_part(*expr.operands[0], *frame_, *expr.intrinsic, where);
}

/// Follows `part`, an expression of `frame`, back through copies and calls to inputs, and reads those again at `where`.
Emitter::Value Emitter::interpolate_part(const Expr& part, Frame& frame, const Intrinsic& intrinsic, Id where) {
    if (part.values) return value(part);
    const Descent descent(*this, part.location);
    const auto again = [&](const Expr* expr) { return interpolate_part(*expr, frame, intrinsic, where); };
    switch (part.kind) {
    case ExprKind::member: return this->part(again(part.operands[0]), part.index);
    case ExprKind::select: return pick(again(part.operands[0]), part.type, part.picks);
    case ExprKind::index: {
        const double* index = known(*part.operands[1]);
        // A caller's variables are out of reach.
        if (!index && &frame != frame_) break;
        const Type* type = part.operands[1]->type;
        const Value chosen = index ? Value{type, constant(type, index)} : value(*part.operands[1]);
        return load(dynamic_child(value_place(again(part.operands[0])), chosen));
    }
    case ExprKind::construct: {
        std::vector<Value> sources;
        for (const Expr* operand : part.operands) sources.push_back(again(operand));
        return construct(part.type, sources);
    }
    case ExprKind::intrinsic:
        // The linker passes flat inputs of different types as the bits of one.
        if (linked_) return value(part);
        break;
    case ExprKind::comma:
        if (part.operands[0]->acts) break;
        return again(part.operands[1]);
    case ExprKind::variable: {
        const Variable& variable = *part.variable;
        if (linked_) return interpolate_linked(variable, intrinsic, where);
        if (const auto first = first_inputs_.find(&variable); first != first_inputs_.end()) {
            const Port* next = inputs_.data() + first->second;
            Value input = read_ports(variable.type, next, [&](const Port& port) -> Value {
                if (port.builtin == spv::BuiltInFragCoord && part.type->numeric() && program_.strict())
                    fail(part.location, "'{}' cannot take the position", intrinsic.text);
                if (port.builtin || is_flat(port.type, port.element.modifiers)) return read_port(port);
                const Id operands[] = {port.variable, where};
                return {port.type, spirv_.glsl(intrinsic.codes[0], type_of(port.type), Words(operands, where ? 2 : 1))};
            });
            input.objects = own_objects(variable);
            return input;
        }
        if (variable.assigned) break;
        if (variable.storage == Storage::local && variable.initializer) return again(variable.initializer);
        const std::span<Variable* const> parameters = frame.function->parameters;
        const size_t position = std::find(parameters.begin(), parameters.end(), &variable) - parameters.begin();
        if (!frame.call || position == parameters.size()) break;
        frame.instance->reads_caller = true;
        return convert(interpolate_part(*frame.call->operands[position], *frame.caller, intrinsic, where), part.type);
    }
    default: break;
    }
    fail(part.location, "'{}' takes an input of the entry point", intrinsic.text);
}

}  // namespace planish::compiler
