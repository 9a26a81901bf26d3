#include "shader/import/rewrite.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

namespace planish::spirv {
namespace {

constexpr auto op_ext_inst_with_forward_refs = static_cast<spv::Op>(4433);

bool is_annotation(spv::Op op) {
    return op == spv::OpName || op == spv::OpMemberName || op == spv::OpDecorate || op == spv::OpDecorateId ||
           op == spv::OpDecorateString || op == spv::OpMemberDecorate || op == spv::OpMemberDecorateString;
}

std::unordered_set<uint32_t> functions_called_from(const ListedModule& module, uint32_t root) {
    std::unordered_map<uint32_t, std::vector<uint32_t>> callees;
    uint32_t function = 0;
    for (const ListedInstruction& instruction : module.instructions) {
        if (instruction.op == spv::OpFunction) function = instruction.result();
        if (instruction.op == spv::OpFunctionCall) callees[function].push_back(instruction.operands[2]);
    }
    std::unordered_set<uint32_t> reached;
    for (std::vector<uint32_t> pending{root}; !pending.empty();) {
        function = pending.back();
        pending.pop_back();
        if (reached.insert(function).second)
            pending.insert(pending.end(), callees[function].begin(), callees[function].end());
    }
    return reached;
}

bool is_reflection_only(uint32_t decoration) {
    return decoration == spv::DecorationUserSemantic || decoration == spv::DecorationCounterBuffer ||
           decoration == spv::DecorationUserTypeGOOGLE;
}

}  // namespace

void drop(ListedModule& module, const std::function<bool(const ListedInstruction&)>& is_dropped) {
    std::unordered_set<uint32_t> results;
    std::vector<ListedInstruction> kept;
    kept.reserve(module.instructions.size());
    for (ListedInstruction& instruction : module.instructions) {
        if (!is_dropped(instruction)) {
            kept.push_back(std::move(instruction));
        } else if (const uint32_t result = instruction.result()) {
            results.insert(result);
        }
    }
    std::erase_if(kept, [&](const ListedInstruction& instruction) {
        return is_annotation(instruction.op) && !instruction.operands.empty() &&
               results.contains(instruction.operands[0]);
    });
    module.instructions = std::move(kept);
}

void strip_source_information(ListedModule& module) {
    std::unordered_set<uint32_t> non_semantic_sets;
    drop(module, [&](const ListedInstruction& instruction) {
        switch (instruction.op) {
        case spv::OpSource:
        case spv::OpSourceContinued:
        case spv::OpSourceExtension:
        case spv::OpString:
        case spv::OpLine:
        case spv::OpNoLine:
        case spv::OpModuleProcessed: return true;
        case spv::OpExtension: {
            const std::string name = instruction.string_at(0);
            return name == "SPV_KHR_non_semantic_info" || name == "SPV_KHR_relaxed_extended_instruction";
        }
        case spv::OpExtInstImport: {
            const std::string name = instruction.string_at(1);
            if (!name.starts_with("NonSemantic.") && name != "OpenCL.DebugInfo.100") return false;
            non_semantic_sets.insert(instruction.result());
            return true;
        }
        default:
            return (instruction.op == spv::OpExtInst || instruction.op == op_ext_inst_with_forward_refs) &&
                   instruction.operands.size() > 2 && non_semantic_sets.contains(instruction.operands[2]);
        }
    });
}

void keep_entry_point(ListedModule& module, size_t index) {
    uint32_t root = 0;
    size_t seen = 0;
    drop(module, [&](const ListedInstruction& instruction) {
        if (instruction.op != spv::OpEntryPoint) return false;
        if (seen == index) root = instruction.operands[1];
        return seen++ != index;
    });
    const std::unordered_set<uint32_t> reached = functions_called_from(module, root);
    bool in_dead_function = false;
    drop(module, [&](const ListedInstruction& instruction) {
        if (instruction.op == spv::OpExecutionMode || instruction.op == spv::OpExecutionModeId) {
            return instruction.operands[0] != root;
        }
        if (instruction.op == spv::OpFunction) in_dead_function = !reached.contains(instruction.result());
        return in_dead_function;
    });
}

void make_push_constants_uniform(ListedModule& module) {
    std::vector<ListedInstruction> decorations;
    for (ListedInstruction& instruction : module.instructions) {
        if (instruction.op != spv::OpTypePointer && instruction.op != spv::OpVariable) continue;
        uint32_t& storage = instruction.operands[instruction.op == spv::OpVariable ? 2 : 1];
        if (storage != spv::StorageClassPushConstant) continue;
        storage = spv::StorageClassUniform;
        if (instruction.op != spv::OpVariable) continue;
        // The highest numbers, so that every other constant buffer has its choice of slot first.
        decorations.push_back({spv::OpDecorate, {instruction.result(), spv::DecorationDescriptorSet, ~0U}});
        decorations.push_back({spv::OpDecorate, {instruction.result(), spv::DecorationBinding, ~0U}});
    }
    const auto annotations = std::find_if(module.instructions.begin(), module.instructions.end(),
                                          [](const ListedInstruction& one) { return one.op == spv::OpDecorate; });
    module.instructions.insert(annotations, decorations.begin(), decorations.end());
}

void rebind(ListedModule& module, uint32_t set, const std::map<uint32_t, uint32_t>& bindings) {
    auto unused_binding = static_cast<uint32_t>(bindings.size());
    for (ListedInstruction& instruction : module.instructions) {
        if (instruction.op != spv::OpDecorate) continue;
        std::vector<uint32_t>& operands = instruction.operands;
        if (operands[1] == spv::DecorationDescriptorSet) operands[2] = set;
        if (operands[1] != spv::DecorationBinding) continue;
        const auto found = bindings.find(operands[0]);
        operands[2] = found != bindings.end() ? found->second : unused_binding++;
    }
    std::erase_if(module.instructions, [](const ListedInstruction& instruction) {
        switch (instruction.op) {
        case spv::OpDecorateId:
        case spv::OpDecorateString: return is_reflection_only(instruction.operands[1]);
        case spv::OpMemberDecorateString: return is_reflection_only(instruction.operands[2]);
        case spv::OpExtension: return instruction.string_at(0).starts_with("SPV_GOOGLE_");
        default: return false;
        }
    });
}

}  // namespace planish::spirv
