// SPIR-V's own arithmetic, logic and comparisons.
#include <algorithm>

#include "interpreter/lower/lowering.h"

namespace planish::interpreter {
namespace {

/// An instruction that is one operation, perhaps with its operands swapped or its truth inverted.
struct Direct {
    spv::Op from;
    Op op;
    bool swapped = false, inverted = false;
};

constexpr Direct direct_instructions[] = {
    {spv::OpFMul, Op::multiply},
    {spv::OpFAdd, Op::add},
    {spv::OpFSub, Op::subtract},
    {spv::OpVectorTimesScalar, Op::multiply},
    {spv::OpFDiv, Op::divide},
    {spv::OpIAdd, Op::int_add},
    {spv::OpISub, Op::int_subtract},
    {spv::OpIMul, Op::int_multiply},
    {spv::OpUDiv, Op::uint_divide},
    {spv::OpConvertFToS, Op::to_int},
    {spv::OpConvertFToU, Op::to_uint},
    {spv::OpConvertSToF, Op::from_int},
    {spv::OpConvertUToF, Op::from_uint},
    {spv::OpFOrdLessThan, Op::less},
    {spv::OpFOrdGreaterThan, Op::less, true},
    {spv::OpFOrdLessThanEqual, Op::less_equal},
    {spv::OpFOrdGreaterThanEqual, Op::less_equal, true},
    {spv::OpFOrdEqual, Op::equal},
    {spv::OpFUnordNotEqual, Op::not_equal},
    {spv::OpFUnordLessThan, Op::less_equal, true, true},
    {spv::OpFUnordGreaterThan, Op::less_equal, false, true},
    {spv::OpFUnordLessThanEqual, Op::less, true, true},
    {spv::OpFUnordGreaterThanEqual, Op::less, false, true},
    {spv::OpSLessThan, Op::int_less},
    {spv::OpSGreaterThan, Op::int_less, true},
    {spv::OpSLessThanEqual, Op::int_less, true, true},
    {spv::OpSGreaterThanEqual, Op::int_less, false, true},
    {spv::OpULessThan, Op::uint_less},
    {spv::OpUGreaterThan, Op::uint_less, true},
    {spv::OpULessThanEqual, Op::uint_less, true, true},
    {spv::OpUGreaterThanEqual, Op::uint_less, false, true},
    {spv::OpIEqual, Op::int_equal},
    {spv::OpINotEqual, Op::int_equal, false, true},
    {spv::OpLogicalEqual, Op::int_equal},
    {spv::OpLogicalNotEqual, Op::bit_xor},
    {spv::OpBitwiseAnd, Op::bit_and},
    {spv::OpBitwiseOr, Op::bit_or},
    {spv::OpBitwiseXor, Op::bit_xor},
    {spv::OpShiftLeftLogical, Op::shift_left},
    {spv::OpShiftRightLogical, Op::shift_right},
    {spv::OpShiftRightArithmetic, Op::shift_signed},
    {spv::OpBitCount, Op::count_bits},
    {spv::OpBitReverse, Op::reverse_bits},
    {spv::OpDPdx, Op::ddx},
    {spv::OpDPdy, Op::ddy},
    {spv::OpDPdxCoarse, Op::ddx_coarse},
    {spv::OpDPdyCoarse, Op::ddy_coarse},
    {spv::OpDPdxFine, Op::ddx_fine},
    {spv::OpDPdyFine, Op::ddy_fine},
};

}  // namespace

bool Lowering::execute_arithmetic(const Instruction& instruction) {
    if (!instruction.type || instruction.operands.empty()) return false;
    const std::optional<Vector> result = compute(instruction.op, instruction.operands);
    if (result) define(instruction.result, *result);
    return result.has_value();
}

std::optional<Vector> Lowering::compute(spv::Op op, spirv::Words operands) {
    Graph& g = graph_;
    const auto x = [&] { return vector(operands[0]); };
    const auto y = [&] { return vector(operands[1]); };
    const auto magnitude = [&](const Vector& value) { return g.apply(Op::bit_and, value, g.constant(INT32_MAX)); };
    const auto width = [&](Op across, Op down) {
        const Vector first = magnitude(g.apply(across, x()));
        return g.apply(Op::add, first, magnitude(g.apply(down, x())));
    };
    const auto remainder = [&](const Vector& quotient) {
        return g.apply(Op::int_subtract, x(), g.apply(Op::int_multiply, quotient, y()));
    };
    const auto connect = [&](Value (Graph::*connective)(Value, Value)) {
        Vector result = x();
        g.begin_group();
        for (uint32_t i = 0; i < result.size; ++i) result.lanes[i] = (g.*connective)(result[i], y()[i]);
        return result;
    };
    const auto reduce = [&](Value (Graph::*connective)(Value, Value)) {
        Vector rest = x();
        for (; rest.size > 1; rest.size = (rest.size + 1) / 2) {
            g.begin_group();
            for (uint32_t i = 0; i < rest.size / 2; ++i)
                rest.lanes[i] = (g.*connective)(rest[i], rest[rest.size - 1 - i]);
        }
        return rest;
    };
    // The low `count` bits, which may be all 32.
    const auto field = [&](const Vector& count) {
        const Vector low = g.apply(Op::int_subtract, g.apply(Op::shift_left, fixed::truth, count), fixed::truth);
        return g.apply(Op::select, g.apply(Op::uint_less, count, g.constant(32)), low, g.constant(UINT32_MAX));
    };

    const auto* const direct = std::ranges::find(direct_instructions, op, &Direct::from);
    if (direct != std::end(direct_instructions)) {
        const Vector a = x(), b = facts_of(direct->op).operands > 1 ? y() : Vector();
        const Vector result = direct->swapped ? g.apply(direct->op, b, a) : g.apply(direct->op, a, b);
        return direct->inverted ? g.apply(Op::bit_xor, result, fixed::truth) : result;
    }
    switch (op) {
    case spv::OpDot: return g.dot(x(), y());
    case spv::OpFNegate: return g.apply(Op::multiply, x(), g.real(-1));
    case spv::OpSNegate: return g.apply(Op::int_subtract, fixed::zero, x());
    case spv::OpNot: return g.apply(Op::bit_xor, x(), g.constant(UINT32_MAX));
    case spv::OpLogicalNot: return g.apply(Op::bit_xor, x(), fixed::truth);
    case spv::OpLogicalAnd: return connect(&Graph::both);
    case spv::OpLogicalOr: return connect(&Graph::either);
    case spv::OpAll: return reduce(&Graph::both);
    case spv::OpAny: return reduce(&Graph::either);
    case spv::OpIsNan: return g.apply(Op::not_equal, x(), x());
    case spv::OpIsInf: return g.apply(Op::int_equal, magnitude(x()), g.constant(0x7F800000));
    case spv::OpFOrdNotEqual:
    case spv::OpFUnordEqual: {
        const Vector below = g.apply(Op::less, x(), y());
        const Vector apart = g.apply(Op::bit_or, below, g.apply(Op::less, y(), x()));
        return op == spv::OpFOrdNotEqual ? apart : g.apply(Op::bit_xor, apart, fixed::truth);
    }
    case spv::OpSDiv: return divide_signed(x(), y());
    case spv::OpUMod: return remainder(g.apply(Op::uint_divide, x(), y()));
    case spv::OpSRem: return remainder(divide_signed(x(), y()));
    case spv::OpSMod: {
        const Vector rest = remainder(divide_signed(x(), y()));
        const Vector opposite = g.apply(Op::shift_signed, g.apply(Op::bit_xor, rest, y()), g.constant(31));
        const Vector moved = g.apply(Op::int_add, rest, g.apply(Op::bit_and, opposite, y()));
        return g.apply(Op::select, g.apply(Op::int_equal, rest), rest, moved);
    }
    case spv::OpBitFieldUExtract:
    case spv::OpBitFieldSExtract: {
        const Vector count = vector(operands[2]), mask = field(count);
        const Vector bits = g.apply(Op::bit_and, g.apply(Op::shift_right, x(), y()), mask);
        if (op == spv::OpBitFieldUExtract) return bits;
        const Vector spare = g.apply(Op::int_subtract, g.constant(32), count);
        return g.apply(Op::shift_signed, g.apply(Op::shift_left, bits, spare), spare);
    }
    case spv::OpBitFieldInsert: {
        const Vector offset = vector(operands[2]), mask = g.apply(Op::shift_left, field(vector(operands[3])), offset);
        const Vector changes = g.apply(Op::bit_xor, x(), g.apply(Op::shift_left, y(), offset));
        return g.apply(Op::bit_xor, x(), g.apply(Op::bit_and, changes, mask));
    }
    case spv::OpFwidth: return width(Op::ddx, Op::ddy);
    case spv::OpFwidthCoarse: return width(Op::ddx_coarse, Op::ddy_coarse);
    case spv::OpFwidthFine: return width(Op::ddx_fine, Op::ddy_fine);
    default: return {};
    }
}

Vector Lowering::divide_signed(const Vector& a, const Vector& b) {
    const Vector dividend = graph_.apply(Op::int_abs, a);
    const Vector quotient = graph_.apply(Op::uint_divide, dividend, graph_.apply(Op::int_abs, b));
    const Vector sign = graph_.apply(Op::shift_signed, graph_.apply(Op::bit_xor, a, b), graph_.constant(31));
    return graph_.apply(Op::int_subtract, graph_.apply(Op::bit_xor, quotient, sign), sign);
}

}  // namespace planish::interpreter
