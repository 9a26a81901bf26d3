#include "shader/filtered_pairs.h"

#include <map>
#include <vector>

#include "shader/import/instructions.h"

namespace planish::spirv {
namespace {

/// Follows textures and samplers from their variables, through each function once for each set that it is passed.
class PairFinder {
public:
    PairFinder(const ListedModule& module, const Reflection& reflection) : code_(module.instructions) {
        std::map<uint32_t, std::pair<uint32_t, uint32_t>> places;  // Set and binding, by variable.
        uint32_t entry_point = 0;
        for (size_t at = 0; at < code_.size(); ++at) {
            const auto& [op, operands] = code_[at];
            if (op == spv::OpEntryPoint && operands.size() > 1) entry_point = operands[1];
            if (op == spv::OpFunction) functions_[code_[at].result()] = at;
            if (op != spv::OpDecorate || operands.size() < 3) continue;
            if (operands[1] == spv::DecorationDescriptorSet) places[operands[0]].first = operands[2];
            if (operands[1] == spv::DecorationBinding) places[operands[0]].second = operands[2];
        }
        for (const auto& [variable, place] : places) {
            for (uint32_t index = 0; index < reflection.resources.size(); ++index) {
                const Resource& resource = reflection.resources[index];
                if (place != std::pair(resource.set, resource.binding)) continue;
                if (resource.kind == ResourceKind::texture) held_[variable].first = index + 1;
                if (resource.kind == ResourceKind::sampler) held_[variable].second = index + 1;
            }
        }
        call(entry_point, {});
    }

    std::set<std::pair<uint32_t, uint32_t>> pairs;

private:
    /// The texture and the sampler in a value, each as one more than its index, or zero.
    using Held = std::pair<uint32_t, uint32_t>;

    void call(uint32_t function, const std::vector<Held>& arguments) {
        const auto start = functions_.find(function);
        if (start == functions_.end() || !calls_.emplace(function, arguments).second) return;
        size_t parameter = 0;
        for (size_t at = start->second; at < code_.size() && code_[at].op != spv::OpFunctionEnd; ++at) {
            const ListedInstruction& one = code_[at];
            const auto operand = [&](size_t index) {
                const auto found = index < one.operands.size() ? held_.find(one.operands[index]) : held_.end();
                return found == held_.end() ? Held{} : found->second;
            };
            switch (one.op) {
            case spv::OpFunctionParameter:
                if (parameter < arguments.size()) held_[one.result()] = arguments[parameter++];
                break;
            case spv::OpLoad:
            case spv::OpAccessChain:
            case spv::OpInBoundsAccessChain:
            case spv::OpCopyObject:
            case spv::OpImage: held_[one.result()] = operand(2); break;
            case spv::OpSampledImage: held_[one.result()] = {operand(2).first, operand(3).second}; break;
            case spv::OpImageSampleImplicitLod:
            case spv::OpImageSampleExplicitLod:
            case spv::OpImageSampleProjImplicitLod:
            case spv::OpImageSampleProjExplicitLod:
            case spv::OpImageSparseSampleImplicitLod:
            case spv::OpImageSparseSampleExplicitLod:
                if (const auto [texture, sampler] = operand(2); texture && sampler)
                    pairs.emplace(texture - 1, sampler - 1);
                break;
            case spv::OpFunctionCall: {
                std::vector<Held> passed;
                for (size_t index = 3; index < one.operands.size(); ++index) passed.push_back(operand(index));
                if (one.operands.size() > 2) call(one.operands[2], passed);
                break;
            }
            default: break;
            }
        }
    }

    const std::vector<ListedInstruction>& code_;
    std::map<uint32_t, size_t> functions_;  ///< Where each begins, by id.
    std::map<uint32_t, Held> held_;         ///< By id.
    std::set<std::pair<uint32_t, std::vector<Held>>> calls_;
};

}  // namespace

std::set<std::pair<uint32_t, uint32_t>> filtered_pairs(const ShaderCode& code) {
    return PairFinder(decode(code.spirv).value_or(ListedModule{}), code.reflection).pairs;
}

}  // namespace planish::spirv
