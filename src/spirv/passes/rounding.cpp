#include "spirv/passes/rounding.h"

#include <spirv/unified1/GLSL.std.450.h>

#include <bit>
#include <map>
#include <set>
#include <utility>

#include "spirv/builder.h"

namespace planish::spirv {
namespace {

class RoundingFixer {
public:
    RoundingFixer(const Module& module, Runner runner) : runner_(runner), builder_(module), ids_(module.bound) {
        note(builder_.glsl_set(), 0);
        for (const Instruction one : module.globals) note_global(one);
        note_annotations(module);
        for (const Instruction one : module.code) rewrite(one);
    }

    Module take() {
        for (const Id id : kept_apart_) builder_.decorate(id, spv::DecorationNoContraction);
        return ids_.size() <= max_bound ? builder_.take() : throw Malformed();
    }

private:
    struct Facts {
        Id type = 0;
        /// Of a float, a vector of floats or a matrix: the type of a component or a column, and how many there are.
        /// Other types, and other widths than 32 bits, have none.
        Id part = 0;
        uint8_t parts = 0;
        bool precise = false;
        bool constant = false;
        bool sum = false;             ///< It comes straight from an addition, so it needs no fence.
        bool splits = false;          ///< It is the whole part of a number, or what is left over.
        std::array<Id, 2> factors{};  ///< Of a product that may be fused. The second may be a scalar.
    };

    Facts& facts(Id id) { return id < ids_.size() ? ids_[id] : throw Malformed(); }
    Id type_of(Id value) { return facts(value).type; }
    const Facts& shape_of(Id value) { return facts(type_of(value)); }

    void note_global(const Instruction& one) {
        Facts& own = facts(one.result);
        own.type = one.type;
        own.constant = one.op == spv::OpConstant || one.op == spv::OpSpecConstant || one.op == spv::OpConstantComposite;
        if (one.op == spv::OpTypeFloat && one[0] == 32) {
            float_ = one.result;
            own = {.part = float_, .parts = 1};
        }
        if ((one.op == spv::OpTypeVector || one.op == spv::OpTypeMatrix) && facts(one[0]).parts)
            own = {.part = one[0], .parts = std::clamp<uint8_t>(one[1], 2, 4)};
    }

    void note_annotations(const Module& module) {
        constexpr uint32_t no_member = ~0U;
        std::vector<std::pair<Id, uint32_t>> positions;
        std::set<std::pair<Id, uint32_t>> invariants;
        for (const Instruction one : module.annotations) {
            if (one.op != spv::OpDecorate && one.op != spv::OpMemberDecorate) continue;
            const uint32_t member = one.op == spv::OpDecorate ? no_member : one[1];
            const Words decoration = one.operands.from(one.op == spv::OpDecorate ? 1 : 2);
            facts(one[0]).precise |= decoration[0] == spv::DecorationNoContraction;
            if (decoration[0] == spv::DecorationInvariant) invariants.emplace(one[0], member);
            if (decoration[0] == spv::DecorationBuiltIn && decoration[1] == spv::BuiltInPosition)
                positions.emplace_back(one[0], member);
        }
        for (const auto& [id, member] : positions) {
            if (invariants.contains({id, member})) continue;
            if (member == no_member) builder_.decorate(id, spv::DecorationInvariant);
            if (member != no_member) builder_.decorate(id, member, spv::DecorationInvariant);
        }
    }

    void rewrite(const Instruction& one) {
        facts(one.result).type = one.type;
        const Id value = one.operands.size() > 1 && facts(one.type).parts ? expand(one) : 0;
        if (!value) return builder_.add(one);
        builder_.rename_last(one.result);
        if (!ids_[value].precise) return;
        kept_apart_.pop_back();
        keep_apart(one.result);
    }

