#include "spirv/passes/canonical/graph.h"

#include <spirv/unified1/GLSL.std.450.h>

#include <utility>

namespace planish::spirv::canonical {
namespace {

using OpRange = std::pair<spv::Op, spv::Op>;

/// They give a result, declare something or branch. find_effects() looks closer at those that touch memory.
constexpr OpRange pure_ops[] = {{spv::OpUndef, spv::OpUndef},
                                {spv::OpExtInstImport, spv::OpTypeStruct},
                                {spv::OpTypePointer, spv::OpTypeFunction},
                                {spv::OpConstantTrue, spv::OpStore},
                                {spv::OpAccessChain, spv::OpInBoundsAccessChain},
                                {spv::OpArrayLength, spv::OpArrayLength},
                                {spv::OpDecorate, spv::OpMemberDecorate},
                                {spv::OpVectorExtractDynamic, spv::OpQuantizeToF16},
                                {spv::OpBitcast, spv::OpFwidthCoarse},
                                {spv::OpPhi, spv::OpUnreachable},
                                {spv::OpExecutionModeId, spv::OpExecutionModeId},
                                {spv::OpGroupNonUniformElect, spv::OpCopyLogical},
                                {spv::OpIsHelperInvocationEXT, spv::OpIsHelperInvocationEXT}};

constexpr OpRange acting_ops[] = {{spv::OpCopyMemory, spv::OpCopyMemory},
                                  {spv::OpImageWrite, spv::OpImageWrite},
                                  {spv::OpControlBarrier, spv::OpAtomicXor},
                                  {spv::OpKill, spv::OpKill},
                                  {spv::OpTerminateInvocation, spv::OpTerminateInvocation},
                                  {spv::OpBeginInvocationInterlockEXT, spv::OpEndInvocationInterlockEXT},
                                  {spv::OpDemoteToHelperInvocationEXT, spv::OpDemoteToHelperInvocationEXT}};

enum class Effect : uint8_t { unknown, pure, acts };

constexpr auto effects = [] {
    std::array<Effect, spv::OpIsHelperInvocationEXT + 1> all{};
    for (const auto& [first, last] : pure_ops) std::fill(&all[first], &all[last] + 1, Effect::pure);
    for (const auto& [first, last] : acting_ops) std::fill(&all[first], &all[last] + 1, Effect::acts);
    return all;
}();

bool has_effects(spv::Op op) {
    if (op >= effects.size() || effects[op] == Effect::unknown || !form_of(op).known) throw Malformed();
    return effects[op] == Effect::acts;
}

}  // namespace

class GraphMaker {
public:
    explicit GraphMaker(Graph& graph) : graph_(graph), module_(graph.source) {}

    void run() {
        const Section* sections[] = {&module_.imports, &module_.modes, &module_.annotations, &module_.globals,
                                     &module_.code};
        size_t words = 0, count = 0;
        for (const Section* section : sections) {
            words += section->words().size();
            count += std::distance(section->begin(), section->end());
        }
        graph_.words_.resize(words);
        graph_.read_.reserve(count);
        for (const Section* section : sections) {
            for (const Instruction one : *section) {
                if (one.op != spv::OpNop && one.op != spv::OpLine && one.op != spv::OpNoLine) place(make_node(one));
            }
        }
        if (function_ || std::distance(module_.entry_points.begin(), module_.entry_points.end()) != 1)
            throw Malformed();
        finish();
    }

private:
    Node& make_node(const Instruction& one) {
        const Id type = form_of(one.op).has_type ? graph_[one.type].result : 0;
        const std::span operands = std::span(graph_.words_).subspan(words_used_, one.operands.size());
        for (const uint32_t word : one.operands) graph_.words_[words_used_++] = word;
        Node& node = graph_.read_.emplace_back(Node{one.op, type, one.result, operands, has_effects(one.op)});
        if (one.result) graph_.definitions_[one.result] = &node;
        return node;
    }

