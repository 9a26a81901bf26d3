#include "shader/invariant_position.h"

#include <spirv/unified1/GLSL.std.450.h>

#include <algorithm>
#include <stdexcept>
#include <unordered_map>
#include <unordered_set>

#include "shader/link/module_index.h"

namespace planish::spirv {
namespace {

/// A float, a vector of floats or a matrix. Other types, and other widths than 32 bits, have no parts.
struct FloatShape {
    uint32_t part = 0;  ///< The type of a component or a column.
    uint32_t parts = 0;
};

/// Copies a module, with its arithmetic rewritten. A missing operand or id throws std::out_of_range.
class ArithmeticPinner {
public:
    explicit ArithmeticPinner(const Module& module) : out_{module.version, module.generator, module.bound, {}} {
        out_.instructions.reserve(2 * module.instructions.size());
        for (const Instruction& one : module.instructions) {
            if (one.op == spv::OpMemoryModel && !glsl_) import_glsl();
            note(one);
            if (const uint32_t value = expand(one)) {
                out_.instructions.push_back({spv::OpCopyObject, {one.operands[0], one.operands[1], value}});
            } else {
                out_.instructions.push_back(one);
            }
        }
        annotate(out_, decorations_);
    }

    const Module& result() const { return out_; }

private:
    void import_glsl() {
        glsl_ = out_.bound++;
        out_.instructions.push_back({spv::OpExtInstImport, {glsl_, 0x4C534C47, 0x6474732E, 0x3035342E, 0}});
    }

    void note(const Instruction& one) {
        const auto& [op, operands] = one;
        bool has_result = false, has_type = false;
        spv::HasResultAndType(op, &has_result, &has_type);
        if (has_type) types_[operands.at(1)] = operands[0];

        if (op == spv::OpExtInstImport && one.string_at(1) == "GLSL.std.450") glsl_ = operands[0];
        if (op == spv::OpTypeFloat && operands.at(1) == 32) shapes_[operands[0]] = {operands[0], 1};
        if ((op == spv::OpTypeVector || op == spv::OpTypeMatrix) && shapes_.contains(operands.at(1)))
            shapes_[operands[0]] = {operands[1], std::clamp(operands.at(2), 2U, 4U)};
        if (op == spv::OpDecorate && operands.at(1) == spv::DecorationNoContraction) precise_.insert(operands[0]);
        if ((op != spv::OpDecorate && op != spv::OpMemberDecorate) || operands.size() < 2) return;

        const size_t target = op == spv::OpDecorate ? 1 : 2;
        Instruction invariant{op, {operands.begin(), operands.begin() + static_cast<ptrdiff_t>(target)}};
        invariant.operands.push_back(spv::DecorationInvariant);
        if (operands == invariant.operands) {
            std::erase_if(decorations_, [&](const Instruction& added) { return added.operands == one.operands; });
            invariant_.insert(operands[0]);
        } else if (operands.at(target) == spv::DecorationBuiltIn && operands.at(target + 1) == spv::BuiltInPosition &&
                   !invariant_.contains(operands[0])) {
            decorations_.push_back(std::move(invariant));
        }
    }

    /// Writes an instruction's value anew, or returns zero to have it copied.
    uint32_t expand(const Instruction& one) {
        const std::vector<uint32_t>& operands = one.operands;
        if (operands.size() < 4 || !shapes_.contains(operands[0])) return 0;
        const uint32_t type = operands[0], id = operands[1], a = operands[2], b = operands[3];
        fuses_ = !precise_.contains(id);
        switch (one.op) {
        case spv::OpFAdd:
            for (const auto& [product, addend] : {std::pair(b, a), std::pair(a, b)}) {
                if (const auto factors = products_.find(product); fuses_ && factors != products_.end())
                    return multiply_add(factors->second.first, factors->second.second, addend);
            }
            return keep_apart(id), 0;
        case spv::OpFMul:
            if (fuses_) products_[id] = {a, b};
            return keep_apart(id), 0;
        case spv::OpFSub:
        case spv::OpFRem:
        case spv::OpFDiv: return keep_apart(id), 0;
        case spv::OpVectorTimesScalar: {
            const uint32_t scale = splat(type, b);
            if (fuses_) products_[id] = {a, scale};
            return arithmetic(spv::OpFMul, a, scale);
        }
        case spv::OpFMod: {
            const uint32_t whole = function(GLSLstd450Floor, {arithmetic(spv::OpFDiv, a, b)});
            return arithmetic(spv::OpFSub, a, arithmetic(spv::OpFMul, b, whole));
        }
        case spv::OpDot: return dot(a, b);
        case spv::OpMatrixTimesVector: return transform(a, b);
        case spv::OpMatrixTimesScalar: return build(type, [&](uint32_t i) { return scaled(part(a, i), b); });
        case spv::OpVectorTimesMatrix: return build(type, [&](uint32_t i) { return dot(a, part(b, i)); });
        case spv::OpMatrixTimesMatrix: return build(type, [&](uint32_t i) { return transform(a, part(b, i)); });
        case spv::OpOuterProduct: return build(type, [&](uint32_t i) { return scaled(a, part(b, i)); });
        case spv::OpExtInst: return a == glsl_ ? expand_function(one) : 0;
        default: return 0;
        }
    }

