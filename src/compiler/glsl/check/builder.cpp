#include "compiler/glsl/check/builder.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "compiler/syntax/lexer.h"
#include "compiler/tree/fold.h"

namespace planish::compiler::glsl {
namespace {

/// The shape of the largest, with the greatest scalar type.
const Type* widest_type(Exprs values) {
    const Type* shape = values[0]->type;
    Scalar scalar = shape->scalar;
    for (const Expr* value : values.subspan(1)) {
        if (value->type->components > shape->components) shape = value->type;
        scalar = std::max(scalar, value->type->scalar);
    }
    return shape->with(scalar);
}

}  // namespace

/// Reads one of the tables' formulas, which are known to be well formed.
class Builder::FormulaReader {
public:
    FormulaReader(Builder& builder, const char* text, Exprs arguments, Location location)
        : build_(builder), lexer_(text, 0, builder.names_), arguments_(arguments), location_(location) {
        take();
    }

    const Expr* sequence() {
        const Expr* value = assignment();
        while (accept(Tok::comma)) value = build_.comma(value, assignment());
        return value;
    }

private:
    Token take() { return std::exchange(next_, lexer_.next()); }

    bool accept(Tok kind) {
        if (next_.kind != kind) return false;
        take();
        return true;
    }

    const Expr* assignment() {
        const Expr* first = binary(1);
        if (accept(Tok::assign)) return build_.store(first, assignment());
        if (!accept(Tok::question)) return first;
        const Expr* yes = assignment();
        take();
        const Expr* no = assignment();
        const Type* type = widest_type({{first, yes, no}});
        return build_.make({.kind = ExprKind::ternary, .location = location_, .type = type},
                           {first, build_.convert(yes, type), build_.convert(no, type)});
    }

    const Expr* binary(int lowest) {
        const Expr* left = unary();
        while (binary_precedence(next_.kind) >= lowest) {
            const Tok op = take().kind;
            left = build_.operate(op, left, binary(binary_precedence(op) + 1), location_);
        }
        return left;
    }

    const Expr* unary() {
        if (next_.kind == Tok::minus || next_.kind == Tok::bang || next_.kind == Tok::tilde) {
            const Tok op = take().kind;
            const Expr* operand = unary();
            return build_.make({.kind = ExprKind::unary, .op = op, .location = location_, .type = operand->type},
                               {operand});
        }
        const Expr* value = primary();
        if (!accept(Tok::dot)) return value;
        const std::string_view letters = take().text();
        std::array<uint32_t, 4> picks{};
        for (size_t i = 0; i < letters.size(); ++i) picks[i] = std::string_view("xyzw").find(letters[i]);
        return build_.select(value, scalar_or_vector(value->type->scalar, letters.size()),
                             std::span(picks).first(letters.size()), location_);
    }

    const Expr* primary() {
        const Token token = take();
        if (token.kind == Tok::open_paren) {
            const Expr* inner = sequence();
            take();
            return inner;
        }
        if (token.kind == Tok::number) {
            const Number number = parse_number(token.text()).value();
            if (number.is_float) return build_.number(static_cast<float>(number.value), Scalar::float32, location_);
            return build_.number(number.value, number.value > INT32_MAX ? Scalar::uint32 : Scalar::int32, location_);
        }
        const std::string_view name = token.text();
        if (!accept(Tok::open_paren)) return arguments_[name[0] - 'a'];
        std::array<const Expr*, 4> given{};
        size_t count = 0;
        for (; !accept(Tok::close_paren); accept(Tok::comma)) given[count++] = assignment();
        if (name.size() > 1)
            return build_.call_intrinsic(intrinsic_named(name), {given.data(), count}, location_, nullptr);

        const Scalar scalar = name == "F"   ? Scalar::float32
                              : name == "I" ? Scalar::int32
                              : name == "U" ? Scalar::uint32
                                            : arguments_[0]->type->scalar;
        if (count == 1) return build_.convert(given[0], given[0]->type->with(scalar));
        return build_.construct(vector_type(scalar, count), {given.data(), count}, location_);
    }

