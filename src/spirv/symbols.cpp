#include "spirv/symbols.h"

#include <spirv/unified1/GLSL.std.450.h>

namespace planish::spirv {
namespace {

/// Enough for a few hundred vertices. It takes some milliseconds.
constexpr size_t most_symbolic_steps = 100'000;

std::optional<uint32_t> fold_integers(const Instruction& one, uint32_t a, uint32_t b) {
    const auto x = static_cast<int32_t>(a), y = static_cast<int32_t>(b);
    const bool divides_plainly = x >= 0 && y > 0;
    switch (one.op) {
    case spv::OpBitcast: return a;
    case spv::OpSNegate: return 0 - a;
    case spv::OpIAdd: return a + b;
    case spv::OpISub: return a - b;
    case spv::OpIMul: return a * b;
    case spv::OpUDiv:
    case spv::OpSDiv: return divides_plainly ? std::optional(a / b) : std::nullopt;
    case spv::OpUMod:
    case spv::OpSRem:
    case spv::OpSMod: return divides_plainly ? std::optional(a % b) : std::nullopt;
    case spv::OpShiftLeftLogical: return b < 32 ? std::optional(a << b) : std::nullopt;
    case spv::OpShiftRightLogical: return b < 32 ? std::optional(a >> b) : std::nullopt;
    case spv::OpShiftRightArithmetic: return b < 32 ? std::optional<uint32_t>(x >> b) : std::nullopt;
    case spv::OpLogicalAnd:
    case spv::OpBitwiseAnd: return a & b;
    case spv::OpLogicalOr:
    case spv::OpBitwiseOr: return a | b;
    case spv::OpBitwiseXor: return a ^ b;
    case spv::OpLogicalNot: return !a;
    case spv::OpIEqual: return a == b;
    case spv::OpINotEqual: return a != b;
    case spv::OpULessThan: return a < b;
    case spv::OpULessThanEqual: return a <= b;
    case spv::OpUGreaterThan: return a > b;
    case spv::OpUGreaterThanEqual: return a >= b;
    case spv::OpSLessThan: return x < y;
    case spv::OpSLessThanEqual: return x <= y;
    case spv::OpSGreaterThan: return x > y;
    case spv::OpSGreaterThanEqual: return x >= y;
    // The emitter bounds an array's index so.
    case spv::OpExtInst: return one[1] == GLSLstd450UMin ? std::optional(std::min(a, b)) : std::nullopt;
    default: return {};
    }
}

}  // namespace

void Symbols::spend(size_t steps) {
    steps_ += steps;
    if (steps_ > most_symbolic_steps) throw Malformed();
}

Symbol Symbols::derive(std::vector<uint32_t> key, std::span<const Symbol> operands) {
    spend(1 + operands.size());
    Symbol made;
    for (const Symbol& operand : operands) {
        key.push_back(operand.formula);
        made.vertices |= operand.vertices;
        made.is_computed |= operand.is_computed;
    }
    made.formula = formulas_.try_emplace(std::move(key), ++last_formula_).first->second;
    return made;
}

Symbol Symbols::number(uint32_t value) {
    Symbol made = derive({spv::OpConstant, value}, {});
    made.number = value;
    return made;
}

Symbol Symbols::named(Id id) {
    return derive({spv::OpVariable, id}, {});
}

Symbol Symbols::unknown() {
    return {.formula = ++last_formula_, .vertices = UINT8_MAX, .is_computed = true};
}

Symbol Symbols::compose(std::vector<Symbol> parts) {
    Symbol made = derive({spv::OpCompositeConstruct}, parts);
    made.parts = std::make_shared<const std::vector<Symbol>>(std::move(parts));
    return made;
}

Symbol Symbols::extract(Symbol whole, std::span<const Symbol> path) {
    for (const Symbol& step : path) {
        const bool is_known = whole.parts && step.number && *step.number < whole.parts->size();
        // Which vertex an unknown index picks is lost if only the formulas are compared.
        const bool picks_vertex = whole.parts && whole.vertices;
        whole = is_known       ? Symbol((*whole.parts)[*step.number])
                : picks_vertex ? unknown()
                               : derive({spv::OpCompositeExtract}, std::array{whole, step});
    }
    return whole;
}

Symbol Symbols::insert(const Symbol& whole, Id type, std::span<const Symbol> path, const Symbol& part) {
    if (path.empty()) return part;
    const Instruction shape = index_[type];
    const bool is_struct = shape.op == spv::OpTypeStruct;
    const size_t count = is_struct                      ? shape.operands.size()
                         : shape.op == spv::OpTypeArray ? index_.length(type)
                                                        : shape[1];
    if (!path[0].number || *path[0].number >= count) return unknown();
    spend(count);
    std::vector<Symbol> parts(count);
    for (uint32_t i = 0; i < count; ++i) parts[i] = extract(whole, std::array{number(i)});
    const uint32_t at = *path[0].number;
    parts[at] = insert(parts[at], shape[is_struct ? at : 0], path.subspan(1), part);
    return compose(std::move(parts));
}

Symbol Symbols::apply(const Instruction& one, std::span<const Symbol> operands) {
    if (one.op == spv::OpExtInst) operands = operands.subspan(1);  // The set of instructions.
    if (operands.empty()) return unknown();
    const Instruction type = index_[one.type];
    if (one.op == spv::OpCopyObject) return operands[0];
    if (one.op == spv::OpSelect && operands[0].number) return operands[*operands[0].number ? 1 : 2];
    // A vector may be made of vectors.
    if (one.op == spv::OpCompositeConstruct && (type.op != spv::OpTypeVector || operands.size() == type[1]))
        return compose({operands.begin(), operands.end()});

    const bool is_countable = type.op == spv::OpTypeBool || (type.op == spv::OpTypeInt && type[0] == 32);
    if (is_countable && operands.front().number && operands.back().number) {
        if (const auto folded = fold_integers(one, *operands.front().number, *operands.back().number))
            return number(*folded);
    }

    // The key has the literals, with zeros for the ids.
    std::vector<uint32_t> key(one.operands.begin(), one.operands.end());
    for_each_id(one.op, std::span(key), [](Id& id) { id = 0; });
    key.insert(key.begin(), {one.op, one.type});
    Symbol made = derive(std::move(key), operands);
    made.is_computed |=
        one.op != spv::OpBitcast && one.op != spv::OpVectorShuffle && one.op != spv::OpCompositeConstruct;
    return made;
}

}  // namespace planish::spirv
