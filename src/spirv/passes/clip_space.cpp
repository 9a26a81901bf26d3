#include "spirv/passes/clip_space.h"

#include <bit>

#include "spirv/builder.h"
#include "spirv/index.h"

namespace planish::spirv {
namespace {

/// The other operand of an operation of two, if one of them passes the test. Otherwise zero.
Id operand_beside(const Instruction& one, spv::Op op, auto test) {
    if (one.op != op) return 0;
    return test(one[1]) ? one[0] : test(one[0]) ? one[1] : 0;
}

/// The z of a position that is built as (x, y, (z + w) * 0.5, w), or zero. A reversed depth buffer needs the very
/// bits: near zero, the sum has lost most of them.
Id depth_before_halving(const Index& index, Id position) {
    const Instruction built = index[position];
    if (built.op != spv::OpCompositeConstruct || built.operands.size() != 4) return 0;
    const Id sum = operand_beside(index[built[2]], spv::OpFMul, [&](Id id) {
        return index[id].op == spv::OpConstant && index[id][0] == std::bit_cast<uint32_t>(0.5F);
    });
    return sum ? operand_beside(index[sum], spv::OpFAdd, [&](Id id) { return id == built[3]; }) : 0;
}

bool points_into(const Index& index, Id pointer, Id variable) {
    return pointer == variable || (is_access_chain(index[pointer].op) && index[pointer][0] == variable);
}

}  // namespace

Module adjust_clip_space(const Module& module, bool flip_y, bool restore_depth) {
    const Index index(module);
    const Id variable = index.find_variable(spv::StorageClassOutput, spv::DecorationBuiltIn, spv::BuiltInPosition);
    if (!variable) return module;
    Builder builder(module);
    const Id scalar = builder.type(spv::OpTypeFloat, {32}), vector = builder.type(spv::OpTypeVector, {scalar, 4});

    // That of the block's last store of a vector there, which is follow_opengl's where the block returns.
    Id given_depth = 0;
    const auto watch = [&](const Instruction& one) {
        if (one.op == spv::OpLabel) given_depth = 0;
        if (one.op == spv::OpStore && points_into(index, one[0], variable) && index[one[1]].type == vector)
            given_depth = depth_before_halving(index, one[1]);
        return false;
    };
    const auto adjust = [&] {
        const Id pointer = builder.built_in_output(index, variable, spv::BuiltInPosition);
        const Id position = builder.op(spv::OpLoad, vector, {pointer});
        Id parts[4];
        for (uint32_t i = 0; i < 4; ++i) parts[i] = builder.op(spv::OpCompositeExtract, scalar, {position, i});
        auto& [x, y, z, w] = parts;
        if (flip_y) y = builder.op(spv::OpFNegate, scalar, {y});
        if (restore_depth && given_depth) z = given_depth;
        if (restore_depth && !given_depth)
            z = builder.op(spv::OpFSub, scalar, {builder.op(spv::OpFAdd, scalar, {z, z}), w});
        builder.act(spv::OpStore, {pointer, builder.op(spv::OpCompositeConstruct, vector, {x, y, z, w})});
    };
    builder.copy_code(module, adjust, watch);
    return builder.take();
}

}  // namespace planish::spirv