    void place(Node& one) {
        if (function_) return place_in_function(one);
        switch (one.op) {
        case spv::OpExecutionMode:
        case spv::OpExecutionModeId: return graph_.modes.push_back(&one);
        case spv::OpDecorate:
        case spv::OpMemberDecorate: {
            const uint32_t decoration = one.operands[one.op == spv::OpDecorate ? 1 : 2];
            shares_memory_ |= decoration == spv::DecorationCoherent || decoration == spv::DecorationVolatile;
            has_buffer_blocks_ |= decoration == spv::DecorationBufferBlock;
            return decorations_.push_back(&one);
        }
        case spv::OpFunction:
            function_ = graph_.functions.emplace_back(&graph_.functions_.emplace_back(Function{&one}));
            one.block = &new_block();
            return;
        default: place_global(one);
        }
    }

    void place_global(Node& one) {
        if (!one.result || one.op == spv::OpLabel) throw Malformed();
        one.for_each_id([&](Id id) {
            if (graph_[id].block || id == one.result) throw Malformed();
        });
        if (one.is_variable_in(spv::StorageClassPrivate)) one.variable = &one;
        graph_.globals.push_back(&one);
    }

    Block& new_block() {
        return *function_->blocks.emplace_back(&graph_.blocks_.emplace_back(Block{.function = function_}));
    }

    void place_in_function(Node& one) {
        Block* block = function_->blocks.back();
        if (one.op == spv::OpFunctionEnd || (one.op == spv::OpLabel && block->label)) {
            if (!block->exit) throw Malformed();
            if (one.op == spv::OpFunctionEnd) {
                function_ = nullptr;
                return;
            }
            block = &new_block();
        }
        one.block = block;
        if (block->exit || (!block->label && one.op != spv::OpLabel && one.op != spv::OpFunctionParameter))
            throw Malformed();
        switch (one.op) {
        case spv::OpLabel: block->label = one.result; return;
        case spv::OpFunctionParameter:
            if (storage_of(one) == spv::StorageClassFunction) one.variable = &one;
            return function_->parameters.push_back(&one);
        case spv::OpVariable: return function_->variables.push_back(one.variable = &one);
        case spv::OpLoopMerge:
        case spv::OpSelectionMerge: block->merge = &one; return;
        case spv::OpSwitch:
            if (one.operands.size() % 2 || !is_word(graph_[one.operands[0]])) throw Malformed();
            break;
        case spv::OpPhi:
            if (one.operands.size() % 2) throw Malformed();
            break;
        default: find_effects(one);
        }
        if (!ends_block(one.op)) return block->code.push_back(&one);
        block->exit = &one;
    }

    bool is_word(const Node& value) const {
        const Node& type = graph_[value.type];
        return type.op == spv::OpTypeInt && type.operands[0] == 32;
    }

    uint32_t storage_of(const Node& value) const {
        const Node& type = graph_[value.type];
        return type.op == spv::OpTypePointer ? type.operands[0] : uint32_t{spv::StorageClassMax};
    }

    void find_effects(Node& one) const {
        switch (one.op) {
        case spv::OpAccessChain:
        case spv::OpInBoundsAccessChain:
        case spv::OpCopyObject: one.variable = graph_[one.operands[0]].variable; break;
        case spv::OpCopyMemory:
        case spv::OpStore:
        case spv::OpLoad: {
            // The other memory operands belong to Vulkan's memory model, and bring ids with them.
            const uint32_t access = one.instruction().mask();
            if (one.operands.size() > form_of(one.op).first_literal + 2U ||
                access & ~(spv::MemoryAccessVolatileMask | spv::MemoryAccessAlignedMask))
                throw Malformed();
            const Node& pointer = graph_[one.operands[0]];
            one.acts |= access & spv::MemoryAccessVolatileMask ||
                        (one.op == spv::OpStore ? !pointer.variable : may_await_others(storage_of(pointer)));
            break;
        }
        case spv::OpImageRead: one.acts = shares_memory_; break;
        case spv::OpExtInst:
            one.acts = Words(graph_[one.operands[0]].operands).text() != "GLSL.std.450" ||
                       one.operands[1] == GLSLstd450Modf || one.operands[1] == GLSLstd450Frexp;
            break;
        default: break;
        }
    }

