#include "spirv/passes/opengl.h"

#include "spirv/builder.h"
#include "spirv/index.h"

namespace planish::spirv {
namespace {

void convert_position(Builder& builder, const Index& index, Id variable) {
    const Id scalar = builder.type(spv::OpTypeFloat, {32}), vector = builder.type(spv::OpTypeVector, {scalar, 4});
    const Id pointer = builder.built_in_output(index, variable, spv::BuiltInPosition);
    const Id given = builder.op(spv::OpLoad, vector, {pointer});
    const auto part = [&](uint32_t component) {
        return builder.op(spv::OpCompositeExtract, scalar, {given, component});
    };
    const Id x = part(0), y = builder.op(spv::OpFNegate, scalar, {part(1)}), w = part(3);
    const Id z = builder.op(spv::OpFMul, scalar, {builder.op(spv::OpFAdd, scalar, {part(2), w}), builder.real(0.5F)});
    builder.act(spv::OpStore, {pointer, builder.op(spv::OpCompositeConstruct, vector, {x, y, z, w})});
}

/// False for a load of anything else.
bool load_point_coordinate(Builder& builder, const Index& index, const Instruction& load, Id variable) {
    const Instruction source = index[load[0]];
    const bool whole = load[0] == variable;
    if (!whole && !(is_access_chain(source.op) && source.operands.size() == 2 && source[0] == variable)) return false;
    const Id scalar = builder.type(spv::OpTypeFloat, {32}), vector = index.pointee(variable);
    const Id given = builder.op(spv::OpLoad, vector, {variable});
    const Id t = builder.op(spv::OpCompositeExtract, scalar, {given, 1});
    const Id turned =
        builder.op(spv::OpCompositeInsert, vector, {builder.op(spv::OpFSub, scalar, {builder.real(1), t}), given, 1});
    if (whole) builder.add({spv::OpCopyObject, load.type, load.result, {turned}});
    if (!whole) builder.add({spv::OpVectorExtractDynamic, load.type, load.result, {turned, source[1]}});
    return true;
}

}  // namespace

Module follow_opengl(const Module& module) {
    const Index index(module);
    const Id position = index.find_variable(spv::StorageClassOutput, spv::DecorationBuiltIn, spv::BuiltInPosition);
    const Id coordinate = index.find_variable(spv::StorageClassInput, spv::DecorationBuiltIn, spv::BuiltInPointCoord);
    if (!position && !coordinate) return module;
    Builder builder(module);
    const auto convert = [&] {
        if (position) convert_position(builder, index, position);
    };
    builder.copy_code(module, convert, [&](const Instruction& one) {
        return one.op == spv::OpLoad && coordinate && load_point_coordinate(builder, index, one, coordinate);
    });
    return builder.take();
}

bool has_flat_input(const Module& module) try {
    const Index index(module);
    return std::ranges::any_of(index.variables(spv::StorageClassInput), [&](Id id) {
        return !index.decoration(id, spv::DecorationBuiltIn) &&
               (index.decoration(id, spv::DecorationFlat) ||
                index.member_decoration(index.element(index.pointee(id)), spv::DecorationFlat));
    });
} catch (const Malformed&) {
    return false;
}

}  // namespace planish::spirv
