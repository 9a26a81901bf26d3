// Calls of intrinsic functions.
#include <algorithm>
#include <array>

#include "compiler/hlsl/checker.h"

namespace planish::compiler::hlsl {
namespace {

bool all_constant(Exprs values) {
    return std::all_of(values.begin(), values.end(), [](const Expr* value) { return value->values != nullptr; });
}

}  // namespace

const Type* Checker::common_type(const Intrinsic& intrinsic, Exprs arguments, Location location) {
    const auto refuse = [&](const Expr* argument) {
        fail(argument->location, "'{}' cannot take '{}' here", intrinsic.text, to_string(argument->type));
    };
    uint32_t rows = 4, columns = 4;
    const Expr* vector = nullptr;
    const Expr* matrix = nullptr;
    for (const Expr* argument : arguments) {
        require_numeric(argument, intrinsic.text);
        const Type* type = argument->type;
        if (type->is(Type::Kind::scalar)) continue;
        // Where fxc refuses a float1 or float1x1 beside another shape, it can only mean a scalar.
        const bool has_shape = std::any_of(arguments.begin(), arguments.end(), [&](const Expr* other) {
            return other->type->components > 1 && (other->type->kind != type->kind || intrinsic.shape == Shape::four);
        });
        if (type->components == 1 && has_shape && !program_.strict()) continue;
        (type->is(Type::Kind::matrix) ? matrix : vector) = argument;
        if (intrinsic.shape == Shape::four && (type->is(Type::Kind::matrix) || type->columns != 4)) refuse(argument);
        if (intrinsic.shape == Shape::one && type->components > 1 && program_.strict()) refuse(argument);
        if (type->components == 1 && arguments.size() > 1 && intrinsic.shape != Shape::each) continue;
        rows = std::min<uint32_t>(rows, type->rows);
        columns = std::min<uint32_t>(columns, type->columns);
    }
    const Scalar given = common_scalar(arguments);
    if (intrinsic.domain == Domain::word && (given == Scalar::boolean || given == Scalar::float64))
        refuse(arguments[0]);
    const Scalar scalar = scalar_in(intrinsic.domain, given);
    if (std::all_of(arguments.begin(), arguments.end(), [](const Expr* a) { return a->type->components == 1; }))
        rows = columns = 1;

    switch (intrinsic.shape) {
    case Shape::one: return scalar_type(scalar);
    case Shape::three: return vector_type(scalar, 3);
    case Shape::four: return vector_type(scalar, 4);
    case Shape::square:
        if (vector) refuse(vector);
        return matrix_type(scalar, std::min(rows, columns), std::min(rows, columns));
    case Shape::vector:
        if (matrix && (matrix->type->components > 1 || vector)) refuse(matrix);
        return vector ? vector_type(scalar, columns) : scalar_type(scalar);
    default:
        if (matrix && vector) fail(location, "'{}' cannot mix vectors and matrices", intrinsic.text);
        return matrix   ? matrix_type(scalar, rows, columns)
               : vector ? vector_type(scalar, columns)
                        : scalar_type(scalar);
    }
}

const Expr* Checker::expand(const char* formula, Exprs arguments, size_t outputs, const Type* type, Location location) {
    std::vector<Binding> bindings;
    std::array<const Expr*, 4> shared{};
    for (size_t i = 0; i < arguments.size(); ++i) {
        shared[i] = i + outputs < arguments.size() ? share(arguments[i], bindings) : arguments[i];
    }
    return bind(bindings, formulas_.read_formula(formula, {{shared.data(), arguments.size()}, type, location}));
}

const Expr* Checker::call_intrinsic(std::string_view name, Exprs arguments, Location location) {
    const Intrinsic* intrinsic = find_intrinsic(name);
    if (!intrinsic) return is_legacy_sample(name) ? legacy_sample(name, arguments, location) : nullptr;
    if (name == "asuint" && arguments.size() == 3) throw unsupported(location, Feature::doubles);
    if (intrinsic->shape == Shape::own) {
        std::vector<const Expr*> numbers;
        for (const Expr* argument : arguments) numbers.push_back(null_as_zero(argument));
        return own_intrinsic(*intrinsic, numbers, location);
    }

    require_arguments(name, arguments.size(), intrinsic->arity, intrinsic->arity, location);
    const size_t inputs = arguments.size() - intrinsic->outputs;
    std::array<const Expr*, 4> converted{};
    for (size_t i = 0; i < arguments.size(); ++i) converted[i] = null_as_zero(arguments[i]);
    const Type* type = common_type(*intrinsic, {converted.data(), inputs}, location);
    if (name == "fma" && !type->has_double && program_.strict()) fail(location, "'fma' takes doubles; use 'mad'");
    for (size_t i = 0; i < inputs; ++i) converted[i] = convert(converted[i], type);
    const Exprs operands(converted.data(), arguments.size());

    if (intrinsic->formula && (all_constant(operands) ? !intrinsic->fold : intrinsic->lowering == Lowering::formula)) {
        return expand(intrinsic->formula, operands, intrinsic->outputs, type, location);
    }
    return instruction(*intrinsic, result_type(intrinsic->yield, type), operands, location);
}

const Expr* Checker::nothing(const Expr* effect) {
    return comma(effect, instruction(*find_intrinsic("__nothing"), void_type(), {}, effect->location));
}

const Expr* Checker::low_bits(const Expr* value, uint32_t count) {
    const Location location = value->location;
    const Expr* unused = number(32 - count, Scalar::int32, location);
    return binary(Tok::shift_right, binary(Tok::shift_left, value, unused, location), unused, location);
}

const Expr* Checker::own_intrinsic(const Intrinsic& intrinsic, Exprs arguments, Location location) {
    if (intrinsic.lowering == Lowering::atomic) return atomic(intrinsic, arguments, location);
    if (intrinsic.lowering == Lowering::debug) return instruction(intrinsic, void_type(), {}, location);
    require_arguments(intrinsic.text, arguments.size(), intrinsic.arity, intrinsic.arity, location);
    for (const Expr* argument : arguments) require_numeric(argument, intrinsic.text);
    const auto as = [&](size_t i, Scalar scalar, uint32_t length) {
        return convert(arguments[i], scalar_or_vector(scalar, length));
    };

    switch (intrinsic.lowering) {
    case Lowering::mul: return mul(intrinsic, arguments[0], arguments[1], location);
    case Lowering::transpose: return transpose(intrinsic, arguments[0], location);
    case Lowering::formula:  // msad4
        return expand(intrinsic.formula,
                      {{as(0, Scalar::uint32, 1), as(1, Scalar::uint32, 2), as(2, Scalar::uint32, 4)}}, 0,
                      scalar_type(Scalar::uint32), location);
    case Lowering::sample_count: return instruction(intrinsic, vector_type(Scalar::uint32, 1), {}, location);
    case Lowering::sample_position:
        return instruction(intrinsic, vector_type(Scalar::float32, 2), {{as(0, Scalar::uint32, 1)}}, location);
    case Lowering::interpolate: {
        const Type* type = arguments[0]->type;
        if (arguments.size() == 1) return instruction(intrinsic, type, arguments, location);
        if (intrinsic.text.ends_with("Sample"))
            return instruction(intrinsic, type, {{arguments[0], as(1, Scalar::int32, 1)}}, location);
        // Only the low four bits count, as a signed number of sixteenths of a pixel.
        const Expr* offset = low_bits(as(1, Scalar::int32, 2), 4);
        const Expr* pixels = expand("F(a) / 16", {&offset, 1}, 0, offset->type, location);
        return instruction(intrinsic, type, {{arguments[0], pixels}}, location);
    }
    default: return instruction(intrinsic, void_type(), {}, location);
    }
}

const Expr* Checker::mul(const Intrinsic& intrinsic, const Expr* a, const Expr* b, Location location) {
    if (a->type->is(Type::Kind::scalar) || b->type->is(Type::Kind::scalar)) return binary(Tok::star, a, b, location);
    const bool a_vector = a->type->is(Type::Kind::vector), b_vector = b->type->is(Type::Kind::vector);
    if (a_vector && b_vector) return call_intrinsic("dot", {{a, b}}, location);

    // A vector is a row on the left and a column on the right. The longer inner extent is cut to the shorter.
    const Scalar scalar = scalar_in(Domain::number, common_scalar({{a, b}}));
    const uint32_t rows = a->type->rows, columns = b_vector ? 1 : b->type->columns;
    const uint32_t inner = std::min(a->type->columns, b_vector ? b->type->columns : b->type->rows);
    a = convert(a, a_vector ? vector_type(scalar, inner) : matrix_type(scalar, rows, inner));
    b = convert(b, b_vector ? vector_type(scalar, inner) : matrix_type(scalar, inner, columns));
    const Type* type = a_vector || b_vector ? vector_type(scalar, rows * columns) : matrix_type(scalar, rows, columns);
    const bool native = is_float(scalar) && inner > 1 && (a_vector || rows > 1) && (b_vector || columns > 1);
    if (native && !(a->values && b->values)) return instruction(intrinsic, type, {{a, b}}, location);

    std::vector<Binding> bindings;
    a = share(a, bindings);
    b = share(b, bindings);
    const auto line = [&](const Expr* matrix, uint32_t first, uint32_t step) {
        const uint32_t picks[] = {first, first + step, first + 2 * step, first + 3 * step};
        return select(matrix, vector_type(scalar, inner), {picks, inner}, location);
    };
    std::vector<const Expr*> products;
    for (uint32_t i = 0; i < rows * columns; ++i) {
        products.push_back(
            call_intrinsic("dot", {{line(a, i / columns * inner, 1), line(b, i % columns, columns)}}, location));
    }
    return bind(bindings, construct(type, products, location));
}

const Expr* Checker::transpose(const Intrinsic& intrinsic, const Expr* matrix, Location location) {
    const Type* from = matrix->type;
    if (from->is(Type::Kind::scalar)) return matrix;
    if (!from->is(Type::Kind::matrix)) fail(matrix->location, "'transpose' takes a matrix, not '{}'", to_string(from));
    const Type* type = transposed(from);
    if (matrix->values) return rvalue(select(matrix, type, transposed_picks(from), location));
    return instruction(intrinsic, type, {&matrix, 1}, location);
}

const Expr* Checker::atomic(const Intrinsic& intrinsic, Exprs arguments, Location location) {
    const bool must_return = intrinsic.text.ends_with("Exchange");
    const bool may_return = !intrinsic.text.ends_with("Store");
    require_arguments(intrinsic.text, arguments.size(), intrinsic.arity + must_return, intrinsic.arity + may_return,
                      location);
    const Expr* target = arguments[0];
    const Type* type = target->type;
    const bool exchanges_float = type->scalar == Scalar::float32 && intrinsic.text == "InterlockedExchange";
    if (!type->is(Type::Kind::scalar) ||
        (type->scalar != Scalar::int32 && type->scalar != Scalar::uint32 && !exchanges_float)) {
        fail(target->location, "'{}' works on an int or a uint, not '{}'", intrinsic.text, to_string(type));
    }
    require_writable(target);

    std::vector<const Expr*> operands{target};
    const bool orders = intrinsic.codes[1] != intrinsic.codes[2];
    for (const Expr* value : arguments.subspan(1, intrinsic.arity - 1)) {
        // A float becomes an int for Min and Max and a uint for the rest, whatever the target is.
        if (!exchanges_float && is_float(value->type->scalar))
            value = convert(value, scalar_type(orders ? Scalar::int32 : Scalar::uint32));
        operands.push_back(convert(value, type));
    }
    Expr node = *instruction(intrinsic, type, operands, location);
    // A raw buffer has no type of its own, so there the value's sign decides.
    if (target->kind == ExprKind::element && target->operands[0]->type->is(ObjectKind::raw_buffer))
        node.index = static_cast<uint32_t>(machine_type(scalar_in(Domain::integer, arguments[1]->type->scalar)));
    const Expr* original = arena_.make(node);
    return nothing(arguments.size() > intrinsic.arity ? assign(Tok::assign, arguments.back(), original, location)
                                                      : original);
}

}  // namespace planish::compiler::hlsl
