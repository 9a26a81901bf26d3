// Every type or value that holds a combined image sampler keeps its id and holds the image from now on. It gains a twin
// that holds the sampler, and the two are combined again just before each instruction that samples.
#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "shader/import/rewrite.h"

namespace planish::spirv {
namespace {

class SamplerSplitter {
public:
    explicit SamplerSplitter(ListedModule& module) : module_(module) {}

    void run() {
        hoist_sampler_type();
        output_.reserve(module_.instructions.size() * 9 / 8);
        for (ListedInstruction& instruction : module_.instructions) split(std::move(instruction));
        module_.instructions.clear();
        for (ListedInstruction& instruction : output_) annotate_twins(std::move(instruction));
    }

private:
    struct Twin {
        uint32_t sampler = 0;        // Zero for a texel buffer, which needs none.
        uint32_t combined_type = 0;  // The OpTypeSampledImage at the bottom of it.
    };

    /// A module may have only one sampler type, and it may come later than the twins need it.
    void hoist_sampler_type() {
        auto& all = module_.instructions;
        const auto find = [&](spv::Op op) {
            return std::find_if(all.begin(), all.end(), [&](const ListedInstruction& one) { return one.op == op; });
        };
        const auto existing = find(spv::OpTypeSampler);
        sampler_type_ = existing == all.end() ? module_.bound++ : existing->result();
        if (existing < find(spv::OpTypeSampledImage)) return;
        if (existing != all.end()) all.erase(existing);
        all.insert(find(spv::OpTypeSampledImage), {spv::OpTypeSampler, {sampler_type_}});
    }

    const Twin* twin_of(uint32_t id) const {
        const auto found = twins_.find(id);
        return found == twins_.end() ? nullptr : &found->second;
    }

    /// Emits `instruction` for the image and a copy for the sampler. `type` is the operand that makes it combined.
    void emit_both(ListedInstruction instruction, size_t type, std::optional<size_t> source = {}) {
        const uint32_t result = instruction.result();
        Twin twin = twins_.at(instruction.operands[type]);
        ListedInstruction copy = instruction;
        instruction.operands[type] = image_type(instruction.operands[type]);
        output_.push_back(std::move(instruction));
        if (twin.sampler) {
            copy.operands[type] = twin.sampler;
            copy.operands[type == 0 ? 1 : 0] = twin.sampler = module_.bound++;
            if (source) copy.operands[*source] = twins_[copy.operands[*source]].sampler;
            derived_[result].push_back(twin.sampler);
            output_.push_back(std::move(copy));
        }
        twins_[result] = twin;
    }

    uint32_t image_type(uint32_t type) const {
        const auto found = image_types_.find(type);
        return found == image_types_.end() ? type : found->second;
    }

    /// Puts each operand's twin behind it, from `first` on.
    void interleave_twins(ListedInstruction& instruction, size_t first) const {
        std::vector<uint32_t>& operands = instruction.operands;
        for (size_t i = first; i < operands.size(); ++i) {
            const Twin* twin = twin_of(operands[i]);
            operands[i] = image_type(operands[i]);
            if (twin && twin->sampler) operands.insert(operands.begin() + static_cast<ptrdiff_t>(++i), twin->sampler);
        }
    }

    void split(ListedInstruction instruction) {
        std::vector<uint32_t>& operands = instruction.operands;
        const auto is_combined = [&](size_t index) { return index < operands.size() && twin_of(operands[index]); };
        switch (instruction.op) {
        case spv::OpTypeImage:
            if (operands[2] == spv::DimBuffer) buffer_types_.insert(operands[0]);
            break;
        case spv::OpTypeSampledImage:
            image_types_[operands[0]] = operands[1];
            twins_[operands[0]] = {buffer_types_.contains(operands[1]) ? 0 : sampler_type_, operands[0]};
            break;
        case spv::OpTypeArray:
        case spv::OpTypeRuntimeArray:
            if (is_combined(1)) return emit_both(std::move(instruction), 1);
            break;
        case spv::OpTypePointer:
            if (is_combined(2)) return emit_both(std::move(instruction), 2);
            break;
        case spv::OpVariable:
        case spv::OpFunctionParameter:
            if (is_combined(0)) return emit_both(std::move(instruction), 0);
            break;
        case spv::OpLoad:
        case spv::OpAccessChain:
        case spv::OpInBoundsAccessChain:
        case spv::OpCopyObject:
            if (is_combined(2)) return emit_both(std::move(instruction), 0, 2);
            break;
        case spv::OpTypeFunction: interleave_twins(instruction, 2); break;
        case spv::OpFunctionCall: interleave_twins(instruction, 3); break;
        case spv::OpImage:
            if (is_combined(2)) instruction.op = spv::OpCopyObject;
            break;
        default:
            if (samples(instruction.op) && is_combined(2)) operands[2] = combine(operands[2]);
        }
        output_.push_back(std::move(instruction));
    }

    static bool samples(spv::Op op) {
        return (op >= spv::OpImageSampleImplicitLod && op <= spv::OpImageDrefGather) || op == spv::OpImageQueryLod ||
               (op >= spv::OpImageSparseSampleImplicitLod && op <= spv::OpImageSparseDrefGather);
    }

    uint32_t combine(uint32_t image) {
        const Twin& twin = twins_.at(image);
        const uint32_t combined = module_.bound++;
        derived_[image].push_back(combined);
        output_.push_back({spv::OpSampledImage, {twin.combined_type, combined, image, twin.sampler}});
        return combined;
    }

    void annotate_twins(ListedInstruction instruction) {
        if (instruction.op == spv::OpEntryPoint) interleave_twins(instruction, instruction.after_string(2));
        const bool annotates = instruction.op == spv::OpName || instruction.op == spv::OpDecorate;
        const auto derived = annotates ? derived_.find(instruction.operands[0]) : derived_.end();
        auto& all = module_.instructions;
        all.push_back(std::move(instruction));
        if (derived == derived_.end()) return;
        for (const uint32_t id : derived->second) {
            all.push_back(all.back());
            all.back().operands[0] = id;
        }
    }

    ListedModule& module_;
    std::vector<ListedInstruction> output_;
    uint32_t sampler_type_ = 0;
    std::unordered_set<uint32_t> buffer_types_;
    std::unordered_map<uint32_t, uint32_t> image_types_;  // By OpTypeSampledImage.
    std::unordered_map<uint32_t, Twin> twins_;
    std::unordered_map<uint32_t, std::vector<uint32_t>> derived_;  // The new ids that inherit an id's annotations.
};

}  // namespace

void split_combined_samplers(ListedModule& module) {
    const auto is_combined = [](const ListedInstruction& one) { return one.op == spv::OpTypeSampledImage; };
    if (std::any_of(module.instructions.begin(), module.instructions.end(), is_combined)) SamplerSplitter(module).run();
}

}  // namespace planish::spirv
