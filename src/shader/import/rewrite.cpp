#include "shader/import/rewrite.h"

#include <unordered_map>
#include <unordered_set>

namespace planish::spirv {
namespace {

constexpr auto op_ext_inst_with_forward_refs = static_cast<spv::Op>(4433);

std::unordered_set<uint32_t> functions_called_from(const Module& module, uint32_t root) {
    std::unordered_map<uint32_t, std::vector<uint32_t>> callees;
    uint32_t function = 0;
    for (const Instruction one : module.code) {
        if (one.op == spv::OpFunction) function = one.result;
        if (one.op == spv::OpFunctionCall) callees[function].push_back(one[0]);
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

void strip_source_information(Module& module) {
    std::unordered_set<uint32_t> non_semantic_sets;
    module.drop([&](const Instruction& one) {
        switch (one.op) {
        case spv::OpSource:
        case spv::OpSourceContinued:
        case spv::OpSourceExtension:
        case spv::OpString:
        case spv::OpLine:
        case spv::OpNoLine:
        case spv::OpModuleProcessed: return true;
        case spv::OpExtension: {
            const std::string_view name = one.operands.text();
            return name == "SPV_KHR_non_semantic_info" || name == "SPV_KHR_relaxed_extended_instruction";
        }
        case spv::OpExtInstImport: {
            const std::string_view name = one.operands.text();
            if (!name.starts_with("NonSemantic.") && name != "OpenCL.DebugInfo.100") return false;
            non_semantic_sets.insert(one.result);
            return true;
        }
        default:
            return (one.op == spv::OpExtInst || one.op == op_ext_inst_with_forward_refs) &&
                   non_semantic_sets.contains(one[0]);
        }
    });
}

void keep_entry_point(Module& module, size_t index) {
    size_t seen = 0;
    module.entry_points.erase_if([&](const Instruction&) { return seen++ != index; });
    const Id root = module.entry_function();
    module.modes.erase_if([&](const Instruction& one) { return one[0] != root; });
    const std::unordered_set<uint32_t> reached = functions_called_from(module, root);
    const Words listed = (*module.entry_points.begin()).interface();
    const std::unordered_set<uint32_t> interface(listed.begin(), listed.end());
    bool in_dead_function = false;
    module.drop([&](const Instruction& one) {
        if (one.op == spv::OpVariable && (one[0] == spv::StorageClassInput || one[0] == spv::StorageClassOutput))
            return !interface.contains(one.result);
        if (one.op == spv::OpFunction) in_dead_function = !reached.contains(one.result);
        return in_dead_function;
    });
}

void make_push_constants_uniform(Module& module) {
    for (const Instruction one : module.globals) {
        if ((one.op != spv::OpTypePointer && one.op != spv::OpVariable) || one[0] != spv::StorageClassPushConstant)
            continue;
        module.globals.set(one[0], spv::StorageClassUniform);
        if (one.op != spv::OpVariable) continue;
        // The highest numbers, so that every other constant buffer has its choice of slot first.
        module.annotations.add({.op = spv::OpDecorate, .operands = {one.result, spv::DecorationDescriptorSet, ~0U}});
        module.annotations.add({.op = spv::OpDecorate, .operands = {one.result, spv::DecorationBinding, ~0U}});
    }
}

void rebind(Module& module, uint32_t set, const std::map<uint32_t, uint32_t>& bindings) {
    auto unused_binding = static_cast<uint32_t>(bindings.size());
    for (const Instruction one : module.annotations) {
        if (one.op != spv::OpDecorate) continue;
        if (one[1] == spv::DecorationDescriptorSet) module.annotations.set(one[2], set);
        if (one[1] != spv::DecorationBinding) continue;
        const auto found = bindings.find(one[0]);
        module.annotations.set(one[2], found != bindings.end() ? found->second : unused_binding++);
    }
    module.annotations.erase_if([](const Instruction& one) {
        if (one.op == spv::OpMemberDecorateString) return is_reflection_only(one[2]);
        return (one.op == spv::OpDecorateId || one.op == spv::OpDecorateString) && is_reflection_only(one[1]);
    });
    module.extensions.erase_if([](const Instruction& one) { return one.operands.text().starts_with("SPV_GOOGLE_"); });
}

}  // namespace planish::spirv
