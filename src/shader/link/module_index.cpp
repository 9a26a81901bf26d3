#include "shader/link/module_index.h"

#include <algorithm>

#include "shader/import/rewrite.h"

namespace planish::spirv {

ModuleIndex::ModuleIndex(const ListedModule& module) : ids_(module.bound) {
    for (const ListedInstruction& one : module.instructions) {
        if (const uint32_t result = one.result()) ids_.at(result).definition = &one;
        if (one.op == spv::OpName) ids_.at(one.operands[0]).name = &one;
        if (one.op == spv::OpDecorate || one.op == spv::OpMemberDecorate)
            ids_.at(one.operands[0]).decorations.push_back(&one);
        const auto [first, last] = pointer_operands(one.op, one.operands.size());
        for (size_t i = first; i < last; ++i) ids_.at(one.operands.at(i)).used = true;
    }
}

std::optional<uint32_t> ModuleIndex::decoration(uint32_t id, spv::Decoration decoration) const {
    for (const ListedInstruction* one : ids_.at(id).decorations) {
        if (one->op == spv::OpDecorate && one->operands[1] == decoration)
            return one->operands.size() > 2 ? one->operands[2] : 0;
    }
    return {};
}

bool ModuleIndex::has_member_decoration(uint32_t type, spv::Decoration decoration) const {
    const auto& all = ids_.at(type).decorations;
    return std::any_of(all.begin(), all.end(), [&](const ListedInstruction* one) {
        return one->op == spv::OpMemberDecorate && one->operands[2] == decoration;
    });
}

std::vector<uint32_t> ModuleIndex::variables(spv::StorageClass storage) const {
    std::vector<uint32_t> found;
    for (const Facts& facts : ids_) {
        const ListedInstruction* one = facts.definition;
        if (one && one->op == spv::OpVariable && one->operands[2] == storage) found.push_back(one->operands[1]);
    }
    return found;
}

uint32_t ModuleIndex::element(uint32_t type) const {
    while (definition(type).op == spv::OpTypeArray) type = definition(type).operands[1];
    return type;
}

uint32_t ModuleIndex::length(uint32_t array) const {
    const ListedInstruction& constant = definition(definition(array).operands[2]);
    return constant.op == spv::OpSpecConstantOp ? 1 : constant.operands.at(2);
}

void annotate(ListedModule& module, const std::vector<ListedInstruction>& decorations) {
    auto& all = module.instructions;
    const auto is_type = [](const ListedInstruction& one) {
        return one.op >= spv::OpTypeVoid && one.op <= spv::OpTypeForwardPointer;
    };
    all.insert(std::find_if(all.begin(), all.end(), is_type), decorations.begin(), decorations.end());
}

void drop_variables(ListedModule& module, const std::unordered_set<uint32_t>& variables) {
    if (variables.empty()) return;
    drop(module, [&](const ListedInstruction& one) {
        return (one.op == spv::OpVariable && variables.contains(one.operands[1])) ||
               (one.op == spv::OpStore && variables.contains(one.operands[0]));
    });
    for (ListedInstruction& one : module.instructions) {
        if (one.op != spv::OpEntryPoint) continue;
        const auto first = one.operands.begin() + static_cast<ptrdiff_t>(one.after_string(2));
        one.operands.erase(
            std::remove_if(first, one.operands.end(), [&](uint32_t id) { return variables.contains(id); }),
            one.operands.end());
    }
}

}  // namespace planish::spirv
