// Expressions.
#include <algorithm>

#include "compiler/hlsl/builtin_types.h"
#include "compiler/hlsl/parser.h"
#include "compiler/syntax/lexer.h"
#include "compiler/tree/fold.h"

namespace planish::compiler::hlsl {
namespace {

bool has_field(const Type& structure, const Name* name) {
    return std::any_of(structure.fields.begin(), structure.fields.end(),
                       [&](const Field& field) { return field.name == name; });
}

}  // namespace

const Expr* Parser::parse_expression() {
    const Expr* value = parse_assignment();
    while (accept(Tok::comma)) value = check_.comma(value, parse_assignment());
    return value;
}

const Expr* Parser::parse_assignment() {
    const Nested nested(depth_, here());
    const Expr* left = parse_binary(1);
    const Location location = here();
    if (accept(Tok::question)) {
        if (desc_.whole_vector_conditions) left = check_.compare_whole(left);
        const Restore conditional(check_.in_branch, true);
        const Expr* yes = parse_expression();
        expect(Tok::colon);
        return check_.ternary(left, yes, parse_assignment(), location);
    }
    const Tok op = assigned_operator(next_->kind);
    if (op == Tok::end) return left;
    take();
    return check_.assign(op, left, parse_assignment(), location);
}

const Expr* Parser::parse_binary(int lowest) {
    const Expr* left = parse_unary();
    for (int precedence = 0; (precedence = binary_precedence(next_->kind)) >= lowest;) {
        const Location location = here();
        const Tok op = take().kind;
        const Nested nested(depth_, location);
        left = check_.binary(op, left, parse_binary(precedence + 1), location);
    }
    return left;
}

const Expr* Parser::parse_unary() {
    const Location location = here();
    const Tok kind = pending_type_ ? Tok::name : next_->kind;
    const auto operand = [&] {
        const Nested nested(depth_, location);
        return parse_unary();
    };
    switch (kind) {
    case Tok::plus:
    case Tok::minus:
    case Tok::tilde:
    case Tok::bang: take(); return check_.unary(kind, operand(), location);
    case Tok::increment:
    case Tok::decrement: {
        take();
        const Expr* target = operand();
        return check_.assign(kind == Tok::increment ? Tok::plus : Tok::minus, target,
                             check_.number(1, Scalar::int32, location, true), location);
    }
    case Tok::open_paren: {
        take();
        if (at_type()) {
            const Specifier specifier = parse_specifier();
            if (!at(Tok::open_paren)) {
                allow_only(specifier, modifier::of_type, "a cast");
                const Type* type = parse_extents(specifier.type);
                expect(Tok::close_paren);
                return check_.cast(operand(), type, location);
            }
            pending_type_ = specifier;
        }
        const Expr* value = parse_expression();
        expect(Tok::close_paren);
        return parse_postfix(value);
    }
    default: return parse_postfix(parse_primary());
    }
}

const Expr* Parser::parse_postfix(const Expr* value) {
    for (;;) {
        const Location location = here();
        if (at(Tok::open_bracket)) {
            value = check_.index(value, parse_subscript(), location);
        } else if (at(Tok::increment) || at(Tok::decrement)) {
            const Tok op = take().kind == Tok::increment ? Tok::plus : Tok::minus;
            value = check_.assign(op, value, check_.number(1, Scalar::int32, location, true), location, true);
        } else if (accept(Tok::dot)) {
            value = parse_member(value);
        } else {
            return value;
        }
    }
}

const Expr* Parser::parse_subscript() {
    expect(Tok::open_bracket);
    const Expr* index = parse_expression();
    expect(Tok::close_bracket);
    return index;
}

/// What follows a dot.
const Expr* Parser::parse_member(const Expr* object) {
    const Location location = here();
    if (const Scope* base = parse_qualifier()) {
        if (!base->structure || !derives_from(object->type, base->structure))
            fail(location, "this is not a base of '{}'", to_string(object->type));
        object = check_.cast(object, base->structure, location);
    }
    const Token& name = expect_name("the name of a member");
    if (at(Tok::open_paren)) return check_.call_method(object, name.name, parse_arguments(), location);
    if (object->type->is(ObjectKind::texture) && (name.text() == "mips" || name.text() == "sample")) {
        const Expr* plane = parse_subscript();
        return check_.load_plane(object, name, plane, parse_subscript());
    }
    if (object->type->is(Type::Kind::structure) && !object->acts && !has_field(*object->type, name.name)) {
        const Symbol* symbol = find_in_struct(object->type, name.name);
        if (symbol && symbol->variable) return check_.reference(symbol->variable, location);
    }
    return check_.member(check_.null_as_zero(object), name.name, location);
}

std::vector<const Expr*> Parser::parse_arguments() {
    std::vector<const Expr*> arguments;
    arguments.reserve(4);
    expect(Tok::open_paren);
    for (bool more = !at(Tok::close_paren); more; more = accept(Tok::comma)) arguments.push_back(parse_assignment());
    expect(Tok::close_paren);
    return arguments;
}

const Expr* Parser::parse_primary() {
    const Location location = here();
    if (pending_type_) {
        const Specifier specifier = *std::exchange(pending_type_, std::nullopt);
        return parse_constructor(specifier.type, specifier.location);
    }
    if (!at(Tok::name) && !at(Tok::scope)) return parse_literal();
    if (formula_) return parse_formula_name();
    if (at(Keyword::true_) || at(Keyword::false_))
        return check_.number(take().text() == "true", Scalar::boolean, location);
    if (accept(Keyword::null)) return check_.opaque("NULL", location);
    if (at_compile()) return parse_compile();
    if (at(Keyword::sampler_state)) return parse_sampler_state();
    if (at_type()) return parse_constructor(parse_specifier().type, location);
    return parse_name();
}

const Expr* Parser::parse_literal() {
    const Location location = here();
    // libobs's strings may be in single quotes.
    if (at(Tok::character) && program_.declarations.obs_dialect && !function_)
        return check_.string(unescape(take().text()), location);
    if (at(Tok::character)) return check_.number(unescape(take().text())[0], Scalar::int32, location, true);
    if (at(Tok::string)) {
        std::string text;
        while (at(Tok::string)) {
            program_.arena.charge(next_->length);
            text += unescape(take().text());
        }
        return check_.string(text, location);
    }
    if (!at(Tok::number)) unexpected("an expression");
    const std::string_view text = take().text();
    const std::optional<Number> number = parse_number(text);
    if (!number) fail(location, "'{}' is not a number", text.substr(0, 80));
    switch (number->suffix) {
    case 'u': return check_.number(number->value, Scalar::uint32, location);
    case 'l': return check_.number(number->value, Scalar::float64, location);
    case 'h': return check_.number(static_cast<float>(number->value), Scalar::half, location);
    case 'f': return check_.number(static_cast<float>(number->value), Scalar::float32, location);
    default: break;
    }
    if (number->is_float) return check_.number(number->value, Scalar::float32, location, true);
    // Past the range of int a decimal number wraps, and a hexadecimal or octal one is a uint.
    const Scalar type = number->value > INT32_MAX && text[0] == '0' ? Scalar::uint32 : Scalar::int32;
    return check_.number(convert_scalar(number->value, Scalar::uint32, type), type, location, true);
}

const Expr* Parser::parse_constructor(const Type* type, Location location) {
    if (!type->numeric()) {
        throw Failure{location, fmt::format("'{}' has no constructor", to_string(type)),
                      "give a variable its value in braces, or cast"};
    }
    return check_.construct(type, parse_arguments(), location);
}

const Expr* Parser::parse_name() {
    const Scope* scope = parse_qualifier();
    if (at(Tok::name) && next_->name->word && !next_->name->word->soft && !at(Keyword::reserved))
        unexpected("an expression");
    const Token& token = expect_name("a name");
    const bool is_call = at(Tok::open_paren);
    const Symbol* symbol = symbols_.find(token.name, scope, is_call);

    // In a member function, the struct's members come before everything outside the function.
    const Type* owner = function_ ? function_->owner : nullptr;
    const auto self = [&] { return owner ? check_.reference(function_->parameters[0], token.location) : nullptr; };
    const bool is_local = symbol && !symbol->scope->lasting;
    if (const Type* structure = scope ? scope->structure : is_local ? nullptr : owner) {
        if (!is_call && owner && has_field(*structure, token.name) &&
            (structure == owner || derives_from(owner, structure))) {
            return check_.member(check_.cast(self(), structure, token.location), token.name, token.location);
        }
        if (const Symbol* member = find_in_struct(structure, token.name, is_call)) {
            if (is_call && !scope) return check_.call_method(self(), token.name, parse_arguments(), token.location);
            symbol = member;
        }
    }
    if (!is_call) {
        if (!symbol) throw undeclared(token, Wanted::value, program_.names);
        if (!symbol->variable) fail(token.location, "'{}' is not a variable", token.text());
        return check_.reference(symbol->variable, token.location);
    }

    const std::string_view name = token.text();
    const bool is_intrinsic = (!scope || !scope->parent) && !name.starts_with("__") &&
                              (find_intrinsic(name) || Checker::is_legacy_sample(name));
    if (!symbol && !is_intrinsic) throw undeclared(token, Wanted::function, program_.names);
    const std::vector<const Expr*> arguments = parse_arguments();
    if (symbol) {
        std::vector<Function*> overloads = SymbolTable::overloads(*symbol);
        // An overload of an intrinsic often calls the original.
        if (is_intrinsic) std::erase(overloads, function_);
        const Expr* object =
            owner && symbol->function->owner && derives_from(owner, symbol->function->owner) ? self() : nullptr;
        if (const Expr* call = check_.call(overloads, object, arguments, token.location, is_intrinsic)) return call;
    }
    return check_.call_intrinsic(name, arguments, token.location);
}

/// A formula sees its arguments and the language's own names, whatever the author has declared.
const Expr* Parser::parse_formula_name() {
    const FormulaScope& scope = *formula_;
    const std::string_view name = take().text();
    if (!at(Tok::open_paren)) return scope.arguments[name[0] - 'a'];
    const std::vector<const Expr*> arguments = parse_arguments();
    if (name.size() == 1) {
        const Scalar scalar = name == "F"   ? Scalar::float32
                              : name == "I" ? Scalar::int32
                              : name == "U" ? Scalar::uint32
                                            : scope.type->scalar;
        return check_.construct(scope.type->with(scalar), arguments, scope.location);
    }
    if (const Type* type = find_numeric_type(name)) return check_.construct(type, arguments, scope.location);
    return check_.call_intrinsic(name, arguments, scope.location);
}

const Expr* Parser::read_formula(std::string_view text, const FormulaScope& scope) {
    std::span<const Token>& tokens = formulas_[text.data()];
    if (tokens.empty()) tokens = program_.arena.copy(Lexer(text, 0, program_.names).rest());
    const Restore position(next_, tokens.data());
    const Restore names(formula_, &scope);
    return parse_expression();
}

}  // namespace planish::compiler::hlsl
