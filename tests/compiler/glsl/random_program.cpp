// Every float that a variable holds is a small whole number, so no rounding can steer a branch.
#include "compiler/glsl/random_program.h"

#include <fmt/core.h>

#include <optional>
#include <span>
#include <vector>

#include "shader/random/types.h"

namespace planish::test {
namespace {

struct ValueType {
    char scalar = 'f';  ///< f, i, u or b, or s for the struct.
    uint32_t rows = 1, columns = 1;
    uint32_t length = 0;  ///< Of an array.

    bool operator==(const ValueType&) const = default;
    ValueType with(char other) const { return {other, rows}; }
    ValueType element() const {
        return length ? ValueType{scalar, rows, columns} : ValueType{scalar, columns > 1 ? rows : 1};
    }
    uint32_t parts() const { return length ? length : columns > 1 ? columns : rows > 1 ? rows : 0; }

    std::string name() const {
        if (length) return fmt::format("{}[{}]", element().name(), length);
        if (scalar == 's') return "Record";
        if (columns > 1) return fmt::format("mat{}x{}", columns, rows);
        if (rows > 1) return fmt::format("{}vec{}", scalar == 'f' ? "" : std::string(1, scalar), rows);
        return scalar == 'f' ? "float" : scalar == 'i' ? "int" : scalar == 'u' ? "uint" : "bool";
    }
};

constexpr ValueType record_members[] = {{'f', 2}, {'i', 1, 1, 3}, {'f', 3, 2}, {'b'}, {'u', 3}};

struct Place {
    std::string text;
    ValueType type;
};

// In a rule, `$` and a letter is an expression, and `@` and a letter the name of its type. T is the type that is wanted
// and t its scalar. F, I, U and B have its length, and f, i, u and b are scalars. V is a vector of floats, W a vector
// of ints, M a square matrix and A any type, each the same throughout the rule.
// clang-format off
constexpr const char* float_rules[] = {
    "wrap($T + $T)", "wrap($T - $t)", "wrap($T * $T)", "wrap($t * $T + $T)", "(-($T))", "abs($T)", "sign($T)",
    "min($T, $T)", "max($T, $t)", "clamp($T, -3.0, 5.0)", "floor($T / 4.0)", "ceil($T * 0.5)", "trunc($T / 2)",
    "roundEven($T * 0.5)", "(fract($T * 0.25) * 4)", "mod($T, 4.0)", "step($t, $T)", "mix($T, $T, $B)",
    "wrap(mix($T, $T, 0.5) * 2.0)", "wrap(fma($T, $T, $T))", "@T($I & 7)", "@T($U >> 29)", "@T($B)", "wrap($T + ($I >> 28))",
    "wrap(reflect($T, $T))", "faceforward($T, $T, $T)", "wrap(ldexp($T, $I & 3))", "@T(wrap(dot($V, $V)))",
    "@T(wrap(determinant($M)))", "@T(vec4(wrap(cross(vec3($f), vec3($f, $f, $f))), $f))"};
constexpr const char* integer_rules[] = {
    "($T + $T)", "($T - $t)", "($t * $T)", "($T & $T)", "($T | $t)", "($T ^ $T)", "(~$T)", "(-($T))", "($T << ($i & 31))",
    "($T >> ($U & 31u))", "(($T & @t(0xffff)) / (($T & @t(7)) + @t(1)))", "(($T & @t(0xffff)) % (($t & @t(7)) + @t(1)))",
    "min($T, $T)", "max($T, $t)", "clamp($T, @t(2), @t(900))", "mix($T, $T, $B)", "@T(abs($F))", "@T($I)", "@T($U)", "@T($B)",
    "@T(bitCount($U))", "@T(findLSB($I))", "@T(findMSB($I))", "@T(findMSB($U))", "bitfieldReverse($T)",
    "bitfieldExtract($T, $i & 15, $i & 15)", "bitfieldInsert($T, $T, $i & 15, $i & 15)", "@T(sign($I))", "@T(abs($I >> 1))",
    "@T(floatBitsToInt(abs($F) + 1.0))", "@T(packHalf2x16(abs(vec2($f, $f)) + 1.0))", "@T(packUnorm4x8(vec4($f, $f, $f, $f)))",
    "@T(int($f))", "@T(($W).length())"};
constexpr const char* bool_rules[] = {
    "($f < $f)", "($i >= $i)", "($u > $u)", "($i <= $u)", "($A == $A)", "($A != $A)", "(!$b)", "($b && counted($b))",
    "($b || counted($b))", "($b ^^ $b)", "any(lessThan($V, $V))", "all(notEqual($W, $W))", "bool($f)", "bool($u & 1u)"};
constexpr const char* bool_vector_rules[] = {
    "lessThanEqual($F, $F)", "greaterThan($I, $I)", "greaterThanEqual($U, $U)", "equal($B, $B)", "not($B)", "@T($F)", "@T($b)"};
constexpr const char* matrix_rules[] = {
    "wrap($T + $T)", "wrap($T - $f)", "wrap($f * $T)", "wrap(matrixCompMult($T, $T))", "(-($T))", "@T($f)", "@T($M)"};
constexpr const char* rounded_rules[] = {
    "sin($T)", "cos($T)", "tanh($T / 4.0)", "atan($T)", "atan($T, abs($T) + 1.0)", "asin($T / 64.0)", "acos($T / 64.0)",
    "exp($T / 8.0)", "exp2($T / 8.0)", "log(abs($T) + 1.0)", "log2(abs($T) + 1.0)", "sqrt(abs($T))", "inversesqrt(abs($T) + 1.0)",
    "pow(abs($T) + 1.0, $T / 16.0)", "normalize(abs($T) + 1.0)", "@T(length($V))", "@T(distance($V, $V))", "radians($T)",
    "degrees($T)", "smoothstep(-9.0, 11.0, $T)", "mix($T, $T, 0.3)", "($T / (abs($T) + 1.0))", "sinh($T / 8.0)", "asinh($T)",
    "refract(normalize(abs($T) + 1.0), -normalize(abs($T) + 2.0), 0.5)", "@T(inverse($M + @M(200.0))[1][0] * 1000.0)",
    "@T(unpackUnorm4x8($u))", "@T(unpackSnorm2x16($u).y)"};
// clang-format on

class ProgramWriter {
public:
    explicit ProgramWriter(uint32_t seed) : dice_(seed) {}