    uint32_t expand_function(const Instruction& call) {
        const auto argument = [&](size_t i) { return call.operands.at(4 + i); };
        const uint32_t a = argument(0);
        switch (call.operands[3]) {
        case GLSLstd450Length: return length(a);
        case GLSLstd450Distance: return length(arithmetic(spv::OpFSub, a, argument(1)));
        case GLSLstd450Normalize: return scaled(a, function(GLSLstd450InverseSqrt, {dot(a, a)}));
        case GLSLstd450FMix: {
            // x - x * t + y * t, which is exact at both ends.
            const uint32_t t = argument(2);
            return multiply_add(argument(1), t, multiply_add(emit(spv::OpFNegate, types_.at(a), {a}), t, a));
        }
        case GLSLstd450Cross: {
            const auto turned = [&](uint32_t vector, uint32_t by) {
                return emit(spv::OpVectorShuffle, types_.at(a), {vector, vector, by, (by + 1) % 3, (by + 2) % 3});
            };
            const auto term = [&](uint32_t by) {
                const uint32_t left = turned(a, by);
                return arithmetic(spv::OpFMul, left, turned(argument(1), 3 - by));
            };
            const uint32_t first = term(1);
            return arithmetic(spv::OpFSub, first, term(2));
        }
        case GLSLstd450Reflect: {
            const uint32_t along = dot(argument(1), a);
            return arithmetic(spv::OpFSub, a, scaled(argument(1), arithmetic(spv::OpFAdd, along, along)));
        }
        // NVIDIA's compiler would merge the constant inside exp() or degrees() with one in its argument.
        default: return keep_apart(call.operands[1]), 0;
        }
    }

    uint32_t emit(spv::Op op, uint32_t type, std::vector<uint32_t> operands) {
        operands.insert(operands.begin(), {type, out_.bound});
        out_.instructions.push_back({op, std::move(operands)});
        types_[out_.bound] = type;
        return out_.bound++;
    }

    uint32_t keep_apart(uint32_t id) {
        if (!precise_.contains(id)) decorations_.push_back({spv::OpDecorate, {id, spv::DecorationNoContraction}});
        return id;
    }

    uint32_t arithmetic(spv::Op op, uint32_t a, uint32_t b) { return keep_apart(emit(op, types_.at(a), {a, b})); }

    uint32_t function(GLSLstd450 code, std::vector<uint32_t> arguments) {
        const uint32_t type = types_.at(arguments[0]);
        arguments.insert(arguments.begin(), {glsl_, code});
        return emit(spv::OpExtInst, type, std::move(arguments));
    }

    uint32_t multiply_add(uint32_t a, uint32_t b, uint32_t c) {
        if (fuses_) return keep_apart(function(GLSLstd450Fma, {a, b, c}));
        return arithmetic(spv::OpFAdd, arithmetic(spv::OpFMul, a, b), c);
    }

    const FloatShape& shape_of(uint32_t value) const { return shapes_.at(types_.at(value)); }

    uint32_t part(uint32_t value, uint32_t index) {
        const FloatShape& shape = shape_of(value);
        return shape.parts == 1 ? value : emit(spv::OpCompositeExtract, shape.part, {value, index});
    }

    template <typename Part>
    uint32_t build(uint32_t type, Part make_part) {
        std::vector<uint32_t> parts(shapes_.at(type).parts);
        for (uint32_t i = 0; i < parts.size(); ++i) parts[i] = make_part(i);
        return parts.size() == 1 ? parts[0] : emit(spv::OpCompositeConstruct, type, std::move(parts));
    }

    uint32_t splat(uint32_t type, uint32_t scalar) {
        return build(type, [&](uint32_t) { return scalar; });
    }
    uint32_t scaled(uint32_t vector, uint32_t scalar) {
        return arithmetic(spv::OpFMul, vector, splat(types_.at(vector), scalar));
    }

    /// The parts of `parts`, each times a component of `weights`, summed from the first to the last. So a row vector
    /// times a matrix rounds as the transposed matrix times a column vector does.
    uint32_t transform(uint32_t parts, uint32_t weights) {
        uint32_t sum = 0;
        for (uint32_t i = 0; i < shape_of(parts).parts; ++i) {
            const uint32_t term = part(parts, i), weight = splat(types_.at(term), part(weights, i));
            sum = sum ? multiply_add(term, weight, sum) : arithmetic(spv::OpFMul, term, weight);
        }
        return sum;
    }
    uint32_t dot(uint32_t a, uint32_t b) { return transform(a, b); }
    uint32_t length(uint32_t vector) {
        return shape_of(vector).parts == 1 ? function(GLSLstd450FAbs, {vector})
                                           : function(GLSLstd450Sqrt, {dot(vector, vector)});
    }

    Module out_;
    std::vector<Instruction> decorations_;
    uint32_t glsl_ = 0;
    bool fuses_ = true;  ///< The instruction in hand is not `precise`.
    std::unordered_map<uint32_t, uint32_t> types_;
    std::unordered_map<uint32_t, FloatShape> shapes_;
    std::unordered_map<uint32_t, std::pair<uint32_t, uint32_t>> products_;
    std::unordered_set<uint32_t> precise_, invariant_;
};

}  // namespace

void make_position_invariant(std::vector<uint32_t>& spirv) {
    const std::optional<Module> module = decode(spirv);
    if (!module || spirv[0] != spv::MagicNumber) return;
    try {
        spirv = encode(ArithmeticPinner(*module).result());
    } catch (const std::out_of_range&) {
        return;
    }
}

}  // namespace planish::spirv
