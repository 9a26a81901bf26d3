// Three of SPIRV-Cross's analyses are quadratic in a function's length. These steps leave the code as it would be, and
// touch only functions that no person would write.
#include <unordered_map>
#include <unordered_set>

#include "shader/msl/writer.h"

namespace planish::msl {

using spirv_cross::SPIRBlock;
using spirv_cross::SPIRFunction;

namespace {

constexpr size_t long_block = 1024;    // Instructions.
constexpr size_t long_function = 256;  // Blocks or variables.

}  // namespace

void Writer::ease_long_functions() {
    std::vector<SPIRFunction*> functions;
    ir.for_each_typed_id<SPIRFunction>([&](uint32_t, SPIRFunction& function) { functions.push_back(&function); });
    for (SPIRFunction* function : functions) {
        for (size_t i = 0, count = function->blocks.size(); i < count; ++i) split_block(*function, function->blocks[i]);
        if (function->blocks.size() > long_function) mark_blocks_outside_loops(*function);
        if (function->local_variables.size() > long_function) number_namesakes(*function);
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

// SPIRV-Cross searches a block from its start once for each variable that is declared there.
void Writer::split_block(SPIRFunction& function, uint32_t id) {
    SPIRBlock* piece = &get<SPIRBlock>(id);
    if (piece->ops.size() <= long_block || piece->merge == SPIRBlock::MergeLoop || is_continue(id)) return;
    const auto instructions = std::move(piece->ops);
    const auto phis = std::move(piece->phi_variables);
    piece->ops.clear();
    piece->phi_variables.clear();
    const SPIRBlock ending = *piece;

    const auto become = [](SPIRBlock& block, const SPIRBlock& pattern) {
        const uint32_t self = block.self;
        block = pattern;
        block.self = self;
    };
    become(*piece, {});
    piece->phi_variables = phis;
    size_t done = 0;
    for (; instructions.size() - done > long_block; done += long_block) {
        const uint32_t next = ir.increase_bound_by(1);
        piece->ops.insert(piece->ops.end(), instructions.begin() + done, instructions.begin() + done + long_block);
        piece->terminator = SPIRBlock::Direct;
        piece->next_block = next;
        piece = &set<SPIRBlock>(next);
        function.blocks.push_back(next);
    }
    become(*piece, ending);
    piece->ops.insert(piece->ops.end(), instructions.begin() + done, instructions.end());
    for (const uint32_t other : function.blocks) {
        for (SPIRBlock::Phi& phi : get<SPIRBlock>(other).phi_variables) {
            if (phi.parent == id) phi.parent = piece->self;
        }
    }
}

// To find the loop around a block, SPIRV-Cross walks back to the function's start, unless this map has the answer.
void Writer::mark_blocks_outside_loops(const SPIRFunction& function) {
    std::unordered_set<uint32_t> seen{0};
    for (std::vector<uint32_t> pending{function.entry_block}; !pending.empty();) {
        const uint32_t id = pending.back();
        pending.pop_back();
        if (!seen.insert(id).second) continue;
        const SPIRBlock& block = get<SPIRBlock>(id);
        if (block.merge == SPIRBlock::MergeLoop) {
            pending.push_back(block.merge_block);
            continue;
        }
        ir.continue_block_to_loop_header.emplace(id, SPIRBlock::NoDominator);
        pending.insert(pending.end(), {block.next_block, block.true_block, block.false_block});
    }
}

}  // namespace planish::msl