    std::string write() {
        write_preamble();
        for (int i = 0; i < 3; ++i) write_function();
        text_ += "void main() {\n";
        for (int i = 0; i < 8; ++i) declare();
        for (int i = 0; i < 14; ++i) write_statement(2);
        for (const Place& variable : variables_) write_result(variable);
        write_result({"calls", {'i'}});
        for (int i = 0; i < 12; ++i) {
            const std::string value = by_rule(dice_.one_in(2) ? ValueType{'f'} : vector_of('f'), rounded_rules, 1);
            text_ += fmt::format("rounded[{}] = ({}).x;\n", i, value);
        }
        return text_ + "}\n";
    }

private:
    struct Signature {
        ValueType result, given, changed;
    };

    ValueType vector_of(char scalar) { return {scalar, dice_.between(2, 4)}; }

    ValueType any_type() {
        ValueType type{"ffiiub"[dice_.below(6)], dice_.between(1, 4)};
        if (type.scalar == 'f' && type.rows > 1 && dice_.one_in(2)) type.columns = dice_.between(2, 4);
        if (dice_.one_in(10)) type = {'s'};
        if (dice_.one_in(6)) type.length = dice_.between(1, 3);
        return type;
    }

    std::string by_rule(const ValueType& type, std::span<const char* const> rules, int depth) {
        return expand(rules[dice_.below(rules.size())], type, depth);
    }

    std::string expand(std::string_view rule, const ValueType& type, int depth) {
        const uint32_t size = dice_.between(2, 4);
        const ValueType any = any_type();
        const auto lettered = [&](char letter) -> ValueType {
            switch (letter) {
            case 'T': return type;
            case 't': return {type.scalar};
            case 'V': return {'f', size};
            case 'W': return {'i', size};
            case 'M': return {'f', size, size};
            case 'A': return any;
            default: return letter >= 'a' ? ValueType{letter} : type.with(static_cast<char>(letter | 32));
            }
        };
        std::string text;
        for (size_t i = 0; i < rule.size(); ++i) {
            if (rule[i] == '$') {
                text += expression(lettered(rule[++i]), depth - 1);
            } else {
                text += rule[i] == '@' ? lettered(rule[++i]).name() : std::string(1, rule[i]);
            }
        }
        return text;
    }

    /// A member, element, column, component or swizzle. Nothing for a scalar.
    std::optional<Place> part_of(const Place& whole) {
        const ValueType& type = whole.type;
        if (type.scalar == 's' && !type.length) {
            const uint32_t member = dice_.below(std::size(record_members));
            return Place{fmt::format("{}.m{}", whole.text, member), record_members[member]};
        }
        if (!type.parts()) return {};
        if (!type.length && type.columns == 1 && dice_.one_in(2)) {
            std::string unused = dice_.pick({"xyzw", "rgba", "stpq"}).substr(0, type.rows), letters;
            for (uint32_t count = dice_.between(1, type.rows); count; --count) {
                const uint32_t chosen = dice_.below(unused.size());
                letters += unused[chosen];
                unused.erase(chosen, 1);
            }
            return Place{whole.text + '.' + letters, {type.scalar, static_cast<uint32_t>(letters.size())}};
        }
        const std::string index =
            dice_.one_in(2) ? std::to_string(dice_.below(type.parts()))
                            : fmt::format("uint(inputs[{}]) % {}u", dice_.below(random_program_inputs), type.parts());
        return Place{fmt::format("{}[{}]", whole.text, index), type.element()};
    }