    /// A loop that does nothing but read such memory is waiting for another thread.
    bool may_await_others(uint32_t storage) const {
        return shares_memory_ && (storage == spv::StorageClassStorageBuffer ||
                                  (storage == spv::StorageClassUniform && has_buffer_blocks_));
    }

    void finish() {
        for (Node* decoration : decorations_) {
            Node& target = graph_[decoration->operands[0]];
            decoration->decorations = target.decorations;
            target.decorations = decoration;
        }
        const auto entry = std::ranges::find(graph_.functions, module_.entry_function(),
                                             [](const Function* each) { return each->head->result; });
        if (entry == graph_.functions.end()) throw Malformed();
        std::iter_swap(graph_.functions.begin(), entry);

        for (const Id id : (*module_.entry_points.begin()).interface()) {
            Node& variable = graph_[id];
            if (variable.is_variable_in(spv::StorageClassOutput) || stays_unread(variable))
                graph_.interface.push_back(&variable);
        }
        for (Node* global : graph_.globals) {
            if (global->op != spv::OpVariable && global->decoration(spv::DecorationBuiltIn))
                graph_.interface.push_back(global);
        }
    }

    /// An input that makes the shader run for each sample, or one that does not simply fill one location.
    bool stays_unread(const Node& variable) const {
        if (!variable.is_variable_in(spv::StorageClassInput)) return false;
        if (variable.decoration(spv::DecorationSample)) return true;
        if (const uint32_t* built_in = variable.decoration(spv::DecorationBuiltIn))
            return *built_in == spv::BuiltInSampleId || *built_in == spv::BuiltInSamplePosition;
        return variable.decoration(spv::DecorationComponent) || graph_.pointee(variable).op > spv::OpTypeVector;
    }

    Graph& graph_;
    const Module& module_;
    size_t words_used_ = 0;
    Function* function_ = nullptr;
    std::vector<Node*> decorations_;
    bool shares_memory_ = false, has_buffer_blocks_ = false;
};

uint32_t* Node::decoration(spv::Decoration wanted) const {
    for (const Node* each = decorations; each; each = each->decorations) {
        if (each->op == spv::OpDecorate && each->operands[1] == wanted) return &each->operands.back();
    }
    return nullptr;
}

Graph::Graph(const Module& module) : source(module), definitions_(module.bound) {
    GraphMaker(*this).run();
}

Block& Graph::block(Id label) const {
    const Node& definition = (*this)[label];
    if (definition.op != spv::OpLabel) throw Malformed();
    return *definition.block;
}

Node& Graph::pointee(const Node& pointer) const {
    const Node& type = (*this)[pointer.type];
    if (type.op != spv::OpTypePointer) throw Malformed();
    return (*this)[type.operands[1]];
}

Node& Graph::add(spv::Op op, Id type, std::vector<uint32_t> operands) {
    Node& added = added_.emplace_back(Node{op, type, 0, added_words_.emplace_back(std::move(operands))});
    if (!form_of(op).has_result) return added;
    added.result = bound();
    return *definitions_.emplace_back(&added);
}

Id Graph::integer(Id type, uint32_t value) {
    const auto key = [](Id of, uint32_t number) { return uint64_t{of} << 32 | number; };
    if (integers_.empty()) {
        for (const Node* known : globals) {
            if (known->op == spv::OpConstant && (*this)[known->type].op == spv::OpTypeInt && !known->decorations)
                integers_.try_emplace(key(known->type, known->operands[0]), known->result);
        }
    }
    Id& id = integers_[key(type, value)];
    return id ? id : id = add(spv::OpConstant, type, {value}).result;
}

void Graph::decorate(Node& target, spv::Op op, std::vector<uint32_t> operands) {
    operands.insert(operands.begin(), target.result);
    Node& decoration = add(op, 0, std::move(operands));
    decoration.decorations = target.decorations;
    target.decorations = &decoration;
}

}  // namespace planish::spirv::canonical
