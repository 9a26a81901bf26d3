// Calls of the author's functions, and of those in the table of built-in ones.
#include <algorithm>
#include <cmath>

#include "compiler/glsl/check/checker.h"

namespace planish::compiler::glsl {
namespace {

Scalar scalar_lettered(char letter) {
    switch (letter | 32) {
    case 'f': return Scalar::float32;
    case 'i': return Scalar::int32;
    case 'u': return Scalar::uint32;
    default: return Scalar::boolean;
    }
}

/// The determinant of a square matrix without some of its columns and rows, which have bits in the two masks.
double minor_of(const double* values, uint32_t size, uint32_t columns, uint32_t rows) {
    const auto column = static_cast<uint32_t>(std::countr_one(columns));
    if (column >= size) return 1;
    double sum = 0, sign = 1;
    for (uint32_t row = 0; row < size; ++row) {
        if (rows >> row & 1) continue;
        sum += sign * values[column * size + row] * minor_of(values, size, columns | 1U << column, rows | 1U << row);
        sign = -sign;
    }
    return sum;
}

/// Whether a call is `abs`, `sign`, `min`, `max` or `clamp` of ints. `result` is null if it does not fit the row.
bool is_int_overload(const BuiltinFunction& row, const Type* result) {
    return (row.need == Need::integers || row.need == Need::integer_bounds) && result &&
           result->scalar == Scalar::int32;
}

std::string list_parameters(const Function& function) {
    std::string text;
    for (const Variable* parameter : function.parameters)
        text += fmt::format("{}{}{}", text.empty() ? "" : ", ", parameter->direction(), spell(parameter->type));
    return fmt::format("{}({})", function.name->text, text);
}

}  // namespace

Failure no_overload(std::string_view name, Exprs arguments, Location location) {
    std::string types;
    for (const Expr* argument : arguments.first(std::min<size_t>(arguments.size(), 16)))
        types += (types.empty() ? "" : ", ") + spell(argument->type);
    return {location, fmt::format("no overload of '{}' takes ({})", name, types)};
}

std::pair<Function*, Checker::Cost> Checker::match_function(std::span<Function* const> overloads, Exprs arguments,
                                                            Location location) {
    struct Candidate {
        Function* function;
        Cost cost;
        std::bitset<limits::parameters> converted;
    };
    std::vector<Candidate> candidates;
    for (Function* function : overloads) {
        if (function->parameters.size() != arguments.size()) continue;
        Candidate candidate{function};
        for (size_t i = 0; i < arguments.size() && candidate.cost != no_match; ++i) {
            const Variable& parameter = *function->parameters[i];
            const Cost in = parameter.is_input() ? conversion_cost(arguments[i]->type, parameter.type) : 0;
            const Cost out = parameter.is_output() ? conversion_cost(parameter.type, arguments[i]->type) : 0;
            candidate.cost = in == no_match || out == no_match ? no_match : candidate.cost + in + out;
            candidate.converted[i] = in || out;
        }
        if (!candidate.cost) return {function, 0};
        if (candidate.cost != no_match) candidates.push_back(candidate);
    }
    if (candidates.empty()) return {nullptr, no_match};
    const Candidate& best = *std::min_element(candidates.begin(), candidates.end(),
                                              [](const Candidate& a, const Candidate& b) { return a.cost < b.cost; });
    for (const Candidate& other : candidates) {
        // Since 4.00 the best converts only arguments that the others convert too. Before, there must be just one.
        const bool beaten = dialect_.has(Need::uint_conversions) && best.converted != other.converted &&
                            (best.converted & other.converted) == best.converted;
        if (&other == &best || (dialect_.checks() ? beaten : best.cost < other.cost)) continue;
        throw Failure{
            location, fmt::format("this call of '{}' is ambiguous", best.function->name->text),
            fmt::format("both {} and {} fit", list_parameters(*best.function), list_parameters(*other.function))};
    }
    return {best.function, best.cost};
}

const Expr* Checker::call_function(Function* function, Exprs arguments, Location location) {
    std::vector<const Expr*> operands(arguments.begin(), arguments.end());
    for (size_t i = 0; i < operands.size(); ++i) {
        const Variable& parameter = *function->parameters[i];
        if (parameter.type->object && operands[i]->kind == ExprKind::construct)
            fail(operands[i]->location, "a sampler's constructor can be given only to a built-in function");
        if (const Variable* image = is_image(innermost(parameter.type)) ? root_of(operands[i]) : nullptr) {
            const Modifiers may_go = dialect_.since(420, 310) ? qualifier::restrict_ : 0;
            const Modifiers lost = image->modifiers & qualifier::memory & ~may_go & ~parameter.modifiers;
            if (lost)
                dialect_.forbid(operands[i]->location, "the parameter lacks this image's '{}'", qualifier_name(lost));
        }
        if (parameter.is_output()) {
            require_writable(operands[i]);
            if (!parameter.is_input()) excuse_writeonly(operands[i]);
        } else {
            operands[i] = convert(operands[i], parameter.type);
        }
    }
    uses_.push_back({.function = function});
    return invoke(*function, operands, location);
}

Checker::BuiltinMatch Checker::match_builtin(const BuiltinFunction& row, std::span<const Type* const> arguments) const {
    BuiltinMatch best;
    for (const char own : row.scalars) {
        const Type* shape = nullptr;  // Of the first argument whose length the signature leaves open.
        const auto read_type = [&](const char*& next, const Type* argument) -> const Type* {
            const char letter = *next++;
            if (letter == 'v' || letter == '-') return void_type();
            if (letter == 'c') return is_counter(argument) ? argument : nullptr;
            const Scalar scalar = scalar_lettered((letter | 32) == 't' || letter == 'V' ? own : letter);
            if (letter >= 'a') return scalar_or_vector(scalar, *next >= '2' && *next <= '4' ? *next++ - '0' : 1);
            if (!shape) shape = argument;
            if (letter == 'M' || letter == 'S')
                return shape->is(Type::Kind::matrix) && (letter == 'M' || shape->rows == shape->columns) ? shape
                                                                                                         : nullptr;
            if (!shape->numeric() || shape->rows > 1 || (letter == 'V' && shape->columns == 1)) return nullptr;
            return shape->with(scalar);
        };
        BuiltinMatch match{.row = &row, .cost = 0};
        const char* next = row.signature.data() + row.signature.find(':') + 1;
        size_t i = 0;
        for (; *next && i < arguments.size() && match.cost != no_match; ++i) {
            const bool output = *next == '>', in_place = *next == '&';
            next += output || in_place;
            match.outputs |= uint32_t{output} << i;
            match.in_place |= uint32_t{in_place} << i;
            const Type* type = match.parameters[i] = read_type(next, arguments[i]);
            const Cost cost = !type    ? no_match
                              : output ? conversion_cost(type, arguments[i])
                                       : conversion_cost(arguments[i], type);
            match.cost = cost == no_match || (cost && in_place) ? no_match : match.cost + cost;
        }
        if (*next || i < arguments.size() || match.cost >= best.cost) continue;
        next = row.signature.data();
        match.result = read_type(next, nullptr);
        best = match;
    }
    return best;
}

bool Checker::is_builtin_function(std::string_view name, std::optional<std::span<Variable* const>> parameters) const {
    std::vector<const Type*> types;
    for (const Variable* parameter : parameters.value_or(std::span<Variable* const>()))
        types.push_back(parameter->type);
    for (const BuiltinFunction& row : find_builtin_functions(name)) {
        if (dialect_.has(row.need) && (row.stages & bit_of(dialect_.stage)) &&
            (!parameters || !match_builtin(row, types).cost))
            return true;
    }
    return !parameters && is_texture_function(name);
}

/// The first argument of an atomic or interpolating function.
void Checker::check_in_place(const BuiltinFunction& row, const Expr* argument) {
    const Variable* root = root_of(argument);
    const Global* global = root ? as_global(root) : nullptr;
    const Interface interface = global ? global->interface : Interface::none;
    if (row.text.starts_with("atomic")) {
        if (interface != Interface::buffer && interface != Interface::shared)
            fail(argument->location, "the first argument of '{}' must be a variable that is shared or in a buffer",
                 row.text);
        require_writable(argument);
        return;
    }
    if (interface != Interface::input) fail(argument->location, "'{}' takes an input of the shader", row.text);
    if (argument->kind == ExprKind::select && !dialect_.since(440, 0))
        dialect_.forbid(argument->location, "'{}' takes no swizzle in {}", row.text, dialect_.name());
}

const Expr* Checker::outer_product(Exprs arguments, Location location) {
    const auto is_vector = [&](const Expr* one) {
        return one->type->is(Type::Kind::vector) &&
               conversion_cost(one->type, one->type->with(Scalar::float32)) != no_match;
    };
    if (arguments.size() != 2 || !is_vector(arguments[0]) || !is_vector(arguments[1]))
        throw no_overload("outerProduct", arguments, location);
    std::vector<Binding> bindings;
    const Expr* column = share(convert(arguments[0], arguments[0]->type->with(Scalar::float32)), bindings);
    const Expr* row = share(arguments[1], bindings);
    std::vector<const Expr*> columns;
    for (uint32_t i = 0; i < row->type->columns; ++i)
        columns.push_back(operate(Tok::star, column, component(row, i), location));
    return bind(bindings,
                construct(matrix_type(Scalar::float32, row->type->columns, column->type->columns), columns, location));
}

const Expr* Checker::own_rule(std::string_view rule, Exprs arguments, const Type* result, Location location) {
    const auto builtin = [&](std::string_view name) {
        return reference(globals.builtin(names_.intern(name), location), location);
    };
    if (rule == "ftransform") return product(builtin("gl_ModelViewProjectionMatrix"), builtin("gl_Vertex"), location);
    if (rule == "helper") return rvalue(builtin("gl_HelperInvocation"));
    const Expr* first = arguments[0];
    const Type* type = first->type;
    if (rule == "noise") return comma(first, unfolded(zero(result, location)));
    if (rule == "pow") {
        // GLSL leaves a negative base undefined. Drivers that turn pow into products have taught shaders to rely on it.
        const double* exponents = arguments[1]->values;
        const auto all = [&](const auto& test) {
            return exponents && std::all_of(exponents, exponents + type->components, test);
        };
        const bool is_plain = (first->values && exponents) || all([](double one) { return one != std::trunc(one); }) ||
                              all([&](double one) { return one == exponents[0] && std::fabs(one) <= largest_product; });
        return apply(is_plain ? "pow" : "__power(a, b, floor(b) == b)", arguments, location);
    }
    if (rule == "transpose") {
        result = transposed(type);
        if (first->values) return rvalue(select(first, result, transposed_picks(type), location));
    }
    if (!first->values) return instruction(intrinsic_named(rule), result, arguments, location);
    const uint32_t size = type->rows;
    const double determinant = minor_of(first->values, size, 0, 0);
    if (rule == "determinant") return number(static_cast<float>(determinant), Scalar::float32, location);
    const std::span<double> inverse = arena_.array<double>(type->components);
    for (uint32_t i = 0; i < inverse.size(); ++i) {
        const double cofactor = minor_of(first->values, size, 1U << i % size, 1U << i / size);
        inverse[i] = static_cast<float>(((i / size + i % size) % 2 ? -cofactor : cofactor) / determinant);
    }
    return constant(type, inverse.data(), location);
}

const Expr* Checker::share_indices(const Expr* place, std::vector<Binding>& bindings) {
    if (!place->is_part()) return place;
    std::vector<const Expr*> operands{share_indices(place->operands[0], bindings)};
    if (place->operands.size() > 1) operands.push_back(share(place->operands[1], bindings));
    return make(*place, operands);
}

const Expr* Checker::call_builtin(const BuiltinMatch& match, Exprs arguments, Location location) {
    const BuiltinFunction& row = *match.row;
    std::array<const Expr*, 4> converted{};
    std::vector<Binding> bindings;
    uint32_t in_place = match.in_place | match.outputs;
    for (size_t i = 0; i < arguments.size(); ++i) {
        converted[i] = in_place >> i & 1 ? arguments[i] : convert(arguments[i], match.parameters[i]);
        if (match.outputs >> i & 1) {
            require_writable(arguments[i]);
            excuse_writeonly(arguments[i]);
            converted[i] = share_indices(arguments[i], bindings);
        } else if (match.outputs) {
            converted[i] = share(converted[i], bindings);
        }
        if (match.in_place >> i & 1) check_in_place(row, arguments[i]);
        if (!is_counter(arguments[i]->type)) continue;
        const Expr* counter = share(arguments[i], bindings);
        converted[i] = make({.kind = ExprKind::element, .location = location, .type = scalar_type(Scalar::uint32)},
                            {child(counter, 0), child(counter, 1)});
        in_place |= 1U << i;
    }
    if (row.need == Need::streams) {
        const int64_t stream = integer_constant(arguments[0], "a stream");
        if (stream < 0 || stream >= most::streams) fail(location, "there are {} streams", most::streams);
        converted[0] = number(static_cast<double>(stream), Scalar::int32, location);
        unit_.has_streams |= stream > 0;
    }
    const Exprs operands(converted.data(), arguments.size());
    if (row.meaning[0] == '@') return own_rule(row.meaning + 1, operands, match.result, location);
    return bind(bindings, convert(apply(row.meaning, operands, location, match.result, in_place), match.result));
}

const Expr* Checker::call(const Name* name, std::span<Function* const> overloads, Exprs arguments, Location location) {
    for (const Expr* argument : arguments) require_value(argument);
    const auto [function, cost] = match_function(overloads, arguments, location);
    if (!cost) return call_function(function, arguments, location);
    const auto refuse = [&] {
        Failure failure = no_overload(name->text, arguments, location);
        for (const Function* one : overloads.first(std::min<size_t>(overloads.size(), 4)))
            failure.note += (failure.note.empty() ? "there is " : ", and ") + list_parameters(*one);
        return failure;
    };
    // Before 1.30, to declare a function is to hide the built-in ones of its name.
    if (!overloads.empty() && dialect_.strict && !dialect_.since(130, 100)) {
        if (!function) throw refuse();
        return call_function(function, arguments, location);
    }

    const std::span<const BuiltinFunction> rows = find_builtin_functions(name->text);
    std::array<const Type*, 5> types{};  // None takes five.
    const size_t count = std::min(arguments.size(), types.size());
    for (size_t i = 0; i < count; ++i) types[i] = arguments[i]->type;
    BuiltinMatch best, lacking;
    for (const BuiltinFunction& row : rows) {
        const BuiltinMatch match =
            row.signature == "-:" ? BuiltinMatch{&row, 1} : match_builtin(row, {types.data(), count});
        // What a later version has must not take a call from the author's own function.
        const bool is_had =
            (function ? dialect_.has(row.need) : dialect_.allows(row.need)) && (row.stages & bit_of(dialect_.stage));
        // 1.20 has these for floats only, and converts an int to one.
        if (is_had && is_int_overload(row, match.result) && dialect_.version == 120 && !dialect_.has(Need::integers) &&
            !dialect_.needs_int_overloads) {
            unit_.passed_over_int_overload = true;
            continue;
        }
        BuiltinMatch& kept = is_had ? best : lacking;
        if (match.cost < kept.cost) kept = match;
        if (!best.cost) break;
    }
    if (best.row && (!function || !best.cost)) {
        const Expr* result = best.result ? call_builtin(best, arguments, location) : outer_product(arguments, location);
        // In 1.10 no call is a constant expression.
        return result->values && !dialect_.allows(Need::essl100) ? unfolded(result) : result;
    }
    if (function) return call_function(function, arguments, location);
    if (lacking.row && !(lacking.row->stages & bit_of(dialect_.stage)))
        fail(location, "a {} shader has no '{}'", name_of(dialect_.stage), name->text);
    if (lacking.row) dialect_.refuse(lacking.row->need, location, fmt::format("'{}' for these arguments", name->text));
    if (const Expr* result = rows.empty() ? call_texture_function(name->text, arguments, location) : nullptr)
        return result;
    if (rows.empty() && overloads.empty() && !is_texture_function(name->text)) return nullptr;
    throw refuse();
}

}  // namespace planish::compiler::glsl
