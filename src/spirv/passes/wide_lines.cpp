#include "spirv/passes/wide_lines.h"

#include <spirv/unified1/GLSL.std.450.h>

#include "spirv/builder.h"
#include "spirv/index.h"

namespace planish::spirv {
namespace {

/// A line at 45 degrees is x-major, however its derivatives are rounded.
constexpr float tie_margin = 1.002F;

Id add_position_varying(Builder& builder, spv::StorageClass storage, uint32_t location) {
    const Id vector = builder.type(spv::OpTypeVector, {builder.type(spv::OpTypeFloat, {32}), 4});
    const Id variable = builder.global(storage, vector);
    builder.decorate(variable, spv::DecorationLocation, {location});
    builder.add_to_interface(variable);
    return variable;
}

/// What is interpolated along a line changes fastest along its major axis.
Id is_x_major(Builder& builder, Id variable) {
    const Id scalar = builder.type(spv::OpTypeFloat, {32}), pair = builder.type(spv::OpTypeVector, {scalar, 2});
    const Id clip = builder.op(spv::OpLoad, builder.type(spv::OpTypeVector, {scalar, 4}), {variable});
    const Id xy = builder.op(spv::OpVectorShuffle, pair, {clip, clip, 0, 1});
    const Id ww = builder.op(spv::OpVectorShuffle, pair, {clip, clip, 3, 3});
    const Id place = builder.op(spv::OpFDiv, pair, {xy, ww});
    const Id across = builder.glsl(GLSLstd450Length, scalar, {builder.op(spv::OpDPdx, pair, {place})});
    const Id down = builder.glsl(GLSLstd450Length, scalar, {builder.op(spv::OpDPdy, pair, {place})});
    const Id favoured = builder.op(spv::OpFMul, scalar, {across, builder.real(tie_margin)});
    return builder.op(spv::OpFOrdGreaterThanEqual, builder.type(spv::OpTypeBool), {favoured, down});
}

}  // namespace

Module export_position(const Module& module, uint32_t location) {
    const Index index(module);
    const Id position = index.find_variable(spv::StorageClassOutput, spv::DecorationBuiltIn, spv::BuiltInPosition);
    Builder builder(module);
    const Id output = add_position_varying(builder, spv::StorageClassOutput, location);
    const Id vector = builder.type(spv::OpTypeVector, {builder.type(spv::OpTypeFloat, {32}), 4});
    builder.copy_code(module, [&] {
        if (!position) return;
        const Id pointer = builder.built_in_output(index, position, spv::BuiltInPosition);
        builder.act(spv::OpStore, {output, builder.op(spv::OpLoad, vector, {pointer})});
    });
    return builder.take();
}

// The test goes in a new first block, which takes over the variables, so that phis still name the old one.
Module keep_lines_along(const Module& module, uint32_t location, bool x_major) {
    Builder builder(module);
    const Id input = add_position_varying(builder, spv::StorageClassInput, location);
    bool before_test = false;
    Id first_block = 0;
    for (const Instruction one : module.code) {
        if (one.op == spv::OpFunction) {
            before_test = one.result == module.entry_function();
        } else if (before_test && one.op == spv::OpLabel) {
            first_block = one.result;
            builder.label(builder.new_id());
            continue;
        } else if (before_test && one.op != spv::OpVariable && one.op != spv::OpLine && one.op != spv::OpNoLine) {
            const Id along_x = is_x_major(builder, input), kill = builder.new_id();
            builder.act(spv::OpSelectionMerge, {first_block, spv::SelectionControlMaskNone});
            builder.act(spv::OpBranchConditional,
                        {along_x, x_major ? first_block : kill, x_major ? kill : first_block});
            builder.label(kill);
            builder.act(spv::OpKill);
            builder.label(first_block);
            before_test = false;
        }
        builder.add(one);
    }
    // Early tests would write depth and stencil for the lines that are discarded.
    Module result = builder.take();
    result.modes.erase_if([](const Instruction& mode) { return mode[1] == spv::ExecutionModeEarlyFragmentTests; });
    return result;
}

}  // namespace planish::spirv
