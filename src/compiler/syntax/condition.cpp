#include "compiler/syntax/condition.h"

#include "compiler/syntax/lexer.h"

namespace planish::compiler {
namespace {

struct Integer {
    uint32_t bits = 0;
    bool is_unsigned = false;

    int64_t value() const { return is_unsigned ? int64_t{bits} : int64_t{static_cast<int32_t>(bits)}; }
};

/// A divisor is not zero.
Integer compute(Tok op, Integer left, Integer right) {
    const bool is_unsigned = left.is_unsigned || right.is_unsigned;
    const int64_t a = Integer{left.bits, is_unsigned}.value();
    const int64_t b = Integer{right.bits, is_unsigned}.value();
    switch (op) {
    case Tok::logical_or: return {a || b};
    case Tok::logical_and: return {a && b};
    case Tok::equal: return {a == b};
    case Tok::not_equal: return {a != b};
    case Tok::less: return {a < b};
    case Tok::greater: return {a > b};
    case Tok::less_equal: return {a <= b};
    case Tok::greater_equal: return {a >= b};
    case Tok::pipe: return {left.bits | right.bits, is_unsigned};
    case Tok::caret: return {left.bits ^ right.bits, is_unsigned};
    case Tok::ampersand: return {left.bits & right.bits, is_unsigned};
    case Tok::shift_left: return {left.bits << (b & 31), left.is_unsigned};
    case Tok::shift_right: return {static_cast<uint32_t>(left.value() >> (b & 31)), left.is_unsigned};
    case Tok::plus: return {left.bits + right.bits, is_unsigned};
    case Tok::minus: return {left.bits - right.bits, is_unsigned};
    case Tok::star: return {left.bits * right.bits, is_unsigned};
    case Tok::slash: return {static_cast<uint32_t>(a / b), is_unsigned};
    default: return {static_cast<uint32_t>(a % b), is_unsigned};
    }
}

/// Computes in HLSL's own 32-bit integers, as fxc does.
class ConditionReader {
public:
    ConditionReader(std::span<const Token> tokens, Location directive, UndefinedNames names)
        : tokens_(tokens), end_{.location = directive}, names_(names) {}

    uint32_t integer() { return conditional(true).bits; }
    std::span<const Token> rest() const { return tokens_.subspan(next_); }

    bool run() {
        const uint32_t result = integer();
        if (peek().kind != Tok::end) fail(peek().location, "unexpected '{}' in the condition", peek().text());
        return result != 0;
    }

private:
    const Token& peek() const { return next_ < tokens_.size() ? tokens_[next_] : end_; }

    void expect(Tok kind) {
        if (peek().kind != kind) fail(peek().location, "expected '{}' in the condition", spelling(kind));
        ++next_;
    }

    // An operand that is not `live` is passed over by `&&`, `||` or `?:`, and may divide by zero.
    Integer conditional(bool live) {
        const Nested nested(depth_, peek().location);
        const Integer test = binary(1, live);
        if (peek().kind != Tok::question) return test;
        ++next_;
        const Integer yes = conditional(live && test.bits != 0);
        expect(Tok::colon);
        const Integer no = conditional(live && test.bits == 0);
        return test.bits != 0 ? yes : no;
    }

    Integer binary(int lowest, bool live) {
        Integer left = unary(live);
        while (binary_precedence(peek().kind) >= lowest) {
            const Token& op = tokens_[next_++];
            const bool decided = op.kind == (left.bits != 0 ? Tok::logical_or : Tok::logical_and);
            const Integer right = binary(binary_precedence(op.kind) + 1, live && !decided);
            if ((op.kind == Tok::slash || op.kind == Tok::percent) && right.bits == 0) {
                if (live) fail(op.location, "division by zero in the condition");
                continue;
            }
            left = compute(op.kind, left, right);
        }
        return left;
    }

    Integer unary(bool live) {
        const Token& token = peek();
        const Nested nested(depth_, token.location);
        ++next_;
        switch (token.kind) {
        case Tok::plus: return unary(live);
        case Tok::minus: return compute(Tok::minus, {0}, unary(live));
        case Tok::tilde: return compute(Tok::caret, {UINT32_MAX}, unary(live));
        case Tok::bang: return {unary(live).bits == 0};
        case Tok::open_paren: {
            const Integer inner = conditional(live);
            expect(Tok::close_paren);
            return inner;
        }
        case Tok::name:
            if (live && names_ == UndefinedNames::refused)
                fail(token.location, "no macro '{}' is defined", token.text());
            return {names_ == UndefinedNames::zero_unless_true && token.text() == "true"};
        case Tok::character: return {static_cast<uint32_t>(unescape(token.text())[0])};
        case Tok::number:
            if (const auto number = parse_number(token.text()); number && !number->is_float) {
                return {static_cast<uint32_t>(number->value), number->suffix || number->value > INT32_MAX};
            }
            [[fallthrough]];
        default: fail(token.location, "expected an integer in the condition");
        }
    }

    std::span<const Token> tokens_;
    Token end_;
    UndefinedNames names_;
    size_t next_ = 0;
    uint32_t depth_ = 0;
};

}  // namespace

bool evaluate_condition(std::span<const Token> tokens, Location directive, UndefinedNames names) {
    return ConditionReader(tokens, directive, names).run();
}

uint32_t take_integer(std::span<const Token>& tokens, Location directive) {
    ConditionReader reader(tokens, directive, UndefinedNames::refused);
    const uint32_t value = reader.integer();
    tokens = reader.rest();
    return value;
}

}  // namespace planish::compiler
