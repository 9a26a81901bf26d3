/// How each opcode's words are laid out. The table is made from the grammar in SPIRV-Headers when Planish is built.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <spirv/unified1/spirv.hpp>

namespace planish::spirv {

/// Operands are what follows the type and the result. All are ids but for one run of literals.
struct Form {
    bool known = false, has_type = false, has_result = false;
    uint8_t fewest_operands = 0;
    uint16_t first_literal = 0, literals = 0;
};

extern const std::array<Form, 8192> forms;

/// An opcode that is newer than the headers has the form of OpNop, and is not `known`.
inline const Form& form_of(uint32_t op) {
    return forms[op < forms.size() ? op : forms.size() - 1];
}

/// Gives `visit` a reference to each operand that is an id. It leaves out an entry point's interface and the scopes of
/// a memory access, and takes the cases of a switch to have 32 bits.
template <typename Word, typename Visit>
[[gnu::always_inline]] inline void for_each_id(uint32_t op, std::span<Word> operands, Visit visit) {
    if (op == spv::OpSpecConstantOp) {
        op = operands[0];
        operands = operands.subspan(1);
    }
    const Form& form = form_of(op);
    const size_t count = form.known ? operands.size() : 0;
    for (size_t i = 0; i < std::min<size_t>(form.first_literal, count); ++i) visit(operands[i]);
    const size_t step = op == spv::OpSwitch ? 2 : 1;
    for (size_t i = form.first_literal + form.literals; i < count; i += step) visit(operands[i]);
}

constexpr bool is_among(spv::Op op, spv::Op first, spv::Op last) {
    return op >= first && op <= last;
}

constexpr bool is_access_chain(spv::Op op) {
    return op == spv::OpAccessChain || op == spv::OpInBoundsAccessChain;
}

/// A function begins with these, and other code may follow the last of them.
constexpr bool opens_function(spv::Op op) {
    return op == spv::OpFunction || op == spv::OpFunctionParameter || op == spv::OpLabel || op == spv::OpVariable ||
           op == spv::OpLine || op == spv::OpNoLine;
}

constexpr bool ends_block(spv::Op op) {
    return is_among(op, spv::OpBranch, spv::OpUnreachable) || op == spv::OpTerminateInvocation;
}

}  // namespace planish::spirv