    Place any_place() {
        Place place = variables_[dice_.below(variables_.size())];
        for (std::optional<Place> part; !dice_.one_in(3) && (part = part_of(place));) place = *part;
        return place;
    }

    std::string scalar_leaf(char scalar) {
        const int small = static_cast<int>(dice_.below(17)) - 8;
        const std::string source = dice_.one_in(2) ? fmt::format("({})", small)
                                                   : fmt::format("inputs[{}]", dice_.below(random_program_inputs));
        if (scalar == 'f') return fmt::format("float(({} & 15) - 8)", source);
        if (scalar == 'b') return fmt::format("(({} & 2) == 0)", source);
        return scalar == 'u' ? "uint(" + source + ')' : source;
    }

    std::string constructor(const ValueType& type, int depth) {
        const bool is_record = type.scalar == 's' && !type.length;
        if (!is_record && !type.parts()) return scalar_leaf(type.scalar);
        std::string text = type.name() + '(';
        for (uint32_t i = 0; i < (is_record ? std::size(record_members) : type.parts()); ++i)
            text += (i ? ", " : "") + expression(is_record ? record_members[i] : type.element(), depth - 2);
        return text + ')';
    }

    /// A product of linear algebra, or another way to a matrix or a vector from other shapes.
    std::string product(const ValueType& type, int depth) {
        const uint32_t inner = dice_.between(2, 4);
        const auto call = [&](const char* before, ValueType a, const char* between, ValueType b) {
            const std::string first = expression(a, depth - 1);
            return before + first + between + expression(b, depth - 1) + "))";
        };
        if (type.columns == 1 && dice_.one_in(2)) return call("wrap((", {'f', inner}, " * ", {'f', inner, type.rows});
        if (type.columns == 1 || dice_.one_in(2))
            return call("wrap((", {'f', type.rows, inner}, " * ", {'f', inner, type.columns});
        if (dice_.one_in(2)) return call("wrap(outerProduct(", {'f', type.rows}, ", ", {'f', type.columns});
        return "transpose(" + expression({'f', type.columns, type.rows}, depth - 1) + ')';
    }

    std::string expression(const ValueType& type, int depth) {
        for (int tries = depth <= 0 ? 12 : 1; tries > 0 && !variables_.empty(); --tries) {
            if (const Place place = any_place(); place.type == type) return place.text;
        }
        if (depth <= 0 || dice_.one_in(6)) return constructor(type, depth);
        if (type.length || type.scalar == 's' || dice_.one_in(8)) return expand("($b ? $T : $T)", type, depth);
        if (type.scalar == 'f' && type.rows > 1 && dice_.one_in(3)) return product(type, depth);
        if (type.columns > 1) return by_rule(type, matrix_rules, depth);
        if (type.scalar == 'f') return by_rule(type, float_rules, depth);
        if (type.scalar != 'b') return by_rule(type, integer_rules, depth);
        return type.rows > 1 ? by_rule(type, bool_vector_rules, depth) : by_rule(type, bool_rules, depth);
    }

    std::string new_name() { return fmt::format("v{}", names_++); }

    Place declare(std::optional<ValueType> given = {}) {
        const Place variable{new_name(), given ? *given : any_type()};
        text_ += fmt::format("{} {} = {};\n", variable.type.name(), variable.text, expression(variable.type, 2));
        return variables_.emplace_back(variable);
    }

    void write_assignment() {
        const Place target = any_place();
        const bool is_integer = (target.type.scalar == 'i' || target.type.scalar == 'u') && !target.type.length;
        const std::string op = is_integer ? dice_.pick({"=", "+=", "-=", "*=", "^=", "|=", "&=", "++", "--"}) : "=";
        const bool is_step = op == "++" || op == "--";
        text_ += fmt::format("{} {} {};\n", target.text, op, is_step ? "" : expression(target.type, 3));
    }

    void write_call() {
        const uint32_t number = dice_.below(functions_.size());
        const Signature function = functions_[number];
        const Place changed = declare(function.changed), result = declare(function.result);
        text_ += fmt::format("{} = f{}({}, {});\n", result.text, number, expression(function.given, 2), changed.text);
    }

