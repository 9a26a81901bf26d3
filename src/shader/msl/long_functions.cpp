// SPIRV-Cross finds the loop around each block, and the scope of each variable, by walks through the whole function.
// For a long function these steps find both in one walk, and hide the variables from it meanwhile.
#include <span>
#include <unordered_map>
#include <unordered_set>

#include "shader/msl/writer.h"

namespace planish::msl {

using spirv_cross::SPIRBlock;
using spirv_cross::SPIRFunction;
using spirv_cross::SPIRVariable;

namespace {

constexpr size_t long_function = 256;  // Blocks or variables.

}  // namespace

void Writer::ease_long_functions() {
    ir.for_each_typed_id<SPIRFunction>([&](uint32_t id, SPIRFunction& function) {
        if (function.blocks.size() <= long_function && function.local_variables.size() <= long_function) return;
        const std::vector<NestedBlock> blocks = nested_blocks(function);
        for (const NestedBlock& block : blocks) {
            // SPIRV-Cross takes what this map says of any block for the loop around it.
            if (!is_continue(block.id))
                ir.continue_block_to_loop_header.emplace(block.id, block.loop ? block.loop : SPIRBlock::NoDominator);
        }
        number_namesakes(function);
        declare_outside_constructs(function, blocks);
        hidden_locals_[id] = std::move(function.local_variables);
        function.local_variables.clear();
    });
}

void Writer::restore_long_functions() {
    for (const auto& [id, hidden] : hidden_locals_) {
        auto& locals = get<SPIRFunction>(id).local_variables;
        locals.insert(locals.begin(), hidden.begin(), hidden.end());
    }
}

// SPIRV-Cross tries i_1, i_2 and so on from the start for each variable named i.
void Writer::number_namesakes(const SPIRFunction& function) {
    std::unordered_map<std::string, uint32_t> counts;
    for (const uint32_t variable : function.local_variables) {
        const std::string name = get_name(variable);
        if (const uint32_t earlier = counts[name]++; earlier && !name.empty())
            set_name(variable, name + (name.ends_with('_') ? "" : "_") + std::to_string(earlier));
    }
}

std::vector<Writer::NestedBlock> Writer::nested_blocks(const SPIRFunction& function) {
    struct Pending {
        uint32_t id, loop;
        bool is_outermost;
    };
    std::vector<NestedBlock> blocks;
    std::vector<Pending> pending;
    std::unordered_set<uint32_t> seen{0};
    const auto visit = [&](const Pending& next) {
        if (seen.insert(next.id).second) pending.push_back(next);
    };
    visit({function.entry_block, 0, true});
    for (uint32_t anchor = 0; !pending.empty();) {
        const Pending at = pending.back();
        pending.pop_back();
        const SPIRBlock& block = get<SPIRBlock>(at.id);
        const bool starts_loop = block.merge == SPIRBlock::MergeLoop;
        if (at.is_outermost && !starts_loop) anchor = at.id;
        blocks.push_back({at.id, at.loop, anchor});

        // A merge block is claimed first, so that it comes after all of its construct.
        if (block.merge != SPIRBlock::MergeNone)
            visit({starts_loop ? block.merge_block : block.next_block, at.loop, at.is_outermost});
        const uint32_t loop = starts_loop ? at.id : at.loop;
        const bool stays_outermost = at.is_outermost && block.merge == SPIRBlock::MergeNone;
        for (const uint32_t next :
             {block.continue_block, block.next_block, block.true_block, block.false_block, block.default_block})
            visit({next, loop, stays_outermost && block.terminator == SPIRBlock::Direct});
        if (block.terminator != SPIRBlock::MultiSelect) continue;
        for (const SPIRBlock::Case& label : get_case_list(block)) visit({label.block, loop, false});
    }
    return blocks;
}

// Each variable is declared by the anchor of the first block that mentions it, which dominates all that follow.
void Writer::declare_outside_constructs(const SPIRFunction& function, const std::vector<NestedBlock>& blocks) {
    std::unordered_set<uint32_t> undeclared(function.local_variables.begin(), function.local_variables.end());
    const auto declare = [&](uint32_t variable, uint32_t block) {
        if (!undeclared.erase(variable)) return;
        get<SPIRVariable>(variable).dominator = block;
        get<SPIRBlock>(block).dominated_variables.push_back(variable);
    };
    // The variable of a phi is written in blocks that do not mention it.
    for (const uint32_t variable : function.local_variables) {
        if (get<SPIRVariable>(variable).phi_variable) declare(variable, function.entry_block);
    }
    for (const NestedBlock& block : blocks) {
        for (const spirv_cross::Instruction& one : get<SPIRBlock>(block.id).ops) {
            // A literal that looks like a variable only has it declared sooner.
            for (const uint32_t word : std::span(stream(one), one.length)) declare(word, block.anchor);
        }
    }
}

}  // namespace planish::msl
