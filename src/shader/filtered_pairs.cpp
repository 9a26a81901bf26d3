#include "shader/filtered_pairs.h"

#include <map>
#include <vector>

#include "shader/parsed.h"
#include "spirv/index.h"

namespace planish::spirv {
namespace {

/// Follows textures and samplers from their variables, through each function once for each set that it is passed.
class PairFinder {
public:
    PairFinder(const Module& module, const Reflection& reflection) : end_(module.code.end()) {
        for (auto at = module.code.begin(); at != end_; ++at) {
            if ((*at).op == spv::OpFunction) functions_[(*at).result] = at;
        }
        const Index index(module);
        for (const Id variable : index.variables(spv::StorageClassUniformConstant)) {
            for (uint32_t i = 0; i < reflection.resources.size(); ++i) {
                const Resource& resource = reflection.resources[i];
                if (index.place(variable) != Place{resource.set, resource.binding}) continue;
                if (resource.kind == ResourceKind::texture) held_[variable].first = i + 1;
                if (resource.kind == ResourceKind::sampler) held_[variable].second = i + 1;
            }
        }
        call(module.entry_function(), {});
    }

    std::set<std::pair<uint32_t, uint32_t>> pairs;

private:
    /// The texture and the sampler in a value, each as one more than its index, or zero.
    using Held = std::pair<uint32_t, uint32_t>;

    void call(uint32_t function, const std::vector<Held>& arguments) {
        const auto start = functions_.find(function);
        if (start == functions_.end() || !calls_.emplace(function, arguments).second) return;
        size_t parameter = 0;
        for (auto at = start->second; at != end_ && (*at).op != spv::OpFunctionEnd; ++at) {
            const Instruction one = *at;
            const auto operand = [&](size_t index) {
                const auto found = held_.find(one[index]);
                return found == held_.end() ? Held{} : found->second;
            };
            switch (one.op) {
            case spv::OpFunctionParameter:
                if (parameter < arguments.size()) held_[one.result] = arguments[parameter++];
                break;
            case spv::OpLoad:
            case spv::OpAccessChain:
            case spv::OpInBoundsAccessChain:
            case spv::OpCopyObject:
            case spv::OpImage: held_[one.result] = operand(0); break;
            case spv::OpSampledImage: held_[one.result] = {operand(0).first, operand(1).second}; break;
            case spv::OpImageSampleImplicitLod:
            case spv::OpImageSampleExplicitLod:
            case spv::OpImageSampleProjImplicitLod:
            case spv::OpImageSampleProjExplicitLod:
            case spv::OpImageSparseSampleImplicitLod:
            case spv::OpImageSparseSampleExplicitLod:
                if (const auto [texture, sampler] = operand(0); texture && sampler)
                    pairs.emplace(texture - 1, sampler - 1);
                break;
            case spv::OpFunctionCall: {
                std::vector<Held> passed;
                for (size_t index = 1; index < one.operands.size(); ++index) passed.push_back(operand(index));
                call(one[0], passed);
                break;
            }
            default: break;
            }
        }
    }

    const Section::Iterator end_;
    std::map<uint32_t, Section::Iterator> functions_;  ///< Where each begins, by id.
    std::map<uint32_t, Held> held_;                    ///< By id.
    std::set<std::pair<uint32_t, std::vector<Held>>> calls_;
};

}  // namespace

std::set<std::pair<uint32_t, uint32_t>> filtered_pairs(const ShaderCode& code) try {
    const auto module = module_of(code);
    if (!module) return {};
    return PairFinder(*module, code.reflection).pairs;
} catch (const Malformed&) {
    return {};
}

}  // namespace planish::spirv