    Builder& build_;
    Lexer lexer_;
    Exprs arguments_;
    Location location_;
    Token next_;
};

const Expr* Builder::convert(const Expr* value, const Type* type) {
    return same(value->type, type) ? value : construct(type, {&value, 1}, value->location);
}

const Expr* Builder::construct(const Type* type, Exprs parts, Location location) {
    if (!type->numeric()) arena_.charge(size_t{8} * type->components);
    return make({.kind = ExprKind::construct, .location = location, .type = type}, parts);
}

const Expr* Builder::zero(const Type* type, Location location) {
    return constant(type, arena_.array<double>(type->components).data(), location);
}

const Expr* Builder::child(const Expr* value, uint32_t index) {
    const Location location = value->location;
    const Type* type = value->type->child(index);
    if (value->type->is(Type::Kind::structure))
        return make({.kind = ExprKind::member, .location = location, .index = index, .type = type}, {value});
    return make({.kind = ExprKind::index, .location = location, .type = type},
                {value, number(index, Scalar::int32, location)});
}

const Expr* Builder::slice(const Expr* value, uint32_t first, uint32_t count) {
    if (count == value->type->components) return value;
    return select(value, scalar_or_vector(value->type->scalar, count), {lanes + first, count}, value->location);
}

const Expr* Builder::operate(Tok op, const Expr* left, const Expr* right, Location location) {
    const Type* type = widest_type({{left, right}});
    if (op == Tok::shift_left || op == Tok::shift_right) type = type->with(left->type->scalar);
    return make({.kind = ExprKind::binary,
                 .op = op,
                 .location = location,
                 .type = gives_bool(op) ? type->with(Scalar::boolean) : type},
                {convert(left, type), convert(right, type)});
}

const Expr* Builder::store(const Expr* target, const Expr* value) {
    return make({.kind = ExprKind::assign, .op = Tok::assign, .location = target->location, .type = target->type},
                {target, convert(value, target->type)});
}

const Expr* Builder::unfolded(const Expr* value) {
    Expr expr = *rvalue(value);
    expr.values = nullptr;
    return arena_.make(expr);
}

const Expr* Builder::apply(const char* meaning, Exprs arguments, Location location, const Type* result,
                           uint32_t in_place) {
    if (std::strpbrk(meaning, " (!")) return expand(meaning, arguments, location, in_place);
    return call_intrinsic(intrinsic_named(meaning), arguments, location, result);
}

const Expr* Builder::expand(const char* formula, Exprs arguments, Location location, uint32_t in_place) {
    std::vector<Binding> bindings;
    std::array<const Expr*, 4> shared{};
    for (size_t i = 0; i < arguments.size(); ++i)
        shared[i] = in_place >> i & 1 ? arguments[i] : share(arguments[i], bindings);
    return bind(bindings, FormulaReader(*this, formula, {shared.data(), arguments.size()}, location).sequence());
}

const Expr* Builder::call_intrinsic(const Intrinsic& intrinsic, Exprs arguments, Location location,
                                    const Type* result) {
    std::array<const Expr*, 4> converted{};
    std::copy(arguments.begin(), arguments.end(), converted.begin());
    const std::span<const Expr*> operands(converted.data(), arguments.size());
    if (intrinsic.lowering == Lowering::atomic) {
        result = operands[0]->type;
        for (const Expr*& operand : operands) operand = convert(operand, result);
    } else if (intrinsic.shape != Shape::own) {
        const Type* type = widest_type(operands);
        type = type->with(scalar_in(intrinsic.domain, type->scalar));
        for (const Expr*& operand : operands) operand = convert(operand, type);
        result = result_type(intrinsic.yield, type);
    }

    const bool constant = std::all_of(operands.begin(), operands.end(), [](const Expr* one) { return one->values; });
    if (intrinsic.formula && (constant ? !intrinsic.fold : intrinsic.lowering == Lowering::formula))
        return expand(intrinsic.formula, operands, location);
    return instruction(intrinsic, result ? result : void_type(), operands, location);
}

}  // namespace planish::compiler::glsl
