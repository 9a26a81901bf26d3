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
        case spv::OpFRem: ids_[id].splits = true; return keep_as_it_is(id);
        case spv::OpFMod:
            ids_[id].splits = true;
            return difference(a, product(b, function(GLSLstd450Floor, {quotient(a, b)})));
        case spv::OpDot: return dot(a, b);
        case spv::OpMatrixTimesVector: return transform(a, b);
        case spv::OpMatrixTimesScalar: return build(type, [&](uint32_t i) { return product(part(a, i), b); });
        case spv::OpVectorTimesMatrix: return build(type, [&](uint32_t i) { return transform(a, part(b, i)); });
        case spv::OpMatrixTimesMatrix: return build(type, [&](uint32_t i) { return transform(a, part(b, i)); });
        case spv::OpOuterProduct: return build(type, [&](uint32_t i) { return product(a, part(b, i)); });
        case spv::OpExtInst: return a == builder_.glsl_set() ? expand_function(id, b, one.operands.from(2)) : 0;
        default: return 0;
        }
    }

    Id expand_function(Id id, uint32_t code, Words arguments) {
        const Id a = arguments[0];
        switch (code) {
        case GLSLstd450Sqrt:
        case GLSLstd450InverseSqrt: return function(static_cast<GLSLstd450>(code), {fenced(a)});
        case GLSLstd450Pow: return function(GLSLstd450Pow, {fenced(a), arguments[1]});
        case GLSLstd450Length: return length(a);
        case GLSLstd450Distance: return length(difference(a, arguments[1]));
        case GLSLstd450Normalize: return product(a, function(GLSLstd450InverseSqrt, {dot(a, a)}));
        case GLSLstd450FMix: {
            // x - x * t + y * t, which is exact at both ends.
            const Id t = arguments[2];
            return multiply_add(arguments[1], t, multiply_add(negated(a), t, a));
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

    Id note(Id id, Id type) {
        if (id == ids_.size()) ids_.push_back({type});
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