    /// Writes an instruction's value anew, or returns zero to have it copied.
    Id expand(const Instruction& one) {
        const spv::Op op = one.op;
        const Id type = one.type, id = one.result, a = one[0], b = one[1];
        fuses_ = !ids_[id].precise;
        switch (op) {
        case spv::OpFSub:
            // The two parts of a product, as modf() gives them, must be those of one rounded number.
            fuses_ &= !facts(a).splits && !facts(b).splits;
            [[fallthrough]];
        case spv::OpFAdd:
            ids_[id].sum = true;
            if (const auto [x, y] = facts(b).factors; fuses_ && x)
                return multiply_add(op == spv::OpFSub ? negated(x) : x, y, a);
            if (const auto [x, y] = facts(a).factors; fuses_ && x)
                return multiply_add(x, y, op == spv::OpFSub ? negated(b) : b);
            return keep_as_it_is(id);
        case spv::OpFMul:
        case spv::OpVectorTimesScalar:
            if (fuses_) ids_[id].factors = {a, b};
            return keep_as_it_is(id);
        case spv::OpFDiv: return quotient(a, b);
        case spv::OpFRem:
        case spv::OpFMod: {
            ids_[id].splits = true;
            const Id times = function(op == spv::OpFRem ? GLSLstd450Trunc : GLSLstd450Floor, {quotient(a, b)});
            return difference(a, product(b, times));
        }
        case spv::OpDot: return dot(a, b);
        case spv::OpMatrixTimesVector: return transform(a, b);
        case spv::OpMatrixTimesScalar: return build(type, [&](uint32_t i) { return product(part(a, i), b); });
        case spv::OpVectorTimesMatrix: return build(type, [&](uint32_t i) { return transform(a, part(b, i)); });
        case spv::OpMatrixTimesMatrix: return build(type, [&](uint32_t i) { return transform(a, part(b, i)); });
        case spv::OpOuterProduct: return build(type, [&](uint32_t i) { return product(a, part(b, i)); });
        case spv::OpExtInst: return a == builder_.glsl_set() ? expand_function(type, id, b, one.operands.from(2)) : 0;
        default: return 0;
        }
    }

    Id expand_function(Id type, Id id, uint32_t code, Words arguments) {
        const Id a = arguments[0];
        switch (code) {
        case GLSLstd450Sqrt:
        case GLSLstd450InverseSqrt: return function(static_cast<GLSLstd450>(code), {fenced(a)});
        case GLSLstd450Pow: return function(GLSLstd450Pow, {fenced(a), arguments[1]});
        case GLSLstd450Length: return length(a);
        case GLSLstd450Distance: return length(difference(a, arguments[1]));
        case GLSLstd450Normalize: return product(a, function(GLSLstd450InverseSqrt, {dot(a, a)}));
        case GLSLstd450FMix: {
            // x * (1 - t) + y * t, which is exact at both ends.
            const Id t = arguments[2], rest = difference(widened(number(1), t), t);
            return multiply_add(arguments[1], t, product(a, rest));
        }
        case GLSLstd450SmoothStep: {
            const Id along = difference(arguments[2], a), ratio = quotient(along, difference(arguments[1], a));
            const Id zero = widened(number(0), a), one = widened(number(1), a);
            const Id t = function(GLSLstd450NClamp, {ratio, zero, one}), square = product(t, t);
            const Id three = widened(number(3), a);
            return product(square, multiply_add(t, number(-2), three));
        }
        case GLSLstd450Cross: {
            const auto turned = [&](Id vector, uint32_t by) {
                return emit(spv::OpVectorShuffle, type_of(a), {{vector, vector, by, (by + 1) % 3, (by + 2) % 3}});
            };
            const auto term = [&](uint32_t by) {
                const Id left = turned(a, by);
                return product(left, turned(arguments[1], 3 - by));
            };
            const Id first = term(1);
            return difference(first, term(2));
        }
        case GLSLstd450Reflect: {
            const Id along = dot(arguments[1], a);
            return multiply_add(arguments[1], product(along, number(-2)), a);
        }
        case GLSLstd450Refract: return refracted(a, arguments[1], arguments[2]);
        case GLSLstd450Determinant: return cofactor_expansion(a, 0, 0);
        case GLSLstd450MatrixInverse: return inverse(a);
        case GLSLstd450Asin:
        case GLSLstd450Acos:
        case GLSLstd450Asinh:
        case GLSLstd450Acosh:
        case GLSLstd450Atanh: return arc(code, a);
        case GLSLstd450UnpackUnorm4x8:
        case GLSLstd450UnpackUnorm2x16: return unpacked(type, a, false);
        case GLSLstd450UnpackSnorm4x8:
        case GLSLstd450UnpackSnorm2x16: return unpacked(type, a, true);
        case GLSLstd450Round:
        case GLSLstd450RoundEven:
        case GLSLstd450Trunc:
        case GLSLstd450Floor:
        case GLSLstd450Ceil:
        case GLSLstd450Fract: ids_[id].splits = true; [[fallthrough]];
        // NVIDIA's compiler would merge the constant inside degrees() with one in its argument.
        default: return keep_as_it_is(id);
        }
    }

