#include "shader/import/instructions.h"

namespace planish::spirv {

std::string ListedInstruction::string_at(size_t index) const {
    std::string text;
    for (size_t byte = index * 4; byte < operands.size() * 4; ++byte) {
        const auto c = static_cast<char>(operands[byte / 4] >> (byte % 4 * 8));
        if (c == 0) break;
        text += c;
    }
    return text;
}

uint32_t ListedInstruction::result() const {
    bool has_result = false;
    bool has_type = false;
    spv::HasResultAndType(op, &has_result, &has_type);
    const size_t index = has_type ? 1 : 0;
    return has_result && index < operands.size() ? operands[index] : 0;
}

std::pair<size_t, size_t> pointer_operands(spv::Op op, size_t count) {
    switch (op) {
    case spv::OpStore:
    case spv::OpCopyMemory: return {0, 2};
    case spv::OpLoad:
    case spv::OpAccessChain:
    case spv::OpInBoundsAccessChain:
    case spv::OpPtrAccessChain:
    case spv::OpCopyObject:
    case spv::OpImageTexelPointer:
    case spv::OpArrayLength: return {2, 3};
    case spv::OpFunctionCall:
    case spv::OpSelect:
    case spv::OpPhi: return {2, count};
    case spv::OpExtInst: return {4, count};
    default: return {0, 0};
    }
}

std::optional<ListedModule> decode(std::span<const uint32_t> words) {
    constexpr size_t header_words = 5;
    if (words.size() < header_words) return {};
    ListedModule module{.version = words[1], .generator = words[2], .bound = words[3]};
    module.instructions.reserve(words.size() / 4);
    for (words = words.subspan(header_words); !words.empty();) {
        const size_t length = words[0] >> spv::WordCountShift;
        if (length == 0 || length > words.size()) return {};
        const auto operands = words.subspan(1, length - 1);
        module.instructions.push_back(
            {static_cast<spv::Op>(words[0] & spv::OpCodeMask), {operands.begin(), operands.end()}});
        words = words.subspan(length);
    }
    return module;
}

std::vector<uint32_t> encode(const ListedModule& module) {
    std::vector<uint32_t> words{spv::MagicNumber, module.version, module.generator, module.bound, 0};
    size_t size = words.size(), at = size;
    for (const ListedInstruction& instruction : module.instructions) size += instruction.operands.size() + 1;
    words.resize(size);
    for (const ListedInstruction& instruction : module.instructions) {
        words[at++] = static_cast<uint32_t>(instruction.operands.size() + 1) << spv::WordCountShift | instruction.op;
        for (const uint32_t operand : instruction.operands) words[at++] = operand;
    }
    return words;
}

}  // namespace planish::spirv
