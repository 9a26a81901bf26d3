#include "spirv/passes/generic.h"

#include <fmt/core.h>

#include <stdexcept>
#include <unordered_map>
#include <utility>

#include "planish/state.h"
#include "spirv/builder.h"
#include "spirv/index.h"
#include "spirv/passes/canonical.h"

namespace planish::spirv {
namespace {

/// Why an operand cannot be computed at run time, or null if it can.
const char* need_for_constant(const Instruction& one, size_t operand) {
    if (one.op >= spv::OpImageSampleImplicitLod && one.op <= spv::OpImageWrite) {
        if (one.op == spv::OpImageGather && operand == 2) return "picks the component of a gather";
        const uint32_t mask = one.mask();
        // The operands follow the mask in the order of its bits, and a gradient takes two.
        size_t next = form_of(one.op).first_literal + 1;
        for (uint32_t bit = 1; bit <= spv::ImageOperandsConstOffsetsMask; bit <<= 1) {
            if (!(mask & bit)) continue;
            if (operand == next && (bit & (spv::ImageOperandsConstOffsetMask | spv::ImageOperandsConstOffsetsMask)))
                return "is a texel offset";
            next += bit == spv::ImageOperandsGradMask ? 2 : 1;
        }
        return nullptr;
    }
    if (one.op == spv::OpControlBarrier || one.op == spv::OpMemoryBarrier) return "is the scope of a barrier";
    if (one.op >= spv::OpAtomicLoad && one.op <= spv::OpAtomicXor)
        return operand <= (one.op == spv::OpAtomicCompareExchange ? 3U : 2U) ? "is the scope of an atomic" : nullptr;
    if (one.op < spv::OpGroupNonUniformElect || one.op > spv::OpGroupNonUniformQuadSwap) return nullptr;
    const bool picks = one.op == spv::OpGroupNonUniformBroadcast || one.op >= spv::OpGroupNonUniformQuadBroadcast;
    return operand == 0 || operand == (picks ? 2U : 3U) ? "picks the lanes of a wave operation" : nullptr;
}

class Generaliser {
public:
    Generaliser(const Module& module, Reflection& reflection)
        : module_(module), index_(module), reflection_(reflection), builder_(module) {}

    Module run() {
        find_dependents();
        if (option_of_.empty()) throw std::runtime_error("it has no options");
        refuse_constant_uses();
        const Resource buffer = declare_buffer();
        for (const Instruction one : module_.code) rewrite(one);
        Module generic = builder_.take();
        for (const Instruction one : std::exchange(generic.globals, {})) generic.globals.add(uninitialised(one));
        generic = renumber_ids(generic);
        std::erase_if(reflection_.options, [](const Option& each) { return each.name != sample_count_option; });
        reflection_.resources.push_back(buffer);
        reflection_.entry_point = canonical_entry_point;
        return generic;
    }

private:
    /// Finds every global that an option has a part in.
    void find_dependents() {
        const std::vector<Option>& options = reflection_.options;
        for (const Instruction global : module_.globals) {
            const uint32_t* id = index_.decoration(global.result, spv::DecorationSpecId);
            for (uint32_t i = 0; id && i < options.size(); ++i) {
                if (options[i].id == *id && options[i].name != sample_count_option) option_of_[global.result] = i;
            }
            global.for_each_id([&](Id part) {
                const auto found = option_of_.find(part);
                if (found != option_of_.end() && global.op != spv::OpVariable)
                    option_of_.emplace(global.result, uint32_t{found->second});
            });
        }
    }

    void refuse_constant_uses() const {
        const auto check = [&](Id id, const char* need) {
            if (!need || !option_of_.contains(id)) return;
            const std::string& name = reflection_.options[option_of_.at(id)].name;
            throw std::runtime_error(fmt::format("option '{}' {}, which must be a constant", name, need));
        };
        for (const Instruction one : module_.globals) {
            if (one.op == spv::OpTypeArray) check(one.result, "is the size of an array");
            if (index_.decoration(one.result, spv::DecorationBuiltIn))
                check(one.result, "is the size of the workgroup");
        }
        for (const Instruction one : module_.modes)
            one.for_each_id([&](Id id) { check(id, "is the size of the workgroup"); });
        for (const Instruction one : module_.code)
            one.for_each_id([&](const Id& id) { check(id, need_for_constant(one, &id - one.operands.data())); });
    }

