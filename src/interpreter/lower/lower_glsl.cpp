// The extended instructions of GLSL.std.450 that fix_rounding() leaves, by the formulas of its specification.
#include <spirv/unified1/GLSL.std.450.h>

#include <algorithm>
#include <numbers>

#include "interpreter/lower/lowering.h"

namespace planish::interpreter {
namespace {

constexpr std::pair<GLSLstd450, Op> direct_functions[] = {
    {GLSLstd450NClamp, Op::clamp},  {GLSLstd450FClamp, Op::clamp},
    {GLSLstd450NMin, Op::min},      {GLSLstd450FMin, Op::min},
    {GLSLstd450NMax, Op::max},      {GLSLstd450FMax, Op::max},
    {GLSLstd450SMin, Op::int_min},  {GLSLstd450SMax, Op::int_max},
    {GLSLstd450UMin, Op::uint_min}, {GLSLstd450UMax, Op::uint_max},
    {GLSLstd450Fma, Op::mad},       {GLSLstd450SAbs, Op::int_abs},
    {GLSLstd450Floor, Op::floor},   {GLSLstd450Ceil, Op::ceil},
    {GLSLstd450Trunc, Op::trunc},   {GLSLstd450Fract, Op::frac},
    {GLSLstd450Round, Op::round},   {GLSLstd450RoundEven, Op::round},
    {GLSLstd450Sqrt, Op::sqrt},     {GLSLstd450InverseSqrt, Op::rsqrt},
    {GLSLstd450Exp, Op::exp},       {GLSLstd450Exp2, Op::exp2},
    {GLSLstd450Log, Op::log},       {GLSLstd450Log2, Op::log2},
    {GLSLstd450Pow, Op::pow},       {GLSLstd450Sin, Op::sin},
    {GLSLstd450Cos, Op::cos},       {GLSLstd450Tan, Op::tan},
    {GLSLstd450Atan, Op::atan},     {GLSLstd450Atan2, Op::atan2},
    {GLSLstd450Sinh, Op::sinh},     {GLSLstd450Cosh, Op::cosh},
    {GLSLstd450Tanh, Op::tanh},     {GLSLstd450FindUMsb, Op::highest_bit},
};

/// A vector that formulas can be written with.
struct Term {
    Term operator()(Op op) const { return {graph, graph->apply(op, value)}; }
    Term operator()(Op op, const Term& b) const { return {graph, graph->apply(op, value, b.value)}; }
    Term operator()(Op op, const Term& b, const Term& c) const {
        return {graph, graph->apply(op, value, b.value, c.value)};
    }
    Term operator-(const Term& b) const { return (*this)(Op::subtract, b); }
    Term operator*(const Term& b) const { return (*this)(Op::multiply, b); }
    Term operator[](uint32_t lane) const { return {graph, value[lane]}; }

    Term real(float number) const { return {graph, graph->real(number)}; }
    Term word(uint32_t bits) const { return {graph, graph->constant(bits)}; }
    Term abs() const { return (*this)(Op::bit_and, word(INT32_MAX)); }
    Term dot(const Term& b) const { return {graph, graph->dot(value, b.value)}; }

