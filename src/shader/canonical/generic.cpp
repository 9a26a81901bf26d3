#include "shader/canonical/generic.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

#include "planish/state.h"
#include "shader/canonical/passes.h"

namespace planish {
namespace canonical {
namespace {

/// Why an operand cannot be computed at run time, or null if it can.
const char* need_for_constant(const Instruction& one, size_t operand) {
    if (one.op >= spv::OpImageSampleImplicitLod && one.op <= spv::OpImageWrite) {
        if (one.op == spv::OpImageGather && operand == 2) return "picks the component of a gather";
        const uint32_t mask = one.literals ? one.operands[one.first_literal] : 0;
        // The operands follow the mask in the order of its bits, and a gradient takes two.
        size_t next = one.first_literal + 1;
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
    explicit Generaliser(const ShaderCode& code) : given_(code.reflection), module_(code.spirv) {}

    Result<ShaderCode> run() {
        find_dependents();
        if (option_of_.empty()) return refuse("it has no options");
        if (const std::string fault = find_constant_use(); !fault.empty()) return refuse(fault);
        ShaderCode result{.reflection = given_};
        std::erase_if(result.reflection.options, [](const Option& each) { return each.name != sample_count_option; });
        result.reflection.resources.push_back(declare_buffer());
        for (Function* function : module_.functions) read_options(*function);
        result.spirv = write_module(module_);
        result.reflection.entry_point = entry_point_name;
        return result;
    }

    static Error refuse(std::string_view cause) {
        return {ErrorCode::unsupported_feature, fmt::format("the shader has no generic variant: {}", cause)};
    }

private:
    /// Finds every global that an option has a part in.
    void find_dependents() {
        for (const Instruction* global : module_.globals) {
            if (const uint32_t* id = global->decoration(spv::DecorationSpecId)) {
                for (uint32_t i = 0; i < given_.options.size(); ++i) {
                    if (given_.options[i].id == *id && given_.options[i].name != sample_count_option)
                        option_of_[global->result] = i;
                }
            }
            global->for_each_id([&](Id id) {
                const auto found = option_of_.find(id);
                if (found != option_of_.end() && global->op != spv::OpVariable)
                    option_of_.emplace(global->result, uint32_t{found->second});
            });
        }
    }

    std::string find_constant_use() const {
        std::string fault;
        const auto check = [&](Id id, const char* need) {
            const auto found = option_of_.find(id);
            if (need && found != option_of_.end() && fault.empty())
                fault =
                    fmt::format("option '{}' {}, which must be a constant", given_.options[found->second].name, need);
        };
        for (const Instruction* global : module_.globals) {
            if (global->op == spv::OpTypeArray) check(global->result, "is the size of an array");
            if (global->decoration(spv::DecorationBuiltIn)) check(global->result, "is the size of the workgroup");
        }
        for (const Instruction* mode : module_.modes)
            mode->for_each_id([&](Id id) { check(id, "is the size of the workgroup"); });
        for (const Function* function : module_.functions) {
            Module::for_each_instruction(*function, [&](const Instruction& one) {
                one.for_each_id([&](const Id& id) { check(id, need_for_constant(one, &id - one.operands.data())); });
            });
        }
        return fault;
    }

    /// `cbuffer { uint4 words[n]; }`
    Resource declare_buffer() {
        const auto registers = static_cast<uint32_t>((given_.options.size() + 3) / 4);
        Resource resource{.name = "$Options",
                          .slot = max_constant_buffers,
                          .set = given_.stage == Stage::pixel,
                          .size = 16 * registers};
        for (const Resource& other : given_.resources) {
            const uint32_t last = other.counter_binding == no_binding ? 0 : other.counter_binding;
            resource.binding = std::max({resource.binding, other.binding + 1, last + 1});
        }
        word_ = module_.type(spv::OpTypeInt, {32, 0});
        Instruction& array = module_.add(
            spv::OpTypeArray, 0, {module_.type(spv::OpTypeVector, {word_, 4}), module_.integer(word_, registers)});
        module_.decorate(array, spv::OpDecorate, {spv::DecorationArrayStride, 16});
        Instruction& block = module_.add(spv::OpTypeStruct, 0, {array.result});
        module_.decorate(block, spv::OpDecorate, {spv::DecorationBlock});
        module_.decorate(block, spv::OpMemberDecorate, {0, spv::DecorationOffset, 0});
        Instruction& variable =
            module_.add(spv::OpVariable, module_.type(spv::OpTypePointer, {spv::StorageClassUniform, block.result}),
                        {spv::StorageClassUniform});
        module_.decorate(variable, spv::OpDecorate, {spv::DecorationDescriptorSet, resource.set});
        module_.decorate(variable, spv::OpDecorate, {spv::DecorationBinding, resource.binding});
        buffer_ = variable.result;
        word_pointer_ = module_.type(spv::OpTypePointer, {spv::StorageClassUniform, word_});
        return resource;
    }

    Id emit(spv::Op op, Id type, std::vector<uint32_t> operands) {
        return prologue_.emplace_back(&module_.add(op, type, std::move(operands)))->result;
    }

    /// The value of a constant, computed in the prologue if an option has a part in it.
    Id computed(Id id, int depth = 0) {
        const auto option = option_of_.find(id);
        if (option == option_of_.end()) return id;
        if (const auto known = values_.find(id); known != values_.end()) return known->second;
        constexpr int deepest = 512;
        if (depth > deepest) throw Unreadable{};
        const Instruction& constant = module_[id];
        if (constant.decoration(spv::DecorationSpecId)) return values_[id] = load(option->second, constant.type);

        std::vector<uint32_t> operands(constant.operands.begin(), constant.operands.end());
        constant.for_each_id(
            [&](const Id& part) { operands[&part - constant.operands.data()] = computed(part, depth + 1); });
        spv::Op op = spv::OpCompositeConstruct;
        if (constant.op == spv::OpSpecConstantOp) {
            const auto opcode = constant.first_literal ? operands.end() - 1 : operands.begin();
            op = static_cast<spv::Op>(*opcode);
            operands.erase(opcode);
        }
        return values_[id] = emit(op, constant.type, std::move(operands));
    }

    Id load(uint32_t option, Id type) {
        const auto number = [&](uint32_t value) { return module_.integer(word_, value); };
        const Id pointer =
            emit(spv::OpAccessChain, word_pointer_, {buffer_, number(0), number(option / 4), number(option % 4)});
        const Id bits = emit(spv::OpLoad, word_, {pointer});
        if (module_[type].op == spv::OpTypeBool) return emit(spv::OpINotEqual, type, {bits, number(0)});
        return type == word_ ? bits : emit(spv::OpBitcast, type, {bits});
    }

    void initialise(const std::vector<Instruction*>& variables) {
        for (Instruction* variable : variables) {
            if (variable->op != spv::OpVariable || variable->operands.size() < 2) continue;
            if (!option_of_.contains(variable->operands[1])) continue;
            emit(spv::OpStore, 0, {variable->result, computed(variable->operands[1])});
            variable->operands = variable->operands.first(1);
        }
    }

    void read_options(Function& function) {
        values_.clear();
        prologue_.clear();
        if (&function == module_.functions[0]) initialise(module_.globals);
        initialise(function.variables);
        Module::for_each_instruction(
            function, [&](const Instruction& one) { one.for_each_id([&](Id& id) { id = computed(id); }); });
        Block& first = *function.blocks[0];
        for (Instruction* one : prologue_) one->block = &first;
        first.code.insert(first.code.begin(), prologue_.begin(), prologue_.end());
    }

    const Reflection& given_;
    Module module_;
    std::unordered_map<Id, uint32_t> option_of_;  ///< By global: one option that it depends on.
    Id word_ = 0, word_pointer_ = 0, buffer_ = 0;
    std::unordered_map<Id, Id> values_;  ///< By constant, in the function at hand.
    std::vector<Instruction*> prologue_;
};

}  // namespace
}  // namespace canonical

Result<ShaderCode> generic_variant(const ShaderCode& canonical) {
    try {
        Result<ShaderCode> generic = canonical::Generaliser(canonical).run();
        if (generic) generic->prebuilt = canonical.prebuilt;
        return generic;
    } catch (const canonical::Unreadable&) {
        return canonical::Generaliser::refuse("it has an instruction whose operands are not known");
    }
}

}  // namespace planish