    /// `cbuffer { uint4 words[n]; }`
    Resource declare_buffer() {
        const auto registers = static_cast<uint32_t>((reflection_.options.size() + 3) / 4);
        Resource resource{.name = "$Options",
                          .slot = max_constant_buffers,
                          .set = reflection_.stage == Stage::pixel,
                          .size = 16 * registers};
        for (const Resource& other : reflection_.resources) {
            const uint32_t last = other.counter_binding == no_binding ? 0 : other.counter_binding;
            resource.binding = std::max({resource.binding, other.binding + 1, last + 1});
        }
        word_ = builder_.type(spv::OpTypeInt, {32, 0});
        const Id vector = builder_.type(spv::OpTypeVector, {word_, 4});
        const Id array = builder_.declare(spv::OpTypeArray, 0, {vector, builder_.integer(registers)});
        const Id block = builder_.declare(spv::OpTypeStruct, 0, {array});
        buffer_ = builder_.global(spv::StorageClassUniform, block);
        builder_.decorate(array, spv::DecorationArrayStride, {16});
        builder_.decorate(block, spv::DecorationBlock);
        builder_.decorate(block, 0, spv::DecorationOffset, {0});
        builder_.decorate(buffer_, spv::DecorationDescriptorSet, {resource.set});
        builder_.decorate(buffer_, spv::DecorationBinding, {resource.binding});
        return resource;
    }

    Id load(uint32_t option, Id type) {
        const Id zero = builder_.integer(0), row = builder_.integer(option / 4), column = builder_.integer(option % 4);
        const Id pointer_type = builder_.pointer(spv::StorageClassUniform, word_);
        const Id bits = builder_.op(spv::OpLoad, word_,
                                    {builder_.op(spv::OpAccessChain, pointer_type, {buffer_, zero, row, column})});
        if (index_[type].op == spv::OpTypeBool) return builder_.op(spv::OpINotEqual, type, {bits, zero});
        return type == word_ ? bits : builder_.op(spv::OpBitcast, type, {bits});
    }

    /// The value of a constant, computed at the start of the function if an option has a part in it.
    Id computed(Id id, int depth = 0) {
        const auto option = option_of_.find(id);
        if (option == option_of_.end()) return id;
        if (const auto known = values_.find(id); known != values_.end()) return known->second;
        constexpr int deepest = 512;
        if (depth > deepest) throw Malformed();
        const Instruction constant = index_[id];
        if (index_.decoration(id, spv::DecorationSpecId)) return values_[id] = load(option->second, constant.type);
        const std::vector<uint32_t> operands = computed_operands(constant, depth + 1);
        if (constant.op != spv::OpSpecConstantOp)
            return values_[id] = builder_.op(spv::OpCompositeConstruct, constant.type, operands);
        if (!form_of(constant[0]).has_type) throw Malformed();
        return values_[id] = builder_.op(static_cast<spv::Op>(constant[0]), constant.type, Words(operands).from(1));
    }

    std::vector<uint32_t> computed_operands(const Instruction& one, int depth = 0) {
        std::vector<uint32_t> operands(one.operands.begin(), one.operands.end());
        for_each_id(one.op, std::span(operands), [&](Id& id) { id = computed(id, depth); });
        return operands;
    }

    bool is_initialised_by_option(const Instruction& one) const {
        return one.op == spv::OpVariable && one.operands.size() > 1 && option_of_.contains(one[1]);
    }

    Instruction uninitialised(Instruction one) const {
        if (is_initialised_by_option(one)) one.operands = one.operands.first(1);
        return one;
    }

    void initialise(const Section& variables) {
        for (const Instruction one : variables) {
            if (is_initialised_by_option(one)) builder_.act(spv::OpStore, {one.result, computed(one[1])});
        }
    }

    /// What a function does is held back until its end, so that all it needs of the options comes first.
    void rewrite(const Instruction& one) {
        if (held_.words().empty() && opens_function(one.op)) {
            opening_.add(one);
            return builder_.add(uninitialised(one));
        }
        if (held_.words().empty()) {
            values_.clear();
            if (!opening_.words().empty() && (*opening_.begin()).result == module_.entry_function())
                initialise(module_.globals);
            initialise(std::exchange(opening_, {}));
        }
        held_.add({one.op, one.type, one.result, computed_operands(one)});
        if (one.op != spv::OpFunctionEnd) return;
        for (const Instruction each : std::exchange(held_, {})) builder_.add(each);
    }

    const Module& module_;
    const Index index_;
    Reflection& reflection_;
    Builder builder_;
    std::unordered_map<Id, uint32_t> option_of_;  ///< By global: one option that it depends on.
    Id word_ = 0, buffer_ = 0;
    std::unordered_map<Id, Id> values_;  ///< By constant, in the function at hand.
    Section opening_, held_;             ///< Of the function at hand: up to its last variable, and the rest.
};

}  // namespace

Result<Module> make_generic(const Module& canonical, Reflection& reflection) try {
    return Generaliser(canonical, reflection).run();
} catch (const std::exception& fault) {
    return Error{ErrorCode::unsupported_feature, fmt::format("the shader has no generic variant: {}", fault.what())};
}

}  // namespace planish::spirv
