// Every type or value that holds a combined image sampler keeps its id and holds the image from now on. It gains a twin
// that holds the sampler, and the two are combined again just before each instruction that samples.
#include <algorithm>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "shader/import/rewrite.h"

namespace planish::spirv {
namespace {

class SamplerSplitter {
public:
    explicit SamplerSplitter(Module& module) : module_(module) {}

    void run() {
        for (const Instruction one : module_.globals) {
            if (one.op == spv::OpTypeSampler) sampler_type_ = one.result;
        }
        if (!sampler_type_) sampler_type_ = module_.bound++;
        for (Section* section :
             {&module_.globals, &module_.code, &module_.entry_points, &module_.names, &module_.annotations}) {
            out_ = section;
            for (const Instruction one : std::exchange(*section, {})) split(one);
        }
    }

private:
    struct Twin {
        uint32_t sampler = 0;        // Zero for a texel buffer, which needs none.
        uint32_t combined_type = 0;  // The OpTypeSampledImage at the bottom of it.
    };

    /// A module may have only one sampler type, and it may come later than the twins need it.
    void declare_sampler_type() {
        if (!std::exchange(has_sampler_type_, true)) out_->add({spv::OpTypeSampler, 0, sampler_type_});
    }

    const Twin* twin_of(uint32_t id) const {
        const auto found = twins_.find(id);
        return found == twins_.end() ? nullptr : &found->second;
    }

    /// Adds an instruction for the image and a copy for the sampler. What makes it combined is its type or, if it is a
    /// type, one of its operands.
    void add_both(Instruction one, size_t type_operand = 0) {
        std::vector<uint32_t> operands(one.operands.begin(), one.operands.end());
        one.operands = operands;
        Id& type = one.type ? one.type : operands.at(type_operand);
        const Twin* type_twin = twin_of(type);
        if (!type_twin) throw Malformed();
        Twin& twin = twins_[one.result] = *type_twin;
        type = image_type(type);
        out_->add(one);
        if (!twin.sampler) return;
        type = std::exchange(twin.sampler, module_.bound++);
        if (one.type && one.op != spv::OpVariable && !operands.empty()) operands[0] = twins_[operands[0]].sampler;
        derived_[one.result].push_back(twin.sampler);
        one.result = twin.sampler;
        out_->add(one);
    }

    uint32_t image_type(uint32_t type) const {
        const auto found = image_types_.find(type);
        return found == image_types_.end() ? type : found->second;
    }

    /// Adds an instruction with each operand's twin behind it, from `first` on.
    void add_interleaved(const Instruction& one, size_t first) {
        std::vector<uint32_t> rest;
        for (const Id id : one.operands.from(first)) {
            rest.push_back(image_type(id));
            if (const Twin* twin = twin_of(id); twin && twin->sampler) rest.push_back(twin->sampler);
        }
        out_->add({one.op, one.type, one.result, one.operands.first(first)}, rest);
    }

    void split(Instruction one) {
        switch (one.op) {
        case spv::OpTypeSampler: return declare_sampler_type();
        case spv::OpTypeImage:
            if (one[1] == spv::DimBuffer) buffer_types_.insert(one.result);
            break;
        case spv::OpTypeSampledImage:
            declare_sampler_type();
            image_types_[one.result] = one[0];
            twins_[one.result] = {buffer_types_.contains(one[0]) ? 0 : sampler_type_, one.result};
            break;
        case spv::OpTypePointer:
            if (twin_of(one[1])) return add_both(one, 1);
            break;
        case spv::OpVariable:
        case spv::OpFunctionParameter:
            if (twin_of(one.type)) return add_both(one);
            break;
        case spv::OpTypeArray:
        case spv::OpTypeRuntimeArray:
        case spv::OpLoad:
        case spv::OpAccessChain:
        case spv::OpInBoundsAccessChain:
        case spv::OpCopyObject:
            if (twin_of(one[0])) return add_both(one);
            break;
        case spv::OpTypeFunction:
        case spv::OpFunctionCall: return add_interleaved(one, 1);
        case spv::OpEntryPoint: return add_interleaved(one, one.operands.size() - one.interface().size());
        case spv::OpImage:
            if (twin_of(one[0])) one.op = spv::OpCopyObject;
            break;
        case spv::OpName:
        case spv::OpDecorate:
            out_->add(one);
            for (const Id id : derived_[one[0]]) out_->add({.op = one.op, .operands = {id}}, one.operands.from(1));
            return;
        default:
            if (samples(one.op) && twin_of(one[0]))
                return out_->add({one.op, one.type, one.result, {combine(one[0])}}, one.operands.from(1));
        }
        out_->add(one);
    }

    static bool samples(spv::Op op) {
        return (op >= spv::OpImageSampleImplicitLod && op <= spv::OpImageDrefGather) || op == spv::OpImageQueryLod ||
               (op >= spv::OpImageSparseSampleImplicitLod && op <= spv::OpImageSparseDrefGather);
    }

    uint32_t combine(uint32_t image) {
        const Twin& twin = twins_.at(image);
        const uint32_t combined = module_.bound++;
        derived_[image].push_back(combined);
        out_->add({spv::OpSampledImage, twin.combined_type, combined, {image, twin.sampler}});
        return combined;
    }

    Module& module_;
    Section* out_ = nullptr;
    bool has_sampler_type_ = false;
    uint32_t sampler_type_ = 0;
    std::unordered_set<uint32_t> buffer_types_;
    std::unordered_map<uint32_t, uint32_t> image_types_;  // By OpTypeSampledImage.
    std::unordered_map<uint32_t, Twin> twins_;
    std::unordered_map<uint32_t, std::vector<uint32_t>> derived_;  // The new ids that inherit an id's annotations.
};

}  // namespace

void split_combined_samplers(Module& module) {
    const auto is_combined = [](const Instruction& one) { return one.op == spv::OpTypeSampledImage; };
    if (module.globals.any(is_combined)) SamplerSplitter(module).run();
}

}  // namespace planish::spirv
