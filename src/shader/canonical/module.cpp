#include "shader/canonical/module.h"

#include <spirv/unified1/GLSL.std.450.h>

#include <algorithm>
#include <cstring>

namespace planish::canonical {
namespace {

constexpr size_t module_header_words = 5;
constexpr Id most_ids = 0x3FFFFF;  // SPIR-V's universal limit.

bool is_debug_information(spv::Op op) {
    return op == spv::OpNop || (op >= spv::OpSourceContinued && op <= spv::OpLine) || op == spv::OpNoLine ||
           op == spv::OpModuleProcessed;
}

bool is_exit(spv::Op op) {
    return (op >= spv::OpBranch && op <= spv::OpUnreachable) || op == spv::OpTerminateInvocation;
}

/// Fills in what follows from the opcode.
void take_form(Instruction& instruction, Form form) {
    const size_t count = instruction.operands.size();
    if (!form.known || count < form.fewest_operands) throw Unreadable{};
    instruction.acts = form.acts;
    instruction.first_literal = form.first_literal;
    const size_t room = count - form.first_literal;
    instruction.literals = form.literals == Form::the_rest ? room : std::min<size_t>(form.literals, room);
}

}  // namespace

class Reader {
public:
    explicit Reader(Module& module) : module_(module) {}

    void run() {
        std::vector<uint32_t>& words = module_.words_;
        if (words.size() < module_header_words || words[0] != spv::MagicNumber || words[3] > most_ids)
            throw Unreadable{};
        module_.version = words[1];
        module_.definitions_.resize(words[3]);
        size_t count = 0, at = module_header_words;
        for (; at < words.size() && words[at] >> spv::WordCountShift; at += words[at] >> spv::WordCountShift) ++count;
        if (at != words.size()) throw Unreadable{};
        module_.read_.reserve(count);
        for (at = module_header_words; at < words.size(); at += words[at] >> spv::WordCountShift) {
            const auto op = static_cast<spv::Op>(words[at] & spv::OpCodeMask);
            if (!is_debug_information(op))
                place(decode(op, std::span(words).subspan(at + 1, (words[at] >> spv::WordCountShift) - 1)));
        }
        if (function_ || !entry_point_ || !module_.memory_model) throw Unreadable{};
        finish();
    }

private:
    Instruction& decode(spv::Op op, std::span<uint32_t> words) {
        const Form form = form_of(op);
        const size_t head = form.typed + form.named;
        if (words.size() < head) throw Unreadable{};
        Instruction& instruction = module_.read_.emplace_back();
        instruction.op = op;
        instruction.operands = words.subspan(head);
        take_form(instruction, form);
        if (form.typed) instruction.type = module_[words[0]].result;
        if (!form.named) return instruction;
        instruction.result = words[head - 1];
        if (!instruction.result || instruction.result >= module_.bound() || module_.definitions_[instruction.result])
            throw Unreadable{};
        return *(module_.definitions_[instruction.result] = &instruction);
    }

    void place(Instruction& one) {
        if (function_) return place_in_function(one);
        switch (one.op) {
        case spv::OpCapability: return module_.capabilities.push_back(one.operands[0]);
        case spv::OpExtension: return module_.extensions.push_back(&one);
        case spv::OpMemoryModel: module_.memory_model = &one; return;
        case spv::OpExecutionMode:
        case spv::OpExecutionModeId: return module_.modes.push_back(&one);
        case spv::OpEntryPoint:
            if (entry_point_) throw Unreadable{};
            entry_point_ = &one;
            return;
        case spv::OpDecorate:
        case spv::OpMemberDecorate: {
            const uint32_t decoration = one.operands[one.op == spv::OpDecorate ? 1 : 2];
            shares_memory_ |= decoration == spv::DecorationCoherent || decoration == spv::DecorationVolatile;
            has_buffer_blocks_ |= decoration == spv::DecorationBufferBlock;
            return decorations_.push_back(&one);
        }
        case spv::OpFunction:
            function_ = module_.functions.emplace_back(&module_.functions_.emplace_back(Function{&one}));
            one.block = &new_block();
            return;
        default: place_global(one);
        }
    }