    /// By the formulas from which Vulkan's specification derives their precision.
    Id arc(uint32_t code, Id x) {
        const Id one = widened(number(1), x);
        const auto root = [&](Id factor, Id term) { return function(GLSLstd450Sqrt, {multiply_add(factor, x, term)}); };
        const auto log_of_sum = [&](Id a, Id b) { return function(GLSLstd450Log, {arithmetic(spv::OpFAdd, a, b)}); };
        switch (code) {
        case GLSLstd450Asin: return function(GLSLstd450Atan2, {x, root(negated(x), one)});
        case GLSLstd450Acos: return function(GLSLstd450Atan2, {root(negated(x), one), x});
        case GLSLstd450Acosh: return log_of_sum(x, root(x, negated(one)));
        case GLSLstd450Asinh: {
            const Id size = function(GLSLstd450FAbs, {x}), sign = function(GLSLstd450FSign, {x});
            return product(sign, log_of_sum(size, root(x, one)));
        }
        default: {
            const Id above = arithmetic(spv::OpFAdd, one, x), below = difference(one, x);
            const Id logarithm = function(GLSLstd450Log, {arithmetic(spv::OpFDiv, above, below)});
            return product(logarithm, number(0.5F));
        }
        }
    }

    Id refracted(Id incident, Id normal, Id eta) {
        const Id zero = number(0), one = number(1), cosine = dot(normal, incident);
        const Id sine_squared = multiply_add(negated(cosine), cosine, one);
        const Id k = multiply_add(negated(product(eta, eta)), sine_squared, one);
        const Id root = function(GLSLstd450Sqrt, {function(GLSLstd450NMax, {k, zero})});
        const Id along = negated(multiply_add(eta, cosine, root));
        const Id ray = multiply_add(normal, along, product(incident, eta));
        return product(ray, function(GLSLstd450Step, {zero, k}));
    }

    /// The determinant of what is left of a matrix when the columns and the rows in two masks are struck out.
    Id cofactor_expansion(Id matrix, uint32_t struck_columns, uint32_t struck_rows) {
        const uint32_t size = shape_of(matrix).parts, column = std::countr_one(struck_columns);
        const Id elements = part(matrix, column);
        Id sum = 0;
        for (uint32_t row = 0, terms = 0; row < size; ++row) {
            if (struck_rows >> row & 1) continue;
            const Id element = part(elements, row);
            if (std::popcount(struck_rows) + 1U == size) return element;
            const Id rest = cofactor_expansion(matrix, struck_columns | 1 << column, struck_rows | 1 << row);
            sum = terms ? multiply_add(terms % 2 ? negated(element) : element, rest, sum) : product(element, rest);
            ++terms;
        }
        return sum;
    }

    Id inverse(Id matrix) {
        const Id determinant = cofactor_expansion(matrix, 0, 0), scale = quotient(number(1), determinant);
        return build(type_of(matrix), [&](uint32_t column) {
            const Id cofactors = build(shape_of(matrix).part, [&](uint32_t row) {
                const Id rest = cofactor_expansion(matrix, 1 << row, 1 << column);
                return (row + column) % 2 ? negated(rest) : rest;
            });
            return product(cofactors, scale);
        });
    }

    /// The fields of a word, as numbers from 0 or -1 to 1.
    Id unpacked(Id type, Id word, bool is_signed) {
        const uint32_t bits = 32 / std::max<uint32_t>(facts(type).parts, 2);
        const Id fields = build(type, [&](uint32_t i) {
            const Id top = emit(spv::OpShiftLeftLogical, type_of(word), {word, builder_.integer(32 - bits * (i + 1))});
            const spv::Op shift = is_signed ? spv::OpShiftRightArithmetic : spv::OpShiftRightLogical;
            const Id field = emit(shift, type_of(word), {top, builder_.integer(32 - bits)});
            return emit(spv::OpConvertSToF, float_, {field});
        });
        // The largest field still gives exactly 1. As a quotient, NVIDIA's last bit differs from the interpreter's.
        const Id ratio = product(fields, number(1 / static_cast<float>((1U << (bits - is_signed)) - 1)));
        return is_signed ? function(GLSLstd450NMax, {ratio, widened(number(-1), ratio)}) : ratio;
    }

    Id note(Id id, Id type) {
        if (id < ids_.size()) return id;
        ids_.resize(id);
        ids_.push_back({type});
        return id;
    }