    void write_block(int depth, const std::string& start = {}) {
        const size_t outer = variables_.size();
        text_ += "{\n" + start;
        for (uint32_t count = dice_.between(1, 3); count; --count) write_statement(depth - 1);
        text_ += "}\n";
        variables_.resize(outer);
    }

    void write_loop(int depth) {
        const std::string counter = new_name();
        const std::string jump = dice_.pick({"break", "continue"});
        const std::string start = fmt::format("if ({}) {};\n", expand("$b && $b", {}, 2), jump);
        const uint32_t kind = dice_.below(3), rounds = dice_.between(1, 3);
        if (kind == 0) text_ += fmt::format("for (int {0} = 0; {0} < {1}; ++{0}) ", counter, rounds);
        if (kind == 1) text_ += fmt::format("int {0} = {1}; while ({0}-- > 0) ", counter, rounds);
        if (kind == 2) text_ += fmt::format("int {} = 0; do ", counter);
        write_block(depth, start);
        if (kind == 2) text_ += fmt::format("while (++{} < {});\n", counter, rounds);
    }

    void write_switch(int depth) {
        text_ += expand("switch ($i & 3) {\n", {}, 2);
        const uint32_t default_case = dice_.below(4);
        for (uint32_t i = 0; i < 3; ++i) {
            text_ += i == default_case ? "default: " : fmt::format("case {}: ", i);
            write_block(depth);
            if (dice_.one_in(2)) text_ += "break;\n";
        }
        text_ += "}\n";
    }

    void write_statement(int depth) {
        switch (dice_.below(depth > 0 ? 10 : 6)) {
        case 0: declare(); return;
        case 1: return functions_.empty() ? write_assignment() : write_call();
        case 6: return write_loop(depth);
        case 7: return write_switch(depth);
        case 8:
        case 9:
            text_ += expand("if ($b) ", {}, 3);
            write_block(depth);
            if (dice_.one_in(2)) return;
            text_ += "else ";
            return write_block(depth);
        default: return write_assignment();
        }
    }

    void write_function() {
        const Signature function{any_type(), any_type(), any_type()};
        text_ += fmt::format("{} f{}({} given, inout {} changed) {{\n", function.result.name(), functions_.size(),
                             function.given.name(), function.changed.name());
        variables_ = {{"given", function.given}, {"changed", function.changed}};
        write_statement(1);
        text_ += expand("if ($b) return $T;\n", function.result, 2);
        write_assignment();
        text_ += expand("return $T;\n}\n", function.result, 3);
        variables_.clear();
        functions_.push_back(function);
    }

    void write_result(const Place& value) {
        const ValueType& type = value.type;
        if (type.scalar == 's' && !type.length) {
            for (size_t i = 0; i < std::size(record_members); ++i)
                write_result({fmt::format("{}.m{}", value.text, i), record_members[i]});
        } else if (!type.parts()) {
            text_ += fmt::format("exact[{}] = int({});\n", results_++ % random_program_results, value.text);
        }
        for (uint32_t i = 0; i < type.parts(); ++i)
            write_result({fmt::format("{}[{}]", value.text, i), type.element()});
    }

    void write_preamble() {
        text_ =
            "#version 450\nlayout(local_size_x = 1) in;\n"
            "layout(binding = 0, std430) buffer Inputs { int inputs[]; };\n"
            "layout(binding = 1, std430) buffer Exact { int exact[]; };\n"
            "layout(binding = 2, std430) buffer Rounded { float rounded[]; };\n"
            "int calls = 0;\nbool counted(bool value) { ++calls; return value; }\nstruct Record {";
        for (size_t i = 0; i < std::size(record_members); ++i)
            text_ += fmt::format(" {} m{};", record_members[i].name(), i);
        text_ += " };\n";
        for (uint32_t rows = 1; rows <= 4; ++rows) {
            text_ += fmt::format("{0} wrap({0} x) {{ return x - 16.0 * floor(x * 0.0625) - 8.0; }}\n",
                                 ValueType{'f', rows}.name());
            for (uint32_t columns = 2; rows > 1 && columns <= 4; ++columns) {
                text_ +=
                    fmt::format("{0} wrap({0} x) {{ for (int i = 0; i < {1}; ++i) x[i] = wrap(x[i]); return x; }}\n",
                                ValueType{'f', rows, columns}.name(), columns);
            }
        }
    }

    Dice dice_;
    std::string text_;
    std::vector<Place> variables_;
    std::vector<Signature> functions_;
    uint32_t names_ = 0, results_ = 0;
};

}  // namespace

std::string random_program(uint32_t seed) {
    return ProgramWriter(seed).write();
}

}  // namespace planish::test