    Graph* graph;
    Vector value;
};

/// Where each of a word's fields starts.
Term field_shifts(const Term& like, uint32_t fields) {
    Term shifts = like;
    shifts.value.size = fields;
    for (uint32_t i = 0; i < fields; ++i) shifts.value.lanes[i] = like.graph->constant(i * 32 / fields);
    return shifts;
}

/// Numbers from 0 or -1 to 1, as fields of one word.
Term pack(const Term& x, uint32_t count, bool is_signed) {
    const uint32_t mask = (1U << 32 / count) - 1;
    const Term shifts = field_shifts(x, count), least = x.real(is_signed ? -1 : 0);
    const Term scale = x.real(static_cast<float>(mask >> is_signed));
    const Term whole = (x(Op::clamp, least, x.real(1)) * scale)(Op::round)(Op::to_int);
    const Term fields = whole(Op::bit_and, x.word(mask))(Op::shift_left, shifts);
    Term word = fields[0];
    for (uint32_t i = 1; i < count; ++i) word = word(Op::bit_or, fields[i]);
    return word;
}

std::optional<Term> apply_formula(uint32_t function, const Term& x, const Term& y, const Term& z) {
    for (const auto& [name, op] : direct_functions) {
        if (name == function) return x(op, y, z);
    }
    const Term zero = x.real(0), one = x.real(1);
    switch (function) {
    case GLSLstd450FAbs: return x.abs();
    case GLSLstd450FSign: return zero(Op::less, x)(Op::select, one, x(Op::less, zero)(Op::select, x.real(-1), zero));
    case GLSLstd450SSign: return x(Op::int_max, x.word(UINT32_MAX))(Op::int_min, x.word(1));
    case GLSLstd450SClamp: return x(Op::int_max, y)(Op::int_min, z);
    case GLSLstd450UClamp: return x(Op::uint_max, y)(Op::uint_min, z);
    case GLSLstd450Radians: return x * x.real(std::numbers::pi / 180);
    case GLSLstd450Degrees: return x * x.real(180 / std::numbers::pi);
    case GLSLstd450Step: return y(Op::less, x)(Op::select, zero, one);
    case GLSLstd450Ldexp: {
        // In two steps, because the exponent may be more than one float holds.
        const Term whole = y(Op::int_max, x.word(-252))(Op::int_min, x.word(254)),
                   half = whole(Op::shift_signed, x.word(1));
        const auto power = [&](const Term& n) { return n(Op::int_add, x.word(127))(Op::shift_left, x.word(23)); };
        return x * power(half) * power(whole(Op::int_subtract, half));
    }
    case GLSLstd450FaceForward: return z.dot(y)(Op::less, zero)(Op::select, x, x * x.real(-1));
    case GLSLstd450FindILsb: return x(Op::bit_and, zero(Op::int_subtract, x))(Op::highest_bit);
    case GLSLstd450FindSMsb: return x(Op::bit_xor, x(Op::shift_signed, x.word(31)))(Op::highest_bit);
    case GLSLstd450PackUnorm4x8: return pack(x, 4, false);
    case GLSLstd450PackSnorm4x8: return pack(x, 4, true);
    case GLSLstd450PackUnorm2x16: return pack(x, 2, false);
    case GLSLstd450PackSnorm2x16: return pack(x, 2, true);
    case GLSLstd450UnpackHalf2x16: return x(Op::shift_right, field_shifts(x, 2))(Op::from_half);
    default: return {};
    }
}

}  // namespace

void Lowering::execute_glsl(const Instruction& instruction) {
    const Id id = instruction.result;
    const uint32_t function = instruction[1];
    switch (function) {
    case GLSLstd450Modf:
    case GLSLstd450ModfStruct: {
        const Term x{&graph_, vector(instruction[2])}, whole = x(Op::trunc);
        if (function == GLSLstd450Modf) {
            define(id, whole.value);
            store(pointer(instruction[3]), id);
        }
        return define(id, std::array{(x - whole).value, whole.value});
    }
    case GLSLstd450InterpolateAtCentroid:
    case GLSLstd450InterpolateAtSample:
    case GLSLstd450InterpolateAtOffset: refuse("it evaluates an input at a place of its own choice");
    default: break;
    }
    const auto term = [&](uint32_t at) {
        return Term{&graph_, at < instruction.operands.size() ? vector(instruction[at]) : Vector()};
    };
    const bool splits = function == GLSLstd450Frexp;
    const std::optional<Term> result = splits ? std::nullopt : apply_formula(function, term(2), term(3), term(4));
    if (!result) refuse("it uses function {} of GLSL.std.450", function);
    define(id, result->value);
}

}  // namespace planish::interpreter