    Id emit(spv::Op op, Id type, Words operands) { return note(builder_.op(op, type, operands), type); }

    Id keep_apart(Id id) {
        if (!std::exchange(ids_[id].precise, true)) kept_apart_.push_back(id);
        return id;
    }

    Id keep_as_it_is(Id id) {
        keep_apart(id);
        return 0;
    }

    /// It is declared even if the module has it. Bundles find their MSL by the words that this pass gives.
    Id number(float value) {
        Id& id = numbers_[value];
        if (!id) id = note(builder_.declare(spv::OpConstant, float_, {std::bit_cast<uint32_t>(value)}), float_);
        return id;
    }

    Id arithmetic(spv::Op op, Id a, Id b) { return keep_apart(emit(op, type_of(a), {a, b})); }
    Id difference(Id a, Id b) { return arithmetic(spv::OpFSub, a, b); }
    Id product(Id a, Id b) {
        return arithmetic(type_of(a) == type_of(b) ? spv::OpFMul : spv::OpVectorTimesScalar, a, b);
    }
    Id negated(Id value) { return emit(spv::OpFNegate, type_of(value), {value}); }

    Id function(GLSLstd450 code, Words arguments) {
        const Id type = type_of(arguments[0]);
        return keep_apart(note(builder_.glsl(code, type, arguments), type));
    }

    Id multiply_add(Id a, Id b, Id c) {
        return fuses_ ? function(GLSLstd450Fma, {a, widened(b, a), c}) : arithmetic(spv::OpFAdd, product(a, b), c);
    }

    /// NVIDIA's compiler turns 1 / sqrt(x) into rsqrt(x), and likewise for reciprocals and exponentials, whatever they
    /// are decorated with. An operation in between stops that. Adding a fraction of the value that is too small to
    /// count changes no bit of it, whereas adding zero would take the sign from -0.
    Id fenced(Id value) {
        if (runner_ == Runner::interpreter || facts(value).sum || ids_[value].constant) return value;
        return function(GLSLstd450Fma, {value, widened(number(0x1p-30F), value), value});
    }

    /// A division by a constant would merge with one before it.
    Id quotient(Id a, Id b) {
        return facts(b).constant ? arithmetic(spv::OpFDiv, fenced(a), b) : arithmetic(spv::OpFDiv, a, fenced(b));
    }

    Id part(Id value, uint32_t index) {
        return shape_of(value).parts == 1 ? value : emit(spv::OpCompositeExtract, shape_of(value).part, {value, index});
    }

    template <typename Part>
    Id build(Id type, Part make_part) {
        std::array<Id, 4> parts{};
        const uint32_t count = facts(type).parts;
        for (uint32_t i = 0; i < count; ++i) parts[i] = make_part(i);
        return emit(spv::OpCompositeConstruct, type, Words(parts.data(), count));
    }

    /// A scalar repeated to the size of `like`, or a value that has that size already.
    Id widened(Id value, Id like) {
        return type_of(value) == type_of(like) ? value : build(type_of(like), [&](uint32_t) { return value; });
    }

    /// The parts of `parts`, each times a component of `weights`, summed from the first to the last. So a row vector
    /// times a matrix rounds as the transposed matrix times a column vector does.
    Id transform(Id parts, Id weights) {
        Id sum = 0;
        for (uint32_t i = 0; i < shape_of(parts).parts; ++i) {
            const Id term = part(parts, i), weight = part(weights, i);
            sum = sum ? multiply_add(term, weight, sum) : product(term, weight);
        }
        return sum;
    }

    Id dot(Id a, Id b) {
        const bool kept = runner_ == Runner::interpreter && fuses_ && shape_of(a).parts > 1;
        return kept ? emit(spv::OpDot, float_, {a, b}) : transform(a, b);
    }

    Id length(Id vector) {
        return shape_of(vector).parts == 1 ? function(GLSLstd450FAbs, {vector})
                                           : function(GLSLstd450Sqrt, {dot(vector, vector)});
    }

    const Runner runner_;
    Builder builder_;
    std::vector<Facts> ids_;
    std::vector<Id> kept_apart_;
    std::map<float, Id> numbers_;
    Id float_ = 0;
    bool fuses_ = true;  ///< The instruction in hand is not `precise`.
};

}  // namespace

Module fix_rounding(const Module& module, Runner runner) {
    return RoundingFixer(module, runner).take();
}

}  // namespace planish::spirv
