// Expressions and operators.
#include <spirv/unified1/GLSL.std.450.h>

#include <algorithm>

#include "compiler/emit/emitter.h"
#include "compiler/tree/fold.h"

namespace planish::compiler {
namespace {

/// The instruction for each ScalarType: float, int, uint, bool.
std::array<spv::Op, 4> instructions_for(Tok op) {
    using namespace spv;
    switch (op) {
    case Tok::plus: return {OpFAdd, OpIAdd, OpIAdd};
    case Tok::minus: return {OpFSub, OpISub, OpISub};
    case Tok::star: return {OpFMul, OpIMul, OpIMul};
    case Tok::slash: return {OpFDiv};
    case Tok::percent: return {OpFRem};
    case Tok::ampersand: return {OpNop, OpBitwiseAnd, OpBitwiseAnd};
    case Tok::pipe: return {OpNop, OpBitwiseOr, OpBitwiseOr};
    case Tok::caret: return {OpNop, OpBitwiseXor, OpBitwiseXor};
    case Tok::shift_left: return {OpNop, OpShiftLeftLogical, OpShiftLeftLogical};
    case Tok::shift_right: return {OpNop, OpShiftRightArithmetic, OpShiftRightLogical};
    case Tok::less: return {OpFOrdLessThan, OpSLessThan, OpULessThan};
    case Tok::greater: return {OpFOrdGreaterThan, OpSGreaterThan, OpUGreaterThan};
    case Tok::less_equal: return {OpFOrdLessThanEqual, OpSLessThanEqual, OpULessThanEqual};
    case Tok::greater_equal: return {OpFOrdGreaterThanEqual, OpSGreaterThanEqual, OpUGreaterThanEqual};
    case Tok::equal: return {OpFOrdEqual, OpIEqual, OpIEqual, OpLogicalEqual};
    case Tok::not_equal: return {OpFUnordNotEqual, OpINotEqual, OpINotEqual, OpLogicalNotEqual};
    case Tok::logical_and: return {OpNop, OpNop, OpNop, OpLogicalAnd};
    default: return {OpNop, OpNop, OpNop, OpLogicalOr};
    }
}

/// Whether an operand that may not be needed is worth a branch.
bool is_costly(const Expr& expr) {
    return expr.acts || expr.fetches;
}

}  // namespace

Emitter::Value Emitter::value(const Expr& expr) {
    if (expr.values && expr.type->numeric()) return {expr.type, constant(expr.type, expr.values)};
    if (expr.values) {
        Id& id = aggregate_constants_[{expr.type, expr.values}];
        if (!id) id = constant(expr.type, expr.values);
        return {expr.type, id};
    }
    if (expr.kind == ExprKind::variable || expr.is_part()) {
        const Restore location(location_, expr.location);
        return load(place(expr));
    }
    const Descent descent(*this, expr.location);
    switch (expr.kind) {
    case ExprKind::construct: {
        std::vector<Value> sources;
        sources.reserve(expr.operands.size());
        for (const Expr* operand : expr.operands) {
            // A constant is converted now, and not by the GPU.
            const bool retyped = operand->values && operand->type->numeric() && expr.type->numeric() &&
                                 operand->type->scalar != expr.type->scalar;
            double values[16];
            for (uint32_t i = 0; retyped && i < operand->type->components; ++i)
                values[i] = convert_scalar(operand->values[i], operand->type->scalar, expr.type->scalar);
            const Type* type = retyped ? operand->type->with(expr.type->scalar) : nullptr;
            sources.push_back(retyped ? Value{type, constant(type, values)} : value(*operand));
        }
        return construct(expr.type, sources);
    }
    case ExprKind::unary: return unary(expr);
    case ExprKind::binary: return binary_chain(expr);
    case ExprKind::ternary: {
        const double* decided = expr.operands[0]->type->is_single() ? known(*expr.operands[0]) : nullptr;
        if (decided && (!expr.acts || expr.lazy)) return value(*expr.operands[*decided != 0 ? 1 : 2]);
        if (expr.lazy && (!expr.type->numeric() || is_costly(*expr.operands[1]) || is_costly(*expr.operands[2])))
            return choose_lazily(expr.type, value(*expr.operands[0]), expr.operands[1], expr.operands[2]);
        const Value test = value(*expr.operands[0]), yes = value(*expr.operands[1]), no = value(*expr.operands[2]);
        return decided ? *decided != 0 ? yes : no : choose(test, yes, no);
    }
    case ExprKind::assign: return assign(expr);
    case ExprKind::let: bind(*expr.variable, value(*expr.operands[0])); return value(*expr.operands[1]);
    case ExprKind::comma:
        for (const Expr* operand : expr.operands.first(expr.operands.size() - 1)) {
            if (!operand->values) value(*operand);
        }
        return value(*expr.operands.back());
    case ExprKind::call: return call(expr);
    case ExprKind::intrinsic: return intrinsic(expr);
    case ExprKind::resource: return resource_access(expr);
    default: return zero(expr.type);
    }
}

void Emitter::bind(const Variable& variable, const Value& value) {
    Place*& home = homes_[variable.number].place;
    if (home) {
        *home = value_place(value);
    } else {
        home = arena_.make(value_place(value));
    }
}

/// The value of an expression that is constant because its variables never change.
const double* Emitter::known(const Expr& expr, uint32_t depth) {
    const bool may_settle = expr.settles || program_.needs_unrolling;
    if (expr.values || !may_settle || expr.acts || depth > 16) return expr.values;
    if (expr.kind == ExprKind::variable) {
        const Variable& variable = *expr.variable;
        if (const double* pinned = homes_[variable.number].pinned) return pinned;
        if (variable.assigned) return nullptr;
        if (!expr.settles) return variable.storage == Storage::local ? homes_[variable.number].known : nullptr;
        if (variable.initializer)
            return variable.initializer->values ? variable.initializer->values : homes_[variable.number].known;
        return variable.type->objects ? nullptr : arena_.array<double>(variable.type->components).data();
    }
    std::vector<const double*> operands;
    for (const Expr* operand : expr.operands) {
        if (!operand || !operands.emplace_back(known(*operand, depth + 1))) return nullptr;
    }
    try {
        return operands.empty() ? nullptr : fold(expr, operands, arena_);
    } catch (const Failure& failure) {
        // A division by zero or an index out of bounds. It is reported where its code is written.
        if (failure.fatal) throw;
        arena_.charge(4096);
        return nullptr;
    }
}

Id Emitter::arithmetic(spv::Op op, Id type, Words operands) {
    const Id id = spirv_.op(op, type, operands);
    const bool fuses = op == spv::OpFAdd || op == spv::OpFSub || op == spv::OpFMul ||
                       (op >= spv::OpVectorTimesMatrix && op <= spv::OpDot);
    if (fuses && (frame_->function->precise || (linked_ && linked_->precise)))
        spirv_.decorate(id, spv::DecorationNoContraction);
    return id;
}

Emitter::Value Emitter::unary(const Expr& expr) {
    const Value operand = value(*expr.operands[0]);
    const spv::Op op = expr.op == Tok::bang          ? spv::OpLogicalNot
                       : expr.op == Tok::tilde       ? spv::OpNot
                       : is_float(expr.type->scalar) ? spv::OpFNegate
                                                     : spv::OpSNegate;
    return by_rows(expr.type, {&operand, 1},
                   [&](const Type* row, Words ids) { return spirv_.op(op, type_of(row), ids); });
}

Emitter::Value Emitter::binary_chain(const Expr& expr) {
    const size_t first = chain_.size();
    const Expr* leftmost = &expr;
    for (; leftmost->kind == ExprKind::binary && !leftmost->values; leftmost = leftmost->operands[0])
        chain_.push_back(leftmost);
    Value result = value(*leftmost);
    for (; chain_.size() > first; chain_.pop_back()) {
        const Expr& step = *chain_.back();
        if (const Expr* second = step.operands[1]; step.lazy && is_costly(*second)) {
            const bool is_and = step.op == Tok::logical_and;
            result = choose_lazily(step.type, result, is_and ? second : nullptr, is_and ? nullptr : second);
            continue;
        }
        const bool matters =
            !is_float(result.type->scalar) && binary_precedence(step.op) >= binary_precedence(Tok::shift_left);
        const double* right = matters ? known(*step.operands[1]) : nullptr;
        check_constant_operand(step, right);
        location_ = step.location;
        result = binary(step.op, step.type, result, value(*step.operands[1]), right);
    }
    return result;
}

Emitter::Value Emitter::binary(Tok op, const Type* type, const Value& left, const Value& right,
                               const double* known_right) {
    if (left.type->has_double) throw unsupported(location_, Feature::doubles);
    const auto all_right = [&](const auto& test) {
        return known_right && std::all_of(known_right, known_right + type->components, test);
    };
    const spv::Op code = instructions_for(op)[static_cast<size_t>(machine_type(left.type->scalar))];
    return by_rows(type, {{left, right}}, [&](const Type* row, Words ids) {
        if (code == spv::OpNop)
            return divide(op == Tok::percent, row, ids[0], ids[1], all_right([](double v) { return v > 0; }));
        Id second = ids[1];
        // Direct3D uses the low five bits of a shift's count.
        if ((op == Tok::shift_left || op == Tok::shift_right) &&
            !all_right([](double v) { return v >= 0 && v < 32; })) {
            second = spirv_.op(spv::OpBitwiseAnd, type_of(row), {second, splat(row, 31)});
        }
        return arithmetic(code, type_of(row), {ids[0], second});
    });
}

/// Direct3D divides magnitudes, gives all ones for a divisor of zero, and then restores the sign. SPIR-V leaves a zero
/// divisor undefined, and Vulkan also a remainder of negative numbers.
Id Emitter::divide(bool remainder, const Type* type, Id a, Id b, bool positive_divisor) {
    const bool is_signed = machine_type(type->scalar) == ScalarType::int32;
    const Id result = type_of(type);
    const spv::Op op = remainder ? spv::OpUMod : spv::OpUDiv;
    if (positive_divisor && !is_signed) return spirv_.op(op, result, {a, b});
    if (positive_divisor) {
        const Id quotient = spirv_.op(spv::OpSDiv, result, {a, b});
        return remainder ? spirv_.op(spv::OpISub, result, {a, spirv_.op(spv::OpIMul, result, {quotient, b})})
                         : quotient;
    }
    return subroutine(remainder ? "safe_remainder" : "safe_quotient", type, result, {a, b}, [&](Words x) {
        const Type* words = type->with(Scalar::uint32);
        const Id flags = type_of(type->with(Scalar::boolean)), bits = type_of(words);
        const auto magnitude = [&](Id id) {
            return is_signed ? spirv_.op(spv::OpBitcast, bits, {spirv_.glsl(GLSLstd450SAbs, result, {id})}) : id;
        };
        const Id divisor = spirv_.glsl(GLSLstd450UMax, bits, {magnitude(x[1]), splat(words, 1)});
        const Id by_zero = spirv_.op(spv::OpIEqual, flags, {x[1], splat(type, 0)});
        const Id unsigned_result = spirv_.op(
            spv::OpSelect, bits, {by_zero, splat(words, UINT32_MAX), spirv_.op(op, bits, {magnitude(x[0]), divisor})});
        if (!is_signed) return unsigned_result;
        const Id positive = spirv_.op(spv::OpBitcast, result, {unsigned_result});
        const Id negative = spirv_.op(spv::OpSLessThan, flags,
                                      {remainder ? x[0] : spirv_.op(spv::OpBitwiseXor, result, x), splat(type, 0)});
        return spirv_.op(spv::OpSelect, result, {negative, spirv_.op(spv::OpSNegate, result, {positive}), positive});
    });
}

Emitter::Value Emitter::choose(const Value& test, const Value& yes, const Value& no) {
    const Type* type = yes.type;
    if (type->numeric()) {
        const Value flags = convert(test, type->with(Scalar::boolean));
        return by_rows(type, {{flags, yes, no}},
                       [&](const Type* row, Words ids) { return spirv_.op(spv::OpSelect, type_of(row), ids); });
    }
    if (type->object) {
        if (*yes.objects == *no.objects) return yes;
        if (program_.strict())
            fail(location_, "before shader model 5.1 the choice between two objects must be a constant");
        const Id selector = convert(test, scalar_type(Scalar::uint32)).id;
        return {
            type, 0,
            arena_.make(Object{.selector = selector, .choices = arena_.copy(std::array{*no.objects, *yes.objects})})};
    }
    if (!type->components) return yes;
    std::vector<Value> children;
    for (uint32_t i = 0; i < type->children(); ++i) children.push_back(choose(test, part(yes, i), part(no, i)));
    return compose(type, children);
}

Emitter::Value Emitter::choose_lazily(const Type* type, const Value& test, const Expr* yes, const Expr* no) {
    const Id variable = type->has_data() ? spirv_.local(type_of(type)) : 0;
    if (!yes || !no) spirv_.act(spv::OpStore, {variable, test.id});
    const auto compute = [&](const Expr* side) {
        const Id result = side ? value(*side).id : 0;
        if (result && variable) spirv_.act(spv::OpStore, {variable, result});
    };
    branch(
        test.id, Hint::none, [&] { compute(yes); }, no ? std::function<void()>([&] { compute(no); }) : nullptr);
    return {type, variable ? spirv_.op(spv::OpLoad, type_of(type), {variable}) : 0};
}

/// The place that an assignment or an out argument writes, under any cast.
Emitter::Place Emitter::target(const Expr& expr) {
    return place(expr.kind == ExprKind::construct ? *expr.operands[0] : expr);
}

Emitter::Value Emitter::assign(const Expr& expr) {
    Value result, old;
    // fxc computes the right side of a plain assignment first, and GLSL the left.
    const bool right_first = !expr.variable && !linked_;
    if (right_first) result = value(*expr.operands[1]);
    const Place place = target(*expr.operands[0]);
    if (expr.variable) bind(*expr.variable, old = convert(load(place), expr.type));
    if (!right_first) result = value(*expr.operands[1]);
    store(place, convert(result, place.type));
    return expr.op == Tok::increment ? old : result;
}

}  // namespace planish::compiler
