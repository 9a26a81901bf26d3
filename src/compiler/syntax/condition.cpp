#include "compiler/syntax/condition.h"

#include "compiler/syntax/lexer.h"
#include "compiler/tree/fold.h"

namespace planish::compiler {
namespace {

/// Computes in HLSL's own 32-bit integers, as fxc does.
class ConditionReader {
public:
    ConditionReader(std::span<const Token> tokens, Location directive) : tokens_(tokens), end_{.location = directive} {}

    bool run() {
        const Integer result = conditional(true);
        if (peek().kind != Tok::end) fail(peek().location, "unexpected '{}' in the condition", peek().text());
        return result.value != 0;
    }

private:
    struct Integer {
        double value;
        Scalar type = Scalar::int32;
    };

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
        const Integer yes = conditional(live && test.value != 0);
        expect(Tok::colon);
        const Integer no = conditional(live && test.value == 0);
        return test.value != 0 ? yes : no;
    }

    Integer binary(int lowest, bool live) {
        Integer left = unary(live);
        while (binary_precedence(peek().kind) >= lowest) {
            const Token& op = tokens_[next_++];
            const bool decided = op.kind == (left.value != 0 ? Tok::logical_or : Tok::logical_and);
            const Integer right = binary(binary_precedence(op.kind) + 1, live && !decided);
            if ((op.kind == Tok::slash || op.kind == Tok::percent) && right.value == 0) {
                if (live) fail(op.location, "division by zero in the condition");
                continue;
            }
            const Scalar type = left.type == right.type ? left.type : Scalar::uint32;
            left = {fold_binary(op.kind, type, convert_scalar(left.value, left.type, type),
                                convert_scalar(right.value, right.type, type)),
                    gives_bool(op.kind) ? Scalar::int32 : type};
        }
        return left;
    }

    Integer unary(bool live) {
        const Token& token = peek();
        const Nested nested(depth_, token.location);
        ++next_;
        switch (token.kind) {
        case Tok::plus:
        case Tok::minus:
        case Tok::tilde:
        case Tok::bang: {
            const Integer operand = unary(live);
            return {fold_unary(token.kind, operand.type, operand.value), operand.type};
        }
        case Tok::open_paren: {
            const Integer inner = conditional(live);
            expect(Tok::close_paren);
            return inner;
        }
        case Tok::name: return {token.text() == "true" ? 1.0 : 0.0};
        case Tok::character: return {static_cast<double>(unescape(token.text())[0])};
        case Tok::number:
            if (const auto number = parse_number(token.text()); number && !number->is_float) {
                return {number->value, number->suffix || number->value > INT32_MAX ? Scalar::uint32 : Scalar::int32};
            }
            [[fallthrough]];
        default: fail(token.location, "expected an integer in the condition");
        }
    }

    std::span<const Token> tokens_;
    Token end_;
    size_t next_ = 0;
    uint32_t depth_ = 0;
};

}  // namespace

bool evaluate_condition(std::span<const Token> tokens, Location directive) {
    return ConditionReader(tokens, directive).run();
}

}  // namespace planish::compiler
