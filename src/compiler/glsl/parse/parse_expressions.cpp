// Expressions.
#include <algorithm>
#include <array>
#include <charconv>

#include "compiler/glsl/parse/parser.h"
#include "compiler/syntax/lexer.h"

namespace planish::compiler::glsl {
namespace {

/// As binary_precedence, with room for `^^` between `||` and `&&`.
int precedence_of(Tok kind) {
    return kind == Tok::logical_xor ? 3 : 2 * binary_precedence(kind);
}

}  // namespace

void Parser::count_operator(Location location) {
    if (++operators_ > limits::operators)
        fail_limit(location, "the number of operators in this statement", limits::operators);
}

const Expr* Parser::parse_expression() {
    const Expr* first = parse_assignment();
    if (!at(Tok::comma)) return first;
    std::vector<const Expr*> values{first};
    while (at(Tok::comma)) {
        count_operator(take().location);
        values.push_back(parse_assignment());
    }
    return check_.sequence(values);
}

const Expr* Parser::parse_assignment() {
    const Expr* target = parse_conditional();
    const Tok op = assigned_operator(next_->kind);
    if (op == Tok::end) return target;
    const Location location = take().location;
    const Nested nested(depth_, location);
    return check_.assign(op, target, parse_assignment(), location);
}

const Expr* Parser::parse_conditional() {
    const Expr* test = parse_binary();
    if (!at(Tok::question)) return test;
    const Location location = take().location;
    const Nested nested(depth_, location);
    const Expr* yes = parse_expression();
    expect(Tok::colon);
    return check_.ternary(test, yes, parse_assignment(), location);
}

/// Without recursion, so that only brackets take stack.
const Expr* Parser::parse_binary() {
    struct Pending {
        const Expr* left;
        const Token* op;
    };
    std::array<Pending, 11> pending;  // Their precedences rise, and there are this many.
    size_t count = 0;
    for (const Expr* value = parse_unary();; value = parse_unary()) {
        const int precedence = precedence_of(next_->kind);
        for (; count && precedence_of(pending[count - 1].op->kind) >= precedence; --count) {
            const Pending& top = pending[count - 1];
            value = check_.binary(top.op->kind, top.left, value, top.op->location);
            if (!value->values) count_operator(top.op->location);
        }
        if (!precedence) return value;
        pending[count++] = {value, &take()};
    }
}

const Expr* Parser::parse_unary() {
    const Token& first = *next_;
    const Nested nested(depth_, first.location);
    switch (first.kind) {
    case Tok::plus:
    case Tok::minus:
    case Tok::bang:
    case Tok::tilde: take(); return check_.unary(first.kind, parse_unary(), first.location);
    case Tok::increment:
    case Tok::decrement: take(); return check_.increment(first.kind, parse_unary(), first.location, false);
    default: break;
    }
    for (const Expr* value = parse_primary();;) {
        const Token& token = *next_;
        if (accept(Tok::dot)) {
            value = parse_member(value);
        } else if (accept(Tok::open_bracket)) {
            value = check_.index(value, parse_expression(), token.location);
            expect(Tok::close_bracket);
        } else if (accept(Tok::increment) || accept(Tok::decrement)) {
            value = check_.increment(token.kind, value, token.location, true);
        } else {
            return value;
        }
    }
}

const Expr* Parser::parse_member(const Expr* object) {
    const Token& name = expect_name("a member or a swizzle");
    if (!accept(Tok::open_paren)) return check_.member(object, name.name, name.location);
    if (name.text() != "length") fail(name.location, "GLSL has no method but length()");
    expect(Tok::close_paren);
    return check_.length(object, name.location);
}

std::vector<const Expr*> Parser::parse_arguments() {
    expect(Tok::open_paren);
    std::vector<const Expr*> arguments;
    if (key() == Key::void_ && peek(1).kind == Tok::close_paren) take();
    if (accept(Tok::close_paren)) return arguments;
    arguments.reserve(4);
    do arguments.push_back(parse_assignment());
    while (accept(Tok::comma));
    expect(Tok::close_paren);
    return arguments;
}

const Expr* Parser::parse_call() {
    const Token& name = take();
    const Symbol* symbol = symbols_.find(name.name);
    if (symbol && !symbol->function) {
        if (dialect_.version != 110)
            dialect_.forbid(name.location, "'{}' is a variable here, which hides any function", name.text());
        symbol = symbols_.find(name.name, nullptr, true);
    }
    const std::vector<const Expr*> arguments = parse_arguments();
    const std::vector<Function*> overloads = symbol ? SymbolTable::overloads(*symbol) : std::vector<Function*>();
    if (const Expr* result = check_.call(name.name, overloads, arguments, name.location)) return result;
    throw undeclared(name, "function");
}

const Expr* Parser::parse_variable() {
    const Token& name = take();
    const Symbol* symbol = symbols_.find(name.name);
    if (symbol && !symbol->variable) fail(name.location, "'{}' is a function, and no variable", name.text());
    const Expr* value = check_.reference(symbol ? symbol->variable : &expect_builtin(name), name.location);
    return symbol && symbol->field ? check_.field(value, *symbol->field, name.location) : value;
}

const Expr* Parser::parse_literal() {
    const Token& token = take();
    std::string_view text = token.text();
    const bool is_hexadecimal = text.size() > 2 && text[0] == '0' && (text[1] | 32) == 'x';
    const bool is_double = !is_hexadecimal && (text.ends_with("lf") || text.ends_with("LF"));
    if (is_double) {
        dialect_.require(Need::glsl400, token.location, "doubles");
        text.remove_suffix(2);
    }
    const std::optional<Number> number = parse_number(text);
    const char last = static_cast<char>(text.back() | 32);
    const bool is_foreign =
        last == 'h' || std::any_of(text.begin(), text.end(), [](char c) { return c == '#' || (c | 32) == 'l'; });
    if (!number || is_foreign || (is_double && (!number->is_float || number->suffix)))
        fail(token.location, "'{}' is no number in GLSL", token.text().substr(0, 80));
    if (number->is_float) {
        if (number->suffix && text.find_first_of(".eE") == text.npos)
            dialect_.forbid(token.location, "a float needs a point or an exponent");
        // Drivers take the suffix in 1.10, and shipped shaders rely on that.
        if (number->suffix && dialect_.es) dialect_.require(Need::glsl120, token.location, "suffix on a float");
        return check_.number(static_cast<float>(number->value), Scalar::float32, token.location);
    }
    if (text.size() > 9) {
        uint32_t value = 0;
        const int base = is_hexadecimal ? 16 : text[0] == '0' ? 8 : 10;
        if (std::from_chars(text.data() + (is_hexadecimal ? 2 : 0), text.data() + text.size(), value, base).ec !=
                std::errc() &&
            dialect_.since(130, 300))
            fail(token.location, "this number does not fit in 32 bits");
    }
    if (!number->suffix)
        return check_.number(static_cast<int32_t>(static_cast<uint32_t>(number->value)), Scalar::int32, token.location);
    dialect_.require(Need::integers, token.location, "unsigned numbers");
    return check_.number(number->value, Scalar::uint32, token.location);
}

const Expr* Parser::parse_primary() {
    const Location location = next_->location;
    if (at(Tok::number)) return parse_literal();
    const Key found = key();
    if (found == Key::qualifier && next_->name->glsl_word->qualifiers == qualifier::nonuniform) take();
    if (accept(Tok::open_paren)) {
        const Expr* inner = parse_expression();
        expect(Tok::close_paren);
        return inner;
    }
    if (found == Key::true_ || found == Key::false_)
        return check_.number(found == Key::true_, Scalar::boolean, take().location);
    if (found != Key::struct_ && at_type()) {
        const Type* type = parse_type();
        return check_.constructor(type, parse_arguments(), location);
    }
    if (found != Key::none || !at(Tok::name)) unexpected("an expression");
    return peek(1).kind == Tok::open_paren ? parse_call() : parse_variable();
}

}  // namespace planish::compiler::glsl