    void place_global(Instruction& one) {
        if (one.op == spv::OpSpecConstantOp) {
            // The opcode comes first, and in these three the indices come last. for_each_id() knows one run of
            // literals.
            const uint32_t inner = one.operands[0];
            if (inner == spv::OpVectorShuffle || inner == spv::OpCompositeExtract || inner == spv::OpCompositeInsert) {
                std::rotate(one.operands.begin(), one.operands.begin() + 1, one.operands.end());
                one.first_literal = form_of(static_cast<spv::Op>(inner)).first_literal;
                if (one.first_literal >= one.operands.size()) throw Unreadable{};
                one.literals = one.operands.size() - one.first_literal;
            }
        }
        if (!one.result || one.op == spv::OpLabel) throw Unreadable{};
        one.for_each_id([&](Id id) {
            if (module_[id].block || id == one.result) throw Unreadable{};
        });
        if (one.is_variable_in(spv::StorageClassPrivate)) one.variable = &one;
        module_.globals.push_back(&one);
    }

    Block& new_block() {
        return *function_->blocks.emplace_back(&module_.blocks_.emplace_back(Block{.function = function_}));
    }

    void place_in_function(Instruction& one) {
        Block* block = function_->blocks.back();
        if (one.op == spv::OpFunctionEnd || (one.op == spv::OpLabel && block->label)) {
            if (!block->exit) throw Unreadable{};
            if (one.op == spv::OpFunctionEnd) return void(function_ = nullptr);
            block = &new_block();
        }
        one.block = block;
        if (block->exit || (!block->label && one.op != spv::OpLabel && one.op != spv::OpFunctionParameter))
            throw Unreadable{};
        switch (one.op) {
        case spv::OpLabel: block->label = one.result; return;
        case spv::OpFunctionParameter:
            if (storage_of(one) == spv::StorageClassFunction) one.variable = &one;
            return function_->parameters.push_back(&one);
        case spv::OpVariable: return function_->variables.push_back(one.variable = &one);
        case spv::OpLoopMerge:
        case spv::OpSelectionMerge: block->merge = &one; return;
        case spv::OpSwitch:
            if (one.operands.size() % 2 || !is_word(module_[one.operands[0]])) throw Unreadable{};
            break;
        case spv::OpPhi:
            if (one.operands.size() % 2) throw Unreadable{};
            break;
        default: find_effects(one);
        }
        is_exit(one.op) ? void(block->exit = &one) : block->code.push_back(&one);
    }

    bool is_word(const Instruction& value) const {
        const Instruction& type = module_[value.type];
        return type.op == spv::OpTypeInt && type.operands[0] == 32;
    }

    uint32_t storage_of(const Instruction& value) const {
        const Instruction& type = module_[value.type];
        return type.op == spv::OpTypePointer ? type.operands[0] : uint32_t{spv::StorageClassMax};
    }

    void find_effects(Instruction& one) const {
        switch (one.op) {
        case spv::OpAccessChain:
        case spv::OpInBoundsAccessChain:
        case spv::OpCopyObject: one.variable = module_[one.operands[0]].variable; break;
        case spv::OpCopyMemory:
        case spv::OpStore:
        case spv::OpLoad: {
            // The other memory operands belong to Vulkan's memory model, and bring ids with them.
            const uint32_t access = one.literals ? one.operands[one.first_literal] : 0;
            if (one.literals > 2 || access & ~(spv::MemoryAccessVolatileMask | spv::MemoryAccessAlignedMask))
                throw Unreadable{};
            const Instruction& pointer = module_[one.operands[0]];
            one.acts |= access & spv::MemoryAccessVolatileMask ||
                        (one.op == spv::OpStore ? !pointer.variable : may_await_others(storage_of(pointer)));
            break;
        }
        case spv::OpImageRead: one.acts = shares_memory_; break;
        case spv::OpExtInst: {
            constexpr char glsl[] = "GLSL.std.450";
            const std::span<uint32_t> set = module_[one.operands[0]].operands;
            one.acts = set.size_bytes() < sizeof glsl || std::memcmp(set.data(), glsl, sizeof glsl) != 0 ||
                       one.operands[1] == GLSLstd450Modf || one.operands[1] == GLSLstd450Frexp;
            break;
        }
        default: break;
        }
    }

    /// A loop that does nothing but read such memory is waiting for another thread.
    bool may_await_others(uint32_t storage) const {
        return shares_memory_ && (storage == spv::StorageClassStorageBuffer ||
                                  (storage == spv::StorageClassUniform && has_buffer_blocks_));
    }

