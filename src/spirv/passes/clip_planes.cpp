#include "spirv/passes/clip_planes.h"

#include "spirv/builder.h"

namespace planish::spirv {
namespace {

Id declare_planes(Builder& builder, Id plane, Place place) {
    const Id array = builder.declare(spv::OpTypeArray, 0, {plane, builder.integer(clip_plane_count)});
    builder.decorate(array, spv::DecorationArrayStride, {16});
    const Id block = builder.declare(spv::OpTypeStruct, 0, {array});
    builder.decorate(block, spv::DecorationBlock);
    builder.decorate(block, 0, spv::DecorationOffset, {0});
    const Id variable = builder.global(spv::StorageClassUniform, block);
    builder.decorate(variable, spv::DecorationDescriptorSet, {place.set});
    builder.decorate(variable, spv::DecorationBinding, {place.binding});
    return variable;
}

Id declare_distances(Builder& builder, Id distance) {
    builder.require(spv::CapabilityClipDistance);
    const Id array = builder.declare(spv::OpTypeArray, 0, {distance, builder.integer(clip_plane_count)});
    const Id variable = builder.global(spv::StorageClassOutput, array);
    builder.decorate(variable, spv::DecorationBuiltIn, {spv::BuiltInClipDistance});
    builder.add_to_interface(variable);
    return variable;
}

}  // namespace

bool has_distances(const Module& module) {
    return module.annotations.any([](const Instruction& one) {
        if (one.op != spv::OpDecorate && one.op != spv::OpMemberDecorate) return false;
        const Words decoration = one.operands.from(one.op == spv::OpDecorate ? 1 : 2);
        if (decoration.size() < 2 || decoration[0] != spv::DecorationBuiltIn) return false;
        return decoration[1] == spv::BuiltInClipDistance || decoration[1] == spv::BuiltInCullDistance;
    });
}

Module clip_by_planes(const Module& module, Place block) {
    const Index index(module);
    const Id position = index.find_variable(spv::StorageClassOutput, spv::DecorationBuiltIn, spv::BuiltInPosition);
    Builder builder(module);
    const Id scalar = builder.type(spv::OpTypeFloat, {32}), vector = builder.type(spv::OpTypeVector, {scalar, 4});
    const Id planes = declare_planes(builder, vector, block), distances = declare_distances(builder, scalar);
    if (module.lists_every_global()) builder.add_to_interface(planes);
    const Id to_plane = builder.pointer(spv::StorageClassUniform, vector);
    const Id to_distance = builder.pointer(spv::StorageClassOutput, scalar);

    const auto write_distances = [&] {
        if (!position) return;
        const Id point =
            builder.op(spv::OpLoad, vector, {builder.built_in_output(index, position, spv::BuiltInPosition)});
        for (uint32_t i = 0; i < clip_plane_count; ++i) {
            const Id from = builder.op(spv::OpAccessChain, to_plane, {planes, builder.integer(0), builder.integer(i)});
            const Id distance = builder.op(spv::OpDot, scalar, {builder.op(spv::OpLoad, vector, {from}), point});
            const Id to = builder.op(spv::OpAccessChain, to_distance, {distances, builder.integer(i)});
            builder.act(spv::OpStore, {to, distance});
        }
    };
    builder.copy_code(module, write_distances);
    return builder.take();
}

}  // namespace planish::spirv
