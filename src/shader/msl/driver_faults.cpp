// Ways around faults of Apple's compiler and drivers. KosmicKrisp's are numbered in Mesa's
// docs/drivers/kosmickrisp/workarounds.rst, and Dawn's are toggles in its PhysicalDeviceMTL.mm.
#include <fmt/core.h>

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "shader/msl/writer.h"

namespace planish::msl {

using spirv_cross::SPIRBlock;
using spirv_cross::SPIRType;

bool Writer::has_matrix(const SPIRType& type) const {
    return type.columns > 1 || std::any_of(type.member_types.begin(), type.member_types.end(),
                                           [&](uint32_t member) { return has_matrix(get<SPIRType>(member)); });
}

// KosmicKrisp's workaround 1: an array that starts undefined can crash the compiler of macOS 15.4. The option leaves
// out those whose length is a specialization constant, which are marked as their own initialisers.
void Writer::zero_variables() {
    options.force_zero_initialized_variables = true;
    ir.for_each_typed_id<spirv_cross::SPIRVariable>([&](uint32_t id, spirv_cross::SPIRVariable& variable) {
        const bool is_own =
            variable.storage == spv::StorageClassFunction || variable.storage == spv::StorageClassPrivate;
        if (is_own && !variable.initializer && !type_can_zero_initialize(get_variable_data_type(variable)))
            variable.initializer = id;
    });
}

std::string Writer::to_initializer_expression(const spirv_cross::SPIRVariable& variable) {
    return variable.initializer == variable.self ? "{}" : CompilerMSL::to_initializer_expression(variable);
}

// ANGLE's emulate_alpha_to_coverage: Intel's and AMD's GPUs ignore that state if the shader writes a sample mask.
void Writer::mask_by_alpha() {
    if (!desc_.alpha_to_coverage || get_execution_model() != spv::ExecutionModelFragment) return;
    for (const spirv_cross::Resource& output : get_shader_resources(get_active_interface_variables()).stage_outputs) {
        const uint32_t id = output.id, width = get<SPIRType>(output.base_type_id).vecsize;
        const bool holds_alpha = get_decoration(id, spv::DecorationComponent) + width == 4;
        if (!holds_alpha || get_decoration(id, spv::DecorationLocation) || get_decoration(id, spv::DecorationIndex))
            continue;
        get<spirv_cross::SPIRFunction>(ir.default_entry_point).fixup_hooks_out.push_back([this, id, width] {
            statement(builtin_to_glsl(spv::BuiltInSampleMask, spv::StorageClassOutput),
                      " &= (1u << uint(saturate(float(", components_of(id, width - 1, 1),
                      ")) * float(get_num_samples()) + 0.5)) - 1u;");
        });
    }
}

// KosmicKrisp's workaround 7: where a shader writes depth, Apple's GPUs may test stencil early and ignore its sample
// mask. A discard that may happen keeps the tests late.
void Writer::discard_masked_fragments() {
    const bool writes_mask = active_output_builtins.get(spv::BuiltInSampleMask) || desc_.sample_mask != ~0U;
    if (!writes_mask || !desc_.depth || !active_output_builtins.get(spv::BuiltInFragDepth)) return;
    get<spirv_cross::SPIRFunction>(ir.default_entry_point).fixup_hooks_out.push_back([this] {
        statement("if ((", builtin_to_glsl(spv::BuiltInSampleMask, spv::StorageClassOutput),
                  " & ((1u << get_num_samples()) - 1u)) == 0u) discard_fragment();");
    });
}

// KosmicKrisp's workaround 6: on macOS 26, a loop may not see what its last turn stored in a buffer. By workaround 15,
// `volatile` alone cures that, and with `coherent` it is miscompiled.
void Writer::keep_looped_stores() {
    std::unordered_map<uint32_t, uint32_t> buffers;  // By a pointer into one.
    ir.for_each_typed_id<spirv_cross::SPIRVariable>([&](uint32_t id, const spirv_cross::SPIRVariable& variable) {
        const SPIRType& block = get<SPIRType>(get<SPIRType>(variable.basetype).self);
        if (variable.storage != spv::StorageClassStorageBuffer &&
            !has_decoration(block.self, spv::DecorationBufferBlock))
            return;
        if (!has_matrix(block)) {
            buffers[id] = id;
            return;
        }
        // A matrix is a class in MSL, with no volatile methods.
        for (const spv::Decoration decoration : {spv::DecorationVolatile, spv::DecorationCoherent}) {
            unset_decoration(id, decoration);
            for (uint32_t i = 0; i < block.member_types.size(); ++i) unset_member_decoration(block.self, i, decoration);
        }
    });
    if (buffers.empty()) return;

    struct Accesses {
        std::unordered_set<uint32_t> loaded, stored, callees;
    };
    Accesses looped;
    std::unordered_map<uint32_t, Accesses> outside_loops;  // By function.
    ir.for_each_typed_id<spirv_cross::SPIRFunction>([&](uint32_t id, const spirv_cross::SPIRFunction& function) {
        for (const NestedBlock& nested : nested_blocks(function)) {
            const SPIRBlock& block = get<SPIRBlock>(nested.id);
            Accesses& accesses = nested.loop || block.merge == SPIRBlock::MergeLoop ? looped : outside_loops[id];
            for (const spirv_cross::Instruction& one : block.ops) {
                const uint32_t* operands = stream(one);
                if (one.op == spv::OpFunctionCall) accesses.callees.insert(operands[2]);
                if (one.op == spv::OpStore && buffers.contains(operands[0]))
                    accesses.stored.insert(buffers[operands[0]]);
                const bool chains = one.op == spv::OpAccessChain || one.op == spv::OpInBoundsAccessChain;
                if ((!chains && one.op != spv::OpLoad) || !buffers.contains(operands[2])) continue;
                const uint32_t buffer = buffers[operands[2]];
                if (chains) buffers[operands[1]] = buffer;
                if (!chains) accesses.loaded.insert(buffer);
            }
        }
    });
    for (std::vector<uint32_t> callees(looped.callees.begin(), looped.callees.end()); !callees.empty();) {
        Accesses called = std::exchange(outside_loops[callees.back()], {});
        callees.pop_back();
        callees.insert(callees.end(), called.callees.begin(), called.callees.end());
        looped.loaded.merge(called.loaded);
        looped.stored.merge(called.stored);
    }
    for (const uint32_t buffer : looped.stored) {
        if (looped.loaded.contains(buffer)) set_decoration(buffer, spv::DecorationVolatile);
    }
}

// KosmicKrisp's workaround 5: on macOS 26, a discard that always happens is moved ahead of the stores before it. A
// shader that has both keeps a flag for helpers, and a helper has nothing to discard.
void Writer::make_discard_conditional() {
    if (!needs_frag_discard_checks()) return;
    const std::string is_helper = builtin_to_glsl(spv::BuiltInHelperInvocation, spv::StorageClassInput);
    backend.discard_literal = fmt::format("{0} ? void() : ({0} = true, discard_fragment())", is_helper);
    backend.demote_literal = backend.discard_literal;
}

// KosmicKrisp's workaround 2: a loop with no condition of its own can crash or hang the compiler. Such a loop counts
// its turns, and ends after more than a GPU may take. The count is an OpLoopMerge among the header's instructions.
void Writer::count_endless_loops() {
    const auto is_constant = [&](const SPIRBlock& block) {
        return block.terminator == SPIRBlock::Select && maybe_get<spirv_cross::SPIRConstant>(block.condition);
    };
    ir.for_each_typed_id<SPIRBlock>([&](uint32_t, SPIRBlock& header) {
        if (header.merge != SPIRBlock::MergeLoop || counts_turns(header)) return;
        SPIRBlock& latch = get<SPIRBlock>(header.continue_block);
        // SPIRV-Cross has not analysed a function that nothing calls, and will not write it.
        if (!latch.loop_dominator) return;
        const SPIRBlock::ContinueBlockType latch_type = continue_block_type(latch);
        // SPIRV-Cross keeps the condition in the body if the step needs statements of its own.
        if (latch_type == SPIRBlock::ComplexLoop) header.complex_continue = true;
        const bool tests_next = block_is_loop_candidate(header, SPIRBlock::MergeToDirectForLoop);
        const bool tests_first = tests_next || block_is_loop_candidate(header, SPIRBlock::MergeToSelectForLoop) ||
                                 block_is_loop_candidate(header, SPIRBlock::MergeToSelectContinueForLoop);
        if (tests_first && !is_constant(tests_next ? get<SPIRBlock>(header.next_block) : header)) return;
        const bool tests_last = !tests_first && latch_type == SPIRBlock::DoWhileLoop;
        if (tests_last && !(is_constant(latch) && get<spirv_cross::SPIRConstant>(latch.condition).scalar())) return;
        header.disable_block_optimization = true;
        latch.complex_continue = true;
        const spirv_cross::Instruction count{.op = spv::OpLoopMerge, .offset = 1};
        header.ops.insert(header.ops.begin(), count);
    });
}

bool Writer::counts_turns(const SPIRBlock& block) {
    return !block.ops.empty() && block.ops[0].op == spv::OpLoopMerge;
}

void Writer::emit_block_hints(const SPIRBlock& block) {
    if (counts_turns(block)) statement("uint spvTurns", block.self, " = 0u;");
}

void Writer::emit_loop_count() {
    // SPIRV-Cross copies this table at each `continue` of such a loop. It only saves writing an expression twice.
    constexpr size_t most_counts_kept = 64;
    if (expression_usage_counts.size() > most_counts_kept)
        expression_usage_counts = decltype(expression_usage_counts)();
    statement("if (++spvTurns", current_emitting_block->self, " == 0xffffffffu) break;");
}

// Dawn's MetalPolyfillBoolVecDynamicStore: on Intel's GPUs, a store to a component of a boolean vector fails if the
// component is chosen at run time. The whole vector is stored instead.
bool Writer::store_boolean_component(const spirv_cross::Instruction& instruction) {
    const uint32_t* operands = stream(instruction);
    const auto gives_boolean = [&] { return get<SPIRType>(operands[0]).basetype == SPIRType::Boolean; };
    if (instruction.op == spv::OpVectorInsertDynamic && gives_boolean()) {
        const uint32_t width = get<SPIRType>(operands[0]).vecsize;
        const std::string vector = to_unpacked_expression(operands[2]);
        emit_op(operands[0], operands[1], with_component(vector, width, operands[4], operands[3]), false);
        return true;
    }
    if ((instruction.op == spv::OpAccessChain || instruction.op == spv::OpInBoundsAccessChain) && gives_boolean())
        boolean_chains_[operands[1]] = {operands + 2, operands + instruction.length};
    if (instruction.op != spv::OpStore || !boolean_chains_.contains(operands[0])) return false;

    const std::vector<uint32_t>& chain = boolean_chains_[operands[0]];
    const uint32_t width = width_of_indexed_booleans(chain);
    if (!width) return false;
    const auto steps = static_cast<uint32_t>(chain.size() - 2);
    const std::string vector = access_chain(chain[0], &chain[1], steps, expression_type(operands[1]));
    statement(vector, " = ", with_component(vector, width, chain.back(), operands[1]), ";");
    register_write(operands[0]);
    return true;
}

uint32_t Writer::width_of_indexed_booleans(const std::vector<uint32_t>& chain) {
    if (chain.size() < 2 || maybe_get<spirv_cross::SPIRConstant>(chain.back())) return 0;
    bool are_shorts = expression_type(chain[0]).storage == spv::StorageClassWorkgroup;
    const SPIRType* type = &get_pointee_type(expression_type(chain[0]));
    for (size_t i = 1; i + 1 < chain.size(); ++i) {
        const bool is_struct = type->array.empty() && type->basetype == SPIRType::Struct;
        are_shorts = are_shorts || (is_struct && members_are_shorts_);
        type = &get<SPIRType>(is_struct ? type->member_types[evaluate_constant_u32(chain[i])] : type->parent_type);
    }
    return type->array.empty() && !are_shorts ? type->vecsize : 0;
}

std::string Writer::with_component(const std::string& booleans, uint32_t width, uint32_t index, uint32_t value) {
    const std::string_view numbers = std::string_view("0, 1, 2, 3").substr(0, 3 * width - 2);
    return fmt::format("select({0}, bool{1}({2}), uint{1}({3}) == uint({4}))", booleans, width,
                       to_unpacked_expression(value), numbers, to_unpacked_expression(index));
}

// Dawn's MetalPolyfillUnpack2x16snorm and unorm: the library's functions are wrong on AMD's GPUs, and from the M3 on.
void Writer::emit_unpack_2x16(uint32_t type, uint32_t id, bool is_signed, uint32_t word) {
    const char* formula = is_signed ? "precise::max(float2(as_type<short2>({})) / 32767.0, float2(-1.0))"
                                    : "float2(as_type<ushort2>({})) / 65535.0";
    emit_op(type, id, fmt::format(fmt::runtime(formula), to_unpacked_expression(word)), should_forward(word));
    inherit_expression_dependencies(id, word);
}

}  // namespace planish::msl