    void finish() {
        for (Instruction* decoration : decorations_) {
            Instruction& target = module_[decoration->operands[0]];
            decoration->decorations = target.decorations;
            target.decorations = decoration;
        }
        module_.execution_model = entry_point_->operands[0];
        const auto entry = std::find_if(module_.functions.begin(), module_.functions.end(), [&](const Function* each) {
            return each->head->result == entry_point_->operands[1];
        });
        if (entry == module_.functions.end()) throw Unreadable{};
        std::iter_swap(module_.functions.begin(), entry);

        // The interface follows the name, whose last word has a zero in its last byte.
        const auto after_function = entry_point_->operands.subspan(2);
        auto id =
            std::find_if(after_function.begin(), after_function.end(), [](uint32_t word) { return !(word >> 24); });
        while (id != after_function.end() && ++id != after_function.end()) {
            Instruction& variable = module_[*id];
            if (variable.is_variable_in(spv::StorageClassOutput) || stays_unread(variable))
                module_.interface.push_back(&variable);
        }
        for (Instruction* global : module_.globals) {
            if (global->op != spv::OpVariable && global->decoration(spv::DecorationBuiltIn))
                module_.interface.push_back(global);
        }
    }

    /// An input that makes the shader run for each sample, or one that does not simply fill one location.
    bool stays_unread(const Instruction& variable) const {
        if (!variable.is_variable_in(spv::StorageClassInput)) return false;
        if (variable.decoration(spv::DecorationSample)) return true;
        if (const uint32_t* built_in = variable.decoration(spv::DecorationBuiltIn))
            return *built_in == spv::BuiltInSampleId || *built_in == spv::BuiltInSamplePosition;
        return variable.decoration(spv::DecorationComponent) || module_.pointee(variable).op > spv::OpTypeVector;
    }

    Module& module_;
    Function* function_ = nullptr;
    Instruction* entry_point_ = nullptr;
    std::vector<Instruction*> decorations_;
    bool shares_memory_ = false, has_buffer_blocks_ = false;
};

uint32_t* Instruction::decoration(spv::Decoration wanted) const {
    for (const Instruction* each = decorations; each; each = each->decorations) {
        if (each->op == spv::OpDecorate && each->operands[1] == wanted) return &each->operands.back();
    }
    return nullptr;
}

Module::Module(std::span<const uint32_t> spirv) : words_(spirv.begin(), spirv.end()) {
    Reader(*this).run();
}

Block& Module::block(Id label) const {
    const Instruction& definition = (*this)[label];
    if (definition.op != spv::OpLabel) throw Unreadable{};
    return *definition.block;
}

Instruction& Module::pointee(const Instruction& pointer) const {
    const Instruction& type = (*this)[pointer.type];
    if (type.op != spv::OpTypePointer) throw Unreadable{};
    return (*this)[type.operands[1]];
}

Instruction& Module::add(spv::Op op, Id type, std::vector<uint32_t> operands) {
    Instruction& added = added_.emplace_back(Instruction{op, type, 0, added_words_.emplace_back(std::move(operands))});
    const Form form = form_of(op);
    take_form(added, form);
    if (!form.named) return added;
    added.result = bound();
    return *definitions_.emplace_back(&added);
}

Id Module::type(spv::Op op, std::vector<uint32_t> operands) {
    for (const Instruction* known : globals) {
        if (known->op == op && !known->decorations &&
            std::equal(operands.begin(), operands.end(), known->operands.begin(), known->operands.end()))
            return known->result;
    }
    return globals.emplace_back(&add(op, 0, std::move(operands)))->result;
}

Id Module::integer(Id type, uint32_t value) {
    const auto key = [](Id of, uint32_t number) { return uint64_t{of} << 32 | number; };
    if (integers_.empty()) {
        for (const Instruction* known : globals) {
            if (known->op == spv::OpConstant && (*this)[known->type].op == spv::OpTypeInt && !known->decorations)
                integers_.try_emplace(key(known->type, known->operands[0]), known->result);
        }
    }
    Id& id = integers_[key(type, value)];
    return id ? id : id = add(spv::OpConstant, type, {value}).result;
}

void Module::decorate(Instruction& target, spv::Op op, std::vector<uint32_t> operands) {
    operands.insert(operands.begin(), target.result);
    Instruction& decoration = add(op, 0, std::move(operands));
    decoration.decorations = target.decorations;
    target.decorations = &decoration;
}

}  // namespace planish::canonical
