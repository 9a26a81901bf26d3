// Types, constants, and taking values apart and putting them together.
#include <spirv/unified1/GLSL.std.450.h>

#include <algorithm>
#include <cmath>

#include "compiler/emit/emitter.h"
#include "compiler/tree/fold.h"

namespace planish::compiler {

Id Emitter::type_of(const Type* type) {
    if (type->numeric()) {
        const ScalarType scalar = machine_type(type->scalar);
        Id& id = numeric_types_[static_cast<size_t>(scalar)][type->rows - 1][type->columns - 1];
        if (id) return id;
        if (type->rows > 1) {
            const Id row = type_of(type->child(0));
            const bool native = scalar == ScalarType::float32 && type->columns > 1;
            return id = native ? spirv_.type(spv::OpTypeMatrix, {row, type->rows})
                               : spirv_.type(spv::OpTypeArray, {row, uint_constant(type->rows)});
        }
        if (type->columns > 1)
            return id = spirv_.type(spv::OpTypeVector, {type_of(scalar_type(type->scalar)), type->columns});
        if (scalar == ScalarType::boolean) return id = spirv_.type(spv::OpTypeBool);
        if (scalar == ScalarType::float32) return id = spirv_.type(spv::OpTypeFloat, {32});
        return id = spirv_.type(spv::OpTypeInt, {32, scalar == ScalarType::int32});
    }
    if (!type->has_data()) return spirv_.type(spv::OpTypeVoid);
    if (const auto found = aggregate_types_.find(type->canonical); found != aggregate_types_.end())
        return found->second;
    if (type->is(Type::Kind::array)) {
        return aggregate_types_[type->canonical] =
                   spirv_.type(spv::OpTypeArray, {type_of(type->element), uint_constant(type->length)});
    }
    std::vector<Id> members;
    for (const Field& field : type->fields) {
        if (field.type->has_data()) members.push_back(type_of(field.type));
    }
    const Id id = spirv_.declare(spv::OpTypeStruct, 0, members);
    if (type->name) spirv_.name(id, type->name->text);
    for (const Field& field : type->fields) {
        if (field.type->has_data()) spirv_.name(id, field.data_index, field.name->text);
    }
    return aggregate_types_[type->canonical] = id;
}

Id Emitter::constant(const Type* type, const double* values) {
    if (type->stands_for_child()) return constant(type->child(0), values);
    if (type->is(Type::Kind::scalar)) {
        if (type->scalar != Scalar::boolean)
            return spirv_.constant(spv::OpConstant, type_of(type), {to_bits(*values, type->scalar)});
        return spirv_.constant(*values != 0 ? spv::OpConstantTrue : spv::OpConstantFalse, type_of(type));
    }
    if (!type->numeric()) {
        arena_.charge(size_t{8} * type->components);
        const auto is_zero = [](double value) { return value == 0 && !std::signbit(value); };
        if (std::all_of(values, values + type->components, is_zero)) return zero(type).id;
    }
    Id few[4];
    const std::span<Id> children = type->numeric() ? few : arena_.array<Id>(type->children());
    size_t count = 0;
    for (uint32_t i = 0; i < type->children(); values += type->child(i++)->components) {
        if (type->child(i)->has_data()) children[count++] = constant(type->child(i), values);
    }
    return spirv_.constant(spv::OpConstantComposite, type_of(type), Words(children.data(), count));
}

Id Emitter::splat(const Type* type, double value) {
    double values[16];
    std::fill_n(values, type->components, value);
    return constant(type, values);
}

Emitter::Value Emitter::zero(const Type* type) {
    if (type->numeric()) return {type, splat(type, 0)};
    return {type, type->has_data() ? spirv_.constant(spv::OpConstantNull, type_of(type)) : 0,
            arena_.array<Object>(type->objects).data()};
}

Emitter::Value Emitter::part(const Value& value, uint32_t child) {
    const Type* type = value.type->child(child);
    Value result{type, value.id, value.objects ? value.objects + value.type->first_object_of(child) : nullptr};
    if (value.type->stands_for_child()) return result;
    const uint32_t index = value.type->is(Type::Kind::structure) ? value.type->fields[child].data_index : child;
    result.id = type->has_data() ? spirv_.op(spv::OpCompositeExtract, type_of(type), {value.id, index}) : 0;
    return result;
}

Emitter::Value Emitter::compose(const Type* type, std::span<const Value> children) {
    if (type->numeric() && children.size() == 1) return {type, children[0].id};
    Id few[4];
    const std::span<Id> ids = type->numeric() ? few : arena_.array<Id>(children.size());
    Object* const objects = type->objects ? arena_.array<Object>(type->objects).data() : nullptr;
    Object* next = objects;
    size_t count = 0;
    for (const Value& child : children) {
        if (child.id) ids[count++] = child.id;
        if (child.type->objects) next = std::copy_n(child.objects, child.type->objects, next);
    }
    return {type, count ? spirv_.op(spv::OpCompositeConstruct, type_of(type), Words(ids.data(), count)) : 0, objects};
}

Emitter::Value Emitter::component(Value value, uint32_t index) {
    while (value.type->children()) value = part(value, value.type->child_holding(index));
    return value;
}

Emitter::Value Emitter::pick(const Value& value, const Type* type, const uint32_t* picks) {
    const Type* from = value.type;
    if (!type->components) return {type};
    if (from->numeric() && type->numeric() && type->rows == 1 && type->columns > 1 && from->columns > 1) {
        const uint32_t row = picks[0] / from->columns;
        uint32_t columns[4];
        bool one_row = true;
        for (uint32_t i = 0; i < type->columns; ++i) {
            one_row &= picks[i] / from->columns == row;
            columns[i] = picks[i] % from->columns;
        }
        if (one_row) {
            const Id vector = from->rows > 1 ? part(value, row).id : value.id;
            return {type,
                    spirv_.op(spv::OpVectorShuffle, type_of(type), {vector, vector}, Words(columns, type->columns))};
        }
    }
    if (!type->children()) return component(value, *picks);
    std::vector<Value> children;
    for (uint32_t i = 0; i < type->children(); picks += type->child(i++)->components)
        children.push_back(pick(value, type->child(i), picks));
    return compose(type, children);
}

bool Emitter::fill_exactly(const Type* vector, std::span<const Value> sources) {
    uint32_t components = 0;
    for (const Value& source : sources) {
        if (!source.type->numeric() || source.type->rows > 1 || source.type->scalar != vector->scalar) return false;
        components += source.type->components;
    }
    return components == vector->components;
}

Emitter::Value Emitter::construct(const Type* type, std::span<const Value> sources) {
    if (sources.size() == 1) {
        const Value& source = sources[0];
        if (same(source.type, type)) return {type, source.id, source.objects};
        if (source.type->numeric() && type->numeric() && source.type->rows == type->rows &&
            source.type->columns == type->columns) {
            return convert_numbers(source, type);
        }
        if (source.type->is_single() && type->components > 1) {
            // Elements and rows are all alike, so each is made once.
            std::vector<Value> children;
            for (uint32_t i = 0; i < type->children(); ++i) {
                children.push_back(i && type->child(i) == type->child(i - 1) ? children.back()
                                                                             : convert(source, type->child(i)));
            }
            return compose(type, children);
        }
    }
    if (type->is(Type::Kind::vector) && fill_exactly(type, sources)) return compose(type, sources);
    std::vector<Value> stack(sources.rbegin(), sources.rend());
    return assemble(type, stack);
}

/// Builds a value from the top of the stack, taking apart only what does not fit whole.
Emitter::Value Emitter::assemble(const Type* type, std::vector<Value>& stack) {
    if (!type->components) return {type};
    const auto pop = [&] {
        const Value top = stack.back();
        stack.pop_back();
        return top;
    };
    const auto pop_fitting = [&](uint32_t most) {
        for (;;) {
            const Value top = pop();
            const Type* from = top.type;
            if (from->object || (from->numeric() && from->rows == 1 && from->columns <= most)) return top;
            if (from->is(Type::Kind::vector) && most > 1 && stack.empty()) {
                for (uint32_t i = from->columns; i-- > most;) stack.push_back(part(top, i));
                return pick(top, vector_type(from->scalar, most), lanes);
            }
            arena_.charge(size_t{8} * from->children());
            for (uint32_t i = from->children(); i-- > 0;) {
                if (from->child(i)->components) stack.push_back(part(top, i));
            }
        }
    };
    if (same(stack.back().type, type)) return pop();
    if (type->object) return {type, 0, pop_fitting(1).objects};

    std::vector<Value> children;
    if (type->numeric() && type->rows == 1) {
        for (uint32_t left = type->columns; left; left -= children.back().type->components) {
            const Value piece = pop_fitting(left);
            children.push_back(piece.type->object ? zero(scalar_type(type->scalar))
                                                  : convert_numbers(piece, piece.type->with(type->scalar)));
        }
    } else {
        arena_.charge(size_t{8} * type->children());
        for (uint32_t i = 0; i < type->children(); ++i) children.push_back(assemble(type->child(i), stack));
    }
    return compose(type, children);
}

Emitter::Value Emitter::convert_numbers(const Value& value, const Type* type) {
    const ScalarType from = machine_type(value.type->scalar), to = machine_type(type->scalar);
    if (from == to) return {type, value.id};
    // A float holds whatever double came from a float, but not one that came from an integer.
    if (type->has_double || value.type->has_double) throw unsupported(location_, Feature::doubles);
    return by_rows(type, {&value, 1}, [&](const Type* row, Words ids) {
        if (from == ScalarType::boolean)
            return spirv_.op(spv::OpSelect, type_of(row), {ids[0], splat(row, 1), splat(row, 0)});
        if (to == ScalarType::boolean) {
            return spirv_.op(from == ScalarType::float32 ? spv::OpFUnordNotEqual : spv::OpINotEqual, type_of(row),
                             {ids[0], splat(row->with(value.type->scalar), 0)});
        }
        if (from == ScalarType::float32) return float_to_integer(ids[0], row);
        const spv::Op op = to != ScalarType::float32   ? spv::OpBitcast
                           : from == ScalarType::int32 ? spv::OpConvertSToF
                                                       : spv::OpConvertUToF;
        return spirv_.op(op, type_of(row), ids);
    });
}

/// Direct3D saturates, and turns NaN into zero. SPIR-V and Metal leave both undefined.
Id Emitter::float_to_integer(Id value, const Type* type) {
    const bool is_signed = machine_type(type->scalar) == ScalarType::int32;
    const Type* real = type->with(Scalar::float32);
    return subroutine(is_signed ? "to_int" : "to_uint", type, type_of(real), {value}, [&](Words x) {
        const double lowest = is_signed ? INT32_MIN : 0, highest = is_signed ? INT32_MAX : UINT32_MAX;
        const Id result = type_of(type), flags = type_of(type->with(Scalar::boolean));
        const Id bounded =
            spirv_.glsl(GLSLstd450NClamp, type_of(real),
                        {x[0], splat(real, lowest), splat(real, std::nextafter(static_cast<float>(highest), 0.0F))});
        Id integer = spirv_.op(is_signed ? spv::OpConvertFToS : spv::OpConvertFToU, result, {bounded});
        if (is_signed)
            integer = spirv_.op(spv::OpSelect, result, {spirv_.op(spv::OpIsNan, flags, x), splat(type, 0), integer});
        const Id overflows = spirv_.op(spv::OpFOrdGreaterThanEqual, flags, {x[0], splat(real, highest + 1)});
        return spirv_.op(spv::OpSelect, result, {overflows, splat(type, highest), integer});
    });
}

}  // namespace planish::compiler
