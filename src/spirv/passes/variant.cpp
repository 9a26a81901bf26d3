#include "spirv/passes/variant.h"

#include <unordered_map>

#include "spirv/builder.h"
#include "spirv/index.h"
#include "spirv/passes/clip_space.h"
#include "spirv/passes/convert_input.h"
#include "spirv/passes/sample_shading.h"

namespace planish::spirv {
namespace {

/// Declares an output anew with another type, and casts what is stored in it or loaded from it.
Module retype_output(const Module& module, const Varying& output, ScalarType scalar) {
    const Index index(module);
    const Id variable = index.find_variable(spv::StorageClassOutput, spv::DecorationLocation, output.location);
    if (index[variable].operands.size() > 1) throw Malformed();
    Builder builder(module);
    const Id component = scalar == ScalarType::float32
                             ? builder.type(spv::OpTypeFloat, {32})
                             : builder.type(spv::OpTypeInt, {32, scalar == ScalarType::int32});
    const Id whole =
        output.components > 1 ? builder.type(spv::OpTypeVector, {component, output.components}) : component;
    builder.redeclare(variable, spv::StorageClassOutput, whole);
    std::unordered_map<Id, Id> pointees{{variable, whole}};
    for (const Instruction one : module.code) {
        const bool is_chain = one.op == spv::OpAccessChain || one.op == spv::OpInBoundsAccessChain;
        const bool is_access = is_chain || one.op == spv::OpLoad || one.op == spv::OpStore;
        if (const auto found = is_access ? pointees.find(one[0]) : pointees.end(); found != pointees.end()) {
            const Id type = found->second;
            if (one.op == spv::OpStore) {
                builder.act(spv::OpStore, {one[0], builder.op(spv::OpBitcast, type, {one[1]})});
            } else if (one.op == spv::OpLoad) {
                builder.op(spv::OpBitcast, one.type, {builder.op(spv::OpLoad, type, {one[0]})});
                builder.rename_last(one.result);
            } else {
                const Id part = pointees[one.result] = one.operands.size() > 1 ? component : type;
                builder.add({one.op, builder.pointer(spv::StorageClassOutput, part), one.result, one.operands});
            }
            continue;
        }
        one.for_each_id([&](Id id) {
            if (pointees.contains(id)) throw Malformed();
        });
        builder.add(one);
    }
    return builder.take();
}

void move_inputs(Module& module, const std::vector<Varying>& inputs, std::span<const uint32_t> locations) {
    const Index index(module);
    for (const Id id : index.variables(spv::StorageClassInput)) {
        const uint32_t* location = index.decoration(id, spv::DecorationLocation);
        const auto input = location ? std::ranges::find(inputs, *location, &Varying::location) : inputs.end();
        if (input != inputs.end()) module.annotations.set(*location, locations[input - inputs.begin()]);
    }
}

void make_dual_source(Module& module) {
    const Index index(module);
    const Id second = index.find_variable(spv::StorageClassOutput, spv::DecorationLocation, 1);
    const uint32_t* location = index.decoration(second, spv::DecorationLocation);
    if (!location) return;
    module.annotations.set(*location, 0);
    module.annotations.add({.op = spv::OpDecorate, .operands = {second, spv::DecorationIndex, 1}});
}

}  // namespace

std::optional<Module> apply_variant(Module module, const Reflection& reflection, const Variant& variant) try {
    for (const auto& [location, scalar] : variant.output_types) {
        for (const Varying& output : reflection.outputs) {
            if (output.location == location) module = retype_output(module, output, scalar);
        }
    }
    for (const InputConversion& conversion : variant.input_conversions) module = convert_input(module, conversion);
    if (!variant.input_locations.empty()) move_inputs(module, reflection.inputs, variant.input_locations);
    if (variant.dual_source) make_dual_source(module);
    if (variant.flip_y || variant.restore_depth)
        module = adjust_clip_space(module, variant.flip_y, variant.restore_depth);
    if (variant.per_sample) module = shade_samples(module);
    return module;
} catch (const Malformed&) {
    return {};
}

}  // namespace planish::spirv
