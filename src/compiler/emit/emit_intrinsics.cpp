// The intrinsics that are instructions. The rest became ordinary expressions in the checker.
#include <spirv/unified1/GLSL.std.450.h>

#include <algorithm>
#include <cmath>

#include "compiler/emit/emitter.h"

namespace planish::compiler {

void Emitter::require_stage(Stage stage, std::string_view what) const {
    if (call_.stage != stage)
        fail(location_, "{} needs a {} shader, and this is a {} shader", what, to_string(stage),
             to_string(call_.stage));
}

Emitter::Value Emitter::intrinsic(const Expr& expr) {
    const Intrinsic& row = *expr.intrinsic;
    const Type* type = expr.type;
    if (row.lowering == Lowering::atomic) return atomic(expr);
    if (row.lowering == Lowering::interpolate) return interpolate(expr);
    if (row.lowering == Lowering::array_length) return array_length(*expr.operands[0]);
    if (row.lowering == Lowering::geometry) return geometry_call(expr);
    Value storage[4];
    const std::span<Value> arguments(storage, expr.operands.size());
    for (size_t i = 0; i < arguments.size(); ++i) {
        arguments[i] = value(*expr.operands[i]);
        if (arguments[i].type->has_double) throw unsupported(location_, Feature::doubles);
    }
    const Value &a = storage[0], &b = storage[1];

    switch (row.lowering) {
    case Lowering::derivative:
        require_stage(Stage::pixel, row.text);
        if (row.codes[0] > spv::OpFwidth) spirv_.require(spv::CapabilityDerivativeControl);
        [[fallthrough]];
    case Lowering::core:
    case Lowering::glsl: {
        const uint32_t code = row.codes[static_cast<size_t>(machine_type(a.type->scalar))];
        if (!code) return {type, a.id};
        return by_rows(type, arguments, [&](const Type* line, Words ids) {
            return row.lowering == Lowering::glsl ? spirv_.glsl(code, type_of(line), ids)
                                                  : spirv_.op(static_cast<spv::Op>(code), type_of(line), ids);
        });
    }
    case Lowering::whole: return {type, spirv_.glsl(row.codes[0], type_of(type), {a.id})};
    case Lowering::reduce: {
        Value total{};
        for (uint32_t i = 0; i < a.type->rows; ++i) {
            Value line{type, a.type->rows > 1 ? part(a, i).id : a.id};
            if (a.type->columns > 1) line.id = spirv_.op(static_cast<spv::Op>(row.codes[0]), type_of(type), {line.id});
            total =
                i ? binary(row.codes[0] == spv::OpAny ? Tok::logical_or : Tok::logical_and, type, total, line) : line;
        }
        return total;
    }
    case Lowering::dot: return dot(a, b);
    case Lowering::mul: {
        const spv::Op op = a.type->is(Type::Kind::vector)   ? spv::OpMatrixTimesVector
                           : b.type->is(Type::Kind::vector) ? spv::OpVectorTimesMatrix
                                                            : spv::OpMatrixTimesMatrix;
        return {type, arithmetic(op, type_of(type), {b.id, a.id})};
    }
    case Lowering::transpose: return transpose(a);
    case Lowering::determinant:
        return {type, a.type->rows == 1 ? a.id : spirv_.glsl(GLSLstd450Determinant, type_of(type), {a.id})};
    case Lowering::pow: return power(expr, a, b);
    case Lowering::unpack_half: {
        std::vector<Value> halves;
        const Type* pair = vector_type(Scalar::float32, 2);
        for (uint32_t i = 0; i < type->components; ++i)
            halves.push_back(
                part({pair, spirv_.glsl(GLSLstd450UnpackHalf2x16, type_of(pair), {component(a, i).id})}, 0));
        return construct(type, halves);
    }
    case Lowering::clip: branch(a.id, Hint::none, [&] { discard(); }); break;
    case Lowering::barrier: barrier(row.codes[0]); break;
    case Lowering::sample_count:
    case Lowering::sample_position: {
        require_stage(Stage::pixel, row.text);
        return arguments.empty() ? Value{type, sample_count()} : sample_position(sample_count(), a.id);
    }
    case Lowering::texture_shader:
        fail(location_, "no GPU has 'noise': Direct3D offers it only to texture shaders, which run on the CPU");
    case Lowering::tessellation: throw unsupported(location_, Feature::tessellation);
    default: break;
    }
    return {type};
}

Emitter::Value Emitter::transpose(const Value& matrix) {
    const Type* from = matrix.type;
    const Type* type = transposed(from);
    if (is_float(from->scalar) && from->rows > 1 && from->columns > 1)
        return {type, spirv_.op(spv::OpTranspose, type_of(type), {matrix.id})};
    return pick(matrix, type, transposed_picks(from).data());
}

Emitter::Value Emitter::dot(const Value& a, const Value& b) {
    const Type* type = scalar_type(a.type->scalar);
    if (is_float(type->scalar) && a.type->components > 1)
        return {type, arithmetic(spv::OpDot, type_of(type), {a.id, b.id})};
    const Value products = binary(Tok::star, a.type, a, b);
    Value sum = component(products, 0);
    for (uint32_t i = 1; i < a.type->components; ++i) sum = binary(Tok::plus, type, sum, component(products, i));
    return sum;
}

/// fxc turns a small whole exponent into products, and shaders rely on that for a negative base.
Emitter::Value Emitter::power(const Expr& expr, const Value& base, const Value& exponent) {
    const Type* type = expr.type;
    const double* values = known(*expr.operands[1]);
    const double whole = values ? std::fabs(values[0]) : 0.5;
    if (whole > largest_product || whole != std::trunc(whole) ||
        std::count(values, values + type->components, values[0]) != type->components) {
        return by_rows(type, {{base, exponent}},
                       [&](const Type* row, Words ids) { return spirv_.glsl(GLSLstd450Pow, type_of(row), ids); });
    }
    const Value one{type, splat(type, 1)};
    Value result = one, square = base;
    for (auto bits = static_cast<uint32_t>(whole); bits; bits >>= 1) {
        if (bits & 1) result = result.id == one.id ? square : binary(Tok::star, type, result, square);
        if (bits > 1) square = binary(Tok::star, type, square, square);
    }
    return values[0] < 0 ? binary(Tok::slash, type, one, result) : result;
}

Emitter::Value Emitter::atomic(const Expr& expr) {
    const Place place = component_place(target(*expr.operands[0]), 0);
    std::vector<Value> values;
    for (const Expr* operand : expr.operands.subspan(1)) values.push_back(value(*operand));
    const bool shared = place.kind == Place::Kind::pointer && place.storage == spv::StorageClassWorkgroup;
    if (!shared && place.kind != Place::Kind::words &&
        (place.kind != Place::Kind::texel || expr.operands[0]->kind != ExprKind::element)) {
        fail(location_, "'{}' works on a groupshared variable, a buffer's element or a texel of one int or uint",
             expr.intrinsic->text);
    }
    const bool is_float_texel = linked_ && place.kind == Place::Kind::texel && is_float(place.type->scalar);
    const Type* stored = place.kind == Place::Kind::words || is_float_texel ? scalar_type(Scalar::uint32) : place.type;
    if (stored->scalar != Scalar::int32 && stored->scalar != Scalar::uint32)
        fail(location_, "Metal exchanges a '{}' atomically only in a buffer", to_string(stored));

    return with_resource(place.resource, expr.type, [&](const Object& resource) {
        Id pointer = place.id;
        if (!shared) {
            Binding& binding = binding_of(resource);
            binding.resource.written = binding.read = true;
            Place chosen = place;
            chosen.resource = resource;
            if (place.kind == Place::Kind::texel) {
                exact_formats_.insert(format_key(resource));
                binding.resource.atomic = true;
            }
            pointer = place.kind == Place::Kind::words
                          ? word_pointer(chosen, place.offset)
                          : spirv_.op(spv::OpImageTexelPointer, spirv_.pointer(spv::StorageClassImage, type_of(stored)),
                                      {handle_pointer(binding), place.id, uint_constant(0)});
        }
        const Id relaxed = uint_constant(spv::MemorySemanticsMaskNone);
        std::vector<Id> operands{pointer, uint_constant(shared ? spv::ScopeWorkgroup : spv::ScopeDevice), relaxed};
        if (values.size() == 2) operands.push_back(relaxed);
        // SPIR-V takes the new value before the one to compare with.
        for (size_t i = values.size(); i-- > 0;) operands.push_back(from_words(values[i], stored).id);
        return from_words(
            {stored, spirv_.op(static_cast<spv::Op>(expr.intrinsic->codes[expr.index]), type_of(stored), operands)},
            expr.type);
    });
}

void Emitter::barrier(uint16_t kind) {
    if (kind != barrier::device_memory) require_stage(Stage::compute, "a barrier on the group");
    uint32_t semantics = spv::MemorySemanticsAcquireReleaseMask;
    if (kind & barrier::group_memory) semantics |= spv::MemorySemanticsWorkgroupMemoryMask;
    if (kind & barrier::device_memory)
        semantics |= spv::MemorySemanticsUniformMemoryMask | spv::MemorySemanticsImageMemoryMask;
    device_barrier_ |= (kind & barrier::device_memory) != 0;
    const Id scope = uint_constant(kind & barrier::device_memory ? spv::ScopeDevice : spv::ScopeWorkgroup);
    if (kind & barrier::sync) {
        spirv_.act(spv::OpControlBarrier, {uint_constant(spv::ScopeWorkgroup), scope, uint_constant(semantics)});
    } else {
        spirv_.act(spv::OpMemoryBarrier, {scope, uint_constant(semantics)});
    }
}

/// In Direct3D a discarded pixel goes on helping its neighbours with derivatives.
void Emitter::discard() {
    require_stage(Stage::pixel, "discarding a pixel");
    spirv_.require(spv::CapabilityDemoteToHelperInvocation, "SPV_EXT_demote_to_helper_invocation");
    spirv_.act(spv::OpDemoteToHelperInvocation);
}

}  // namespace planish::compiler
